#include "analyzer/summary/repeats.h"

#include "analyzer/base/parallel.h"
#include "analyzer/reader/batches.h"
#include "analyzer/summary/facts.h"
#include "analyzer/summary/log_digests.h"

enum {
    SIZE_SLACK_BYTES = 8 << 20, /* For the chunks that a launch shares with its neighbours. */
};

struct candidate {
    const struct launch *launch;
    struct launch_history *history;
    bool is_worth_reading;
    uint64_t own_bytes;      /* In chunks that hold no other launch. */
    struct candidate *first; /* Of its kernel and shape. That one has the next two. */
    uint64_t shape_launches, shape_bytes;
    struct log_sum sum;
};

struct chunk_digests {
    VECTOR(struct digest) of_packets;
};

struct search {
    struct pass_context *context;
    const struct process *process;
    struct candidate *candidates; /* For each launch. */
    struct repeats repeats;
    struct batch batch;
    VECTOR(struct chunk_digests) digests; /* For each chunk of the batch. */
    VECTOR(size_t) ended;                 /* In the batch. */
};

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
        struct digest shape = key_of_packets(&process->launches.items[i], (struct digest){0});
        struct candidate *candidate = &search->candidates[i];
        candidate->launch = &process->launches.items[i];
        candidate->history = &search->repeats.history[i];
        candidate->first = &search->candidates[first_with_digest(&firsts, shape, i)];
        candidate->first->shape_launches++;
        candidate->first->shape_bytes += candidate->own_bytes;
    }
    digest_table_release(&firsts);
}

/* One that is far larger than all others of its shape together repeats none of them. */
static bool may_have_equal(const struct launch *launch, const struct candidate *candidate) {
    uint64_t bytes_of_others = candidate->first->shape_bytes - candidate->own_bytes;
    return launch->kernel->stretches.step_count && !(launch->static_gaps & GAP_TOO_LARGE) &&
           launch->record.id > launch->process->coverage.last_dropped &&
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

static void store_sum(const struct search *search, size_t index) {
    struct candidate *candidate = &search->candidates[index];
    cache_store(search->context->cache, key_of_sum(candidate->launch), serialize_sum, candidate);
}

/* Loads the sums that the cache has, and wants the chunks of the others. */
static void choose_launches(struct search *search) {
    FOR_EACH (launch, search->process->launches) {
        struct candidate *candidate = &search->candidates[launch->index];
        if (!may_have_equal(launch, candidate))
            continue;
        candidate->history->was_read =
            cache_load(search->context->cache, key_of_sum(launch), serialize_sum, candidate);
        candidate->is_worth_reading = !candidate->history->was_read && has_packets(search->context);
        if (candidate->is_worth_reading)
            batch_want(&search->batch, launch);
    }
}

static void digest_chunk(void *context, unsigned worker, size_t index) {
    (void)worker;
    const struct search *search = context;
    struct chunk_digests digests = search->digests.items[index];
    digests.of_packets.count = 0;
    FOR_EACH (packet, search->batch.chunks.items[index].packets)
        PUSH(digests.of_packets) = digest_of_log(packet);
    search->digests.items[index] = digests;
}

static void sum_chunk(struct search *search, const struct loaded_chunk *loaded,
                      const struct digest *digests) {
    const struct process *process = search->process;
    bool is_sound = loaded->status == RT_END;
    for (size_t i = 0; i < loaded->packets.count; i++) {
        const struct rt_packet *packet = prefetched_packet(loaded, i);
        const struct launch *launch = find_launch(process, packet->launch);
        is_sound &= launch && packet->launch >= loaded->chunk->first_launch &&
                    packet->launch <= loaded->chunk->last_launch;
        if (!launch)
            continue;
        size_t index = launch->index;
        struct candidate *candidate = &search->candidates[index];
        if (candidate->is_worth_reading && log_sum_add(&candidate->sum, launch, packet, digests[i]))
            PUSH(search->ended) = index;
    }
    search->repeats.sound_chunks[loaded->chunk - process->part->chunks] = is_sound;
    if (!is_sound)
        note_damaged_chunk(&search->repeats, process, loaded->chunk);
    progress_add(&search->context->progress, loaded->chunk->size);
}

static void finish_sum(void *context, unsigned worker, size_t index) {
    (void)worker;
    const struct search *search = context;
    size_t launch = search->ended.items[index];
    log_sum_finish(&search->candidates[launch].sum, &search->process->launches.items[launch]);
}

static void sum_launches(struct search *search) {
    unsigned threads = search->context->threads;
    struct batch *batch = &search->batch;
    progress_begin_step(&search->context->progress, "finding repeats", batch_begin(batch));
    while (batch_advance(batch, threads)) {
        while (search->digests.count < batch->count)
            PUSH(search->digests) = (struct chunk_digests){0};
        run_parallel(threads, batch->count, digest_chunk, search);
        for (size_t i = 0; i < batch->count; i++)
            sum_chunk(search, &batch->chunks.items[i], search->digests.items[i].of_packets.items);
        run_parallel(threads, search->ended.count, finish_sum, search);
        FOR_EACH (index, search->ended)
            store_sum(search, *index);
        cache_commit_if_due(search->context->cache);
        search->ended.count = 0;
    }
    batch_release(batch);
    FOR_EACH (digests, search->digests)
        RELEASE(digests->of_packets);
    RELEASE(search->digests);
    RELEASE(search->ended);
}

static void match_sums(const struct search *search) {
    struct digest_table firsts = {0};
    FOR_EACH (launch, search->process->launches) {
        struct candidate *candidate = &search->candidates[launch->index];
        struct log_sum *sum = &candidate->sum;
        search->repeats.originals[launch->index] =
            sum->state == LOG_SUM_ENDED && !launch->seems_failed
                ? (uint32_t)first_with_digest(&firsts, key_of_packets(launch, sum->digest),
                                              launch->index)
                : launch->index;
        if (sum->state == LOG_SUM_SPOILED && candidate->is_worth_reading)
            store_sum(search, launch->index); /* It may have seemed to end. */
        log_sum_release(sum);
    }
    digest_table_release(&firsts);
}

struct repeats find_repeats(struct pass_context *context, const struct process *process) {
    size_t count = process->launches.count;
    struct search search = {context,
                            process,
                            zeroed(count, sizeof *search.candidates),
                            {zeroed(count, sizeof(uint32_t)),
                             zeroed(count, sizeof(struct launch_history)),
                             zeroed(process->part->chunk_count, sizeof(bool))},
                            {context->recording->trace, process->part}};
    group_by_shape(&search);
    if (context->reuses || !has_packets(context))
        choose_launches(&search);
    sum_launches(&search);
    match_sums(&search);
    discard(search.candidates);
    return search.repeats;
}

void repeats_release(struct repeats *repeats) {
    discard(repeats->originals);
    discard(repeats->history);
    discard(repeats->sound_chunks);
}

void note_damaged_chunk(struct repeats *repeats, const struct process *process,
                        const struct rt_chunk *chunk) {
    const struct launch *first = find_launch(process, chunk->first_launch);
    if (first)
        repeats->history[first->index].is_near_damage = true;
}
