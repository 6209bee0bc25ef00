/* Each launch gets a sum: a digest of its packets, made without decoding them. Launches of one
 * kernel and shape with equal sums have the same events.
 *
 * Only the order within each warp counts. A log that equals its prediction counts as silence, since
 * timing decides which warps find the reference logs in place.
 *
 * A sum costs a third as much as a summary, in vain if addresses follow from data that changes. So
 * where a shape has many large launches, a sample of them is summed first, and the others only if
 * two of those are equal. */
#include "analyzer/summary/equal_packets.h"

#include "analyzer/base/parallel.h"
#include "analyzer/base/reading.h"
#include "analyzer/reader/batches.h"
#include "analyzer/summary/facts.h"
#include "format/decode/launches.h"

enum {
    SIZE_SLACK_BYTES = 8 << 20, /* For the chunks that a launch shares with its neighbours. */
    SLICE_LOGS = 1 << 12,
    /* A shape's sample is its first launches, and then one in each period. */
    FIRST_LAUNCHES = 2,
    SAMPLE_PERIOD = 7, /* A prime, so that it meets each place in most programs' own periods. */

    MARK_UNSOUND = 1,
    MARK_ENDS_LAUNCH = 2,
};

uint64_t first_compared_bytes = 256 << 20;

/* A warp that sends several packets. */
struct long_log {
    struct digest chain;
    uint32_t ended_lanes;
};

/* A warp that has sent one packet, which may turn out to equal its prediction. */
struct short_log {
    struct digest digest;
    uint32_t block, warp;
};

enum log_sum_state {
    LOG_SUM_OPEN,
    LOG_SUM_ENDED,
    LOG_SUM_SPOILED, /* The launch is damaged, and must be decoded. */
};

/* Ready when zeroed and its progress is. */
struct log_sum {
    enum log_sum_state state;
    struct digest digest;
    struct launch_progress progress;
    VECTOR(struct short_log) short_logs;
    VECTOR(struct long_log) long_logs;
    struct map long_log_index;
    size_t open_warps;
};

struct candidate {
    const struct launch *launch;
    struct launch_history *history;
    bool is_in_sample, is_worth_reading;
    bool lacks_sum;          /* Although it may equal another. */
    uint64_t own_bytes;      /* In chunks that hold no other launch. */
    struct candidate *first; /* Of its kernel and shape. That one has the next three. */
    uint64_t shape_launches, shape_bytes;
    bool has_equal_launches;
    struct log_sum sum;
};

/* Some of a launch's short logs. */
struct slice {
    struct log_sum *sum;
    size_t first;
    struct digest digest;
};

struct search {
    struct pass_context *context;
    const struct process *process;
    struct candidate *candidates; /* For each launch. Those of repeats are never touched. */
    struct equal_packets equal;
    struct batch batch;
    VECTOR(struct candidate *) ended; /* In the batch. */
    VECTOR(struct slice) slices;      /* Of those. */
};

/* Of all but its launch and its sequence number. */
static struct digest digest_of_log(const struct rt_packet *packet) {
    struct digest content =
        digest_of(packet->words + RT_PACKET_HEADER_WORDS,
                  (packet->word_count - RT_PACKET_HEADER_WORDS) * sizeof *packet->words);
    const uint64_t facts[] = {content.low,  content.high, packet->block,
                              packet->warp, packet->kind, packet->last};
    return digest_of(facts, sizeof facts);
}

/* A warp's whole log in one packet waits for the end of the launch; several packets form a chain.
 * False if the warp or one of the lanes had ended before. */
static bool add_log(struct log_sum *sum, const struct rt_packet *packet, struct digest digest) {
    uint64_t warp = packet->block * RT_BLOCK_WARPS + packet->warp;
    uint32_t all = lanes_of_warp(sum->progress.layout, packet->warp);
    uint32_t ending = exiting_lanes(sum->progress.layout, packet);
    sum->progress.ended_threads += count_bits(ending);
    bool is_first = !map_get(&sum->long_log_index, warp);
    if (is_first && ending == all) {
        PUSH(sum->short_logs) = (struct short_log){digest, (uint32_t)packet->block, packet->warp};
        return true;
    }
    struct long_log *log = ITEM_OF(sum->long_logs, sum->long_log_index, warp);
    sum->open_warps += is_first;
    if (log->ended_lanes == all || (log->ended_lanes & ending))
        return false;
    const struct digest links[] = {log->chain, digest};
    log->chain = digest_of(links, sizeof links);
    log->ended_lanes |= ending;
    if (log->ended_lanes == all) {
        sum->digest = digest_sum(sum->digest, log->chain);
        sum->open_warps--;
    }
    return true;
}

/* Takes a launch's packets in order, each with its digest. */
static enum log_sum_state next_state(struct log_sum *sum, const struct rt_packet *packet,
                                     struct digest digest) {
    struct launch_progress *progress = &sum->progress;
    if (sum->state == LOG_SUM_SPOILED || packet->kind == RT_PACKET_TOKENS ||
        !layout_admits(progress->layout, packet) ||
        unless_out_of_memory(launch_count_log(progress, packet)) != RT_OK)
        return LOG_SUM_SPOILED;
    bool is_rest = packet->kind == RT_PACKET_REST;
    if (sum->state == LOG_SUM_ENDED)
        return is_rest ? LOG_SUM_ENDED : LOG_SUM_SPOILED;
    if (is_rest ? !launch_can_be_predicted(progress, packet) : !add_log(sum, packet, digest))
        return LOG_SUM_SPOILED;
    if (!is_rest && !launch_has_ended(progress))
        return LOG_SUM_OPEN;
    return sum->open_warps ? LOG_SUM_SPOILED : LOG_SUM_ENDED;
}

/* The state and the digest stay. */
static void log_sum_release(struct log_sum *sum) {
    launch_progress_release(&sum->progress);
    RELEASE(sum->short_logs);
    RELEASE(sum->long_logs);
    map_release(&sum->long_log_index);
}

static void group_by_shape(const struct search *search) {
    const struct process *process = search->process;
    for (size_t i = 0; i < process->part->chunk_count; i++) {
        const struct rt_chunk *chunk = &process->part->chunks[i];
        const struct launch *launch = find_launch(process, chunk->first_launch);
        if (launch && chunk->first_launch == chunk->last_launch)
            search->candidates[launch->index].own_bytes += chunk->size;
    }
    struct digest_table firsts = {0};
    for (size_t i = 0; i < process->launches.count; i++) {
        if (process->launches.items[i].config->original)
            continue;
        struct digest shape = key_of_packets(&process->launches.items[i], (struct digest){0});
        struct candidate *candidate = &search->candidates[i];
        candidate->launch = &process->launches.items[i];
        candidate->sum.progress = launch_begin(candidate->launch->layout, false);
        candidate->history = &search->equal.history[i];
        candidate->first = &search->candidates[first_with_digest(&firsts, shape, i)];
        candidate->is_in_sample = !candidate->own_bytes ||
                                  candidate->first->shape_bytes < first_compared_bytes ||
                                  candidate->first->shape_launches < FIRST_LAUNCHES ||
                                  candidate->first->shape_launches % SAMPLE_PERIOD == 0;
        candidate->first->shape_launches++;
        candidate->first->shape_bytes += candidate->own_bytes;
    }
    digest_table_release(&firsts);
}

/* One that is far larger than all others of its shape together equals none of them. */
static bool may_have_equal(const struct launch *launch, const struct candidate *candidate) {
    uint64_t bytes_of_others = candidate->first->shape_bytes - candidate->own_bytes;
    return launch->kernel->code.step_count && !(launch->config->static_gaps & GAP_TOO_LARGE) &&
           launch->id > launch->process->coverage.last_dropped &&
           candidate->first->shape_launches > 1 &&
           candidate->own_bytes <= 2 * bytes_of_others + SIZE_SLACK_BYTES;
}

static void serialize_sum(struct cache_entry *entry, void *subject) {
    struct candidate *candidate = subject;
    struct log_sum *sum = &candidate->sum;
    candidate->history->is_near_damage |= serialize_word(entry, candidate->history->is_near_damage);
    sum->state = (enum log_sum_state)serialize_bounded(entry, sum->state, LOG_SUM_SPOILED + 1);
    serialize_bytes(entry, &sum->digest, sizeof sum->digest);
}

static struct digest key_of_sum(const struct launch *launch) {
    return entry_key("sum", &launch->trace_digest, 1);
}

static void store_sum(const struct search *search, struct candidate *candidate) {
    cache_store(search->context->cache, key_of_sum(candidate->launch), serialize_sum, candidate);
}

static void load_sums(const struct search *search) {
    FOR_EACH (launch, search->process->launches) {
        struct candidate *candidate = &search->candidates[launch->index];
        if (launch->config->original || !may_have_equal(launch, candidate))
            continue;
        candidate->history->was_read =
            cache_load(search->context->cache, key_of_sum(launch), serialize_sum, candidate);
        candidate->lacks_sum = !candidate->history->was_read && has_packets(search->context);
    }
}

/* Wants the chunks of those that are worth reading by now. */
static void choose_launches(struct search *search) {
    FOR_EACH (launch, search->process->launches) {
        struct candidate *candidate = &search->candidates[launch->index];
        if (launch->config->original)
            continue;
        candidate->is_worth_reading =
            candidate->lacks_sum &&
            (candidate->is_in_sample || candidate->first->has_equal_launches);
        if (candidate->is_worth_reading) {
            candidate->lacks_sum = false;
            batch_want(&search->batch, launch);
            note_reading(search->context, launch);
        }
    }
}

static void digest_packets(struct loaded_chunk *loaded) {
    RESERVE(loaded->digests, loaded->packets.count);
    for (size_t i = 0; i < loaded->packets.count; i++)
        loaded->digests.items[i] = digest_of_log(&loaded->packets.items[i]);
}

static uint8_t sum_packet(void *state, const struct loaded_chunk *loaded, size_t index) {
    const struct search *search = state;
    const struct rt_packet *packet = &loaded->packets.items[index];
    const struct launch *launch = find_launch(search->process, packet->launch);
    bool is_sound = (launch || packet->launch >= search->process->first_unread) &&
                    packet->launch >= loaded->chunk->first_launch &&
                    packet->launch <= loaded->chunk->last_launch;
    uint8_t mark = is_sound ? 0 : MARK_UNSOUND;
    struct candidate *candidate = launch ? &search->candidates[launch->index] : NULL;
    if (!candidate || !candidate->is_worth_reading)
        return mark;
    bool was_open = candidate->sum.state == LOG_SUM_OPEN;
    candidate->sum.state = next_state(&candidate->sum, packet, loaded->digests.items[index]);
    return was_open && candidate->sum.state == LOG_SUM_ENDED ? mark | MARK_ENDS_LAUNCH : mark;
}

static void follow_marks(struct search *search, const struct loaded_chunk *loaded) {
    const struct process *process = search->process;
    bool is_sound = loaded->status == RT_END;
    for (size_t i = 0; i < loaded->marks.count; i++) {
        is_sound &= !(loaded->marks.items[i] & MARK_UNSOUND);
        if (loaded->marks.items[i] & MARK_ENDS_LAUNCH)
            PUSH(search->ended) =
                &search->candidates[find_launch(process, loaded->packets.items[i].launch)->index];
    }
    search->equal.sound_chunks[loaded->chunk - process->part->chunks] = is_sound;
    if (!is_sound)
        note_damaged_chunk(&search->equal, process, loaded->chunk);
    progress_add(&search->context->progress, loaded->chunk->size);
}

/* Adds the short logs that differ from their predictions, now that all reference logs are there. */
static void sum_slice(void *context, unsigned worker, size_t index) {
    (void)worker;
    struct slice *slice = &((const struct search *)context)->slices.items[index];
    const struct log_sum *sum = slice->sum;
    struct packet_copy room = {0};
    struct rt_packet predicted;
    struct digest digest = {0};
    for (size_t i = slice->first; i < sum->short_logs.count && i < slice->first + SLICE_LOGS; i++) {
        const struct short_log *log = &sum->short_logs.items[i];
        enum rt_status status = unless_out_of_memory(
            launch_predict(&sum->progress, log->block, log->warp, &room, &predicted));
        if (status != RT_OK || !digests_are_equal(digest_of_log(&predicted), log->digest))
            digest = digest_sum(digest, log->digest);
    }
    slice->digest = digest;
    RELEASE(room.words);
}

static void finish_sums(struct search *search) {
    FOR_EACH (candidate, search->ended)
        for (size_t first = 0; first < (*candidate)->sum.short_logs.count; first += SLICE_LOGS)
            PUSH(search->slices) = (struct slice){&(*candidate)->sum, first};
    run_parallel(search->context->threads, search->slices.count, sum_slice, search);
    FOR_EACH (slice, search->slices)
        slice->sum->digest = digest_sum(slice->sum->digest, slice->digest);
    FOR_EACH (candidate, search->ended) {
        log_sum_release(&(*candidate)->sum);
        store_sum(search, *candidate);
    }
    RELEASE(search->slices);
    RELEASE(search->ended);
}

static void sum_launches(struct search *search) {
    unsigned threads = search->context->threads;
    struct batch *batch = &search->batch;
    *batch = (struct batch){search->context->recording->trace, search->process->part,
                            .after_load = digest_packets};
    choose_launches(search);
    double start = begin_reading(search->context);
    progress_begin_step(&search->context->progress, "comparing packets", batch_begin(batch));
    while (batch_advance(batch, threads)) {
        batch_take_packets(batch, threads, sum_packet, search);
        for (size_t i = 0; i < batch->count; i++)
            follow_marks(search, &batch->chunks.items[i]);
        finish_sums(search);
        cache_commit_if_due(search->context->cache);
    }
    end_reading(search->context, start);
    batch_release(batch);
}

static void match_sums(const struct search *search) {
    struct digest_table firsts = {0};
    FOR_EACH (launch, search->process->launches) {
        struct candidate *candidate = &search->candidates[launch->index];
        struct log_sum *sum = &candidate->sum;
        search->equal.history[launch->index].first_equal = launch->index;
        if (launch->config->original)
            continue;
        if (sum->state == LOG_SUM_ENDED && !launch->seems_failed)
            candidate->history->first_equal = (uint32_t)first_with_digest(
                &firsts, key_of_packets(launch, sum->digest), launch->index);
        candidate->first->has_equal_launches |= candidate->history->first_equal != launch->index;
        if (sum->state == LOG_SUM_SPOILED && candidate->is_worth_reading)
            store_sum(search, candidate); /* It may have seemed to end. */
        log_sum_release(sum);
    }
    digest_table_release(&firsts);
}

static bool lacks_useful_sum(const struct search *search) {
    FOR_EACH (launch, search->process->launches) {
        const struct candidate *candidate = &search->candidates[launch->index];
        if (!launch->config->original && candidate->lacks_sum &&
            candidate->first->has_equal_launches)
            return true;
    }
    return false;
}

struct equal_packets find_equal_packets(struct pass_context *context,
                                        const struct process *process) {
    size_t count = process->launches.count;
    struct search search = {context,
                            process,
                            zeroed(count, sizeof *search.candidates),
                            {zeroed_long(count, sizeof(struct launch_history)),
                             zeroed(process->part->chunk_count, sizeof(bool))}};
    group_by_shape(&search);
    if (context->reuses || !has_packets(context))
        load_sums(&search);
    sum_launches(&search);
    match_sums(&search);
    if (lacks_useful_sum(&search)) {
        sum_launches(&search);
        match_sums(&search);
    }
    FOR_EACH (launch, process->launches)
        if (!launch->config->original && search.candidates[launch->index].lacks_sum)
            forgo_comparison(context->cache, launch);
    discard(search.candidates);
    return search.equal;
}

void forgo_comparison(struct cache *cache, const struct launch *launch) {
    struct candidate candidate = {launch, &(struct launch_history){0},
                                  .sum.state = LOG_SUM_SPOILED};
    if (launch->kernel->code.step_count && !launch->config->original &&
        !cache_load(cache, key_of_sum(launch), serialize_sum, &candidate))
        cache_store(cache, key_of_sum(launch), serialize_sum, &candidate);
}

void equal_packets_release(struct equal_packets *equal) {
    discard(equal->history);
    discard(equal->sound_chunks);
}

void note_damaged_chunk(struct equal_packets *equal, const struct process *process,
                        const struct rt_chunk *chunk) {
    const struct launch *first = find_launch(process, chunk->first_launch);
    if (first)
        equal->history[first->index].is_near_damage = true;
}
