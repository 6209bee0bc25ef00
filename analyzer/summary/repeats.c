#include "analyzer/summary/repeats.h"

#include "analyzer/base/parallel.h"
#include "analyzer/model/origins.h"
#include "analyzer/reader/batches.h"
#include "analyzer/reader/wanted_chunks.h"
#include "analyzer/summary/log_digests.h"

enum {
    SIZE_SLACK_BYTES = 8 << 20, /* For the chunks that a launch shares with its neighbours. */
};

struct candidate {
    struct launch *launch;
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
    struct replay *replay;
    struct process *process;
    struct candidate *candidates; /* For each launch. */
    bool *sound_chunks;
    struct batch batch;
    VECTOR(struct chunk_digests) digests; /* For each chunk of the batch. */
    VECTOR(size_t) ended;                 /* In the batch. */
};

/* All that the survey reads of a launch. */
static struct digest digest_with_shape(const struct launch *launch, struct digest logs) {
    const uint64_t *grid = launch->record.grid;
    const uint64_t *cluster = launch->record.cluster;
    const uint64_t facts[] = {logs.low,        logs.high,    (uintptr_t)launch->kernel,
                              launch->threads, launch->gaps, launch->record.block_step,
                              grid[0],         grid[1],      grid[2],
                              cluster[0],      cluster[1],   cluster[2]};
    return digest_of(facts, sizeof facts);
}

static void group_by_shape(const struct search *search) {
    const struct process *process = search->process;
    for (size_t i = 0; i < process->part->chunk_count; i++) {
        const struct rt_chunk *chunk = &process->part->chunks[i];
        const struct launch *launch = find_launch(process, chunk->first_launch);
        if (launch && chunk->first_launch == chunk->last_launch)
            search->candidates[index_of_launch(launch)].own_bytes += chunk->size;
    }
    struct digest_table firsts = {0};
    for (size_t i = 0; i < process->launches.count; i++) {
        struct digest shape = digest_with_shape(&process->launches.items[i], (struct digest){0});
        struct candidate *candidate = &search->candidates[i];
        candidate->launch = &process->launches.items[i];
        candidate->first = &search->candidates[first_with_digest(&firsts, shape, i)];
        candidate->first->shape_launches++;
        candidate->first->shape_bytes += candidate->own_bytes;
    }
    digest_table_release(&firsts);
}

/* One that is far larger than all its like together repeats none of them. */
static bool may_have_equal(const struct launch *launch, const struct candidate *candidate) {
    uint64_t bytes_of_others = candidate->first->shape_bytes - candidate->own_bytes;
    return launch->kernel->stretches.step_count && !(launch->gaps & GAP_TOO_LARGE) &&
           launch->record.id > launch->process->coverage.last_dropped &&
           candidate->first->shape_launches > 1 &&
           candidate->own_bytes <= 2 * bytes_of_others + SIZE_SLACK_BYTES;
}

static void carry_sum(struct note *note, void *subject) {
    struct candidate *candidate = subject;
    struct log_sum *sum = &candidate->sum;
    candidate->launch->is_near_damage |= carry(note, candidate->launch->is_near_damage);
    sum->state = (enum log_sum_state)carry_below(note, sum->state, LOG_SUM_SPOILED + 1);
    carry_bytes(note, &sum->digest, sizeof sum->digest);
}

static struct digest key_of_sum(const struct launch *launch) {
    return key_for("sum", &launch->origin, 1);
}

static void remember_sum(const struct search *search, size_t index) {
    struct candidate *candidate = &search->candidates[index];
    remember(search->replay->notebook, key_of_sum(candidate->launch), carry_sum, candidate);
}

static void recall_sums(const struct search *search) {
    FOR_EACH (launch, search->process->launches) {
        struct candidate *candidate = &search->candidates[index_of_launch(launch)];
        if (!may_have_equal(launch, candidate))
            continue;
        launch->was_met_before =
            recall(search->replay->notebook, key_of_sum(launch), carry_sum, candidate);
        candidate->is_worth_reading = !launch->was_met_before;
    }
}

static bool wants(void *context, const struct launch *launch) {
    const struct search *search = context;
    return has_packets(search->replay) &&
           search->candidates[index_of_launch(launch)].is_worth_reading;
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
        const struct rt_packet *packet = packet_in_turn(loaded, i);
        const struct launch *launch = find_launch(process, packet->launch);
        is_sound &= launch && packet->launch >= loaded->chunk->first_launch &&
                    packet->launch <= loaded->chunk->last_launch;
        if (!launch)
            continue;
        size_t index = index_of_launch(launch);
        struct candidate *candidate = &search->candidates[index];
        if (candidate->is_worth_reading && log_sum_add(&candidate->sum, launch, packet, digests[i]))
            PUSH(search->ended) = index;
    }
    search->sound_chunks[loaded->chunk - process->part->chunks] = is_sound;
    if (!is_sound)
        note_damaged_chunk(process, loaded->chunk);
    progress_add(&search->replay->progress, loaded->chunk->size);
}

static void finish_sum(void *context, unsigned worker, size_t index) {
    (void)worker;
    const struct search *search = context;
    size_t launch = search->ended.items[index];
    log_sum_finish(&search->candidates[launch].sum, &search->process->launches.items[launch]);
}

static void sum_launches(struct search *search) {
    unsigned threads = search->replay->threads;
    struct batch *batch = &search->batch;
    progress_begin_step(&search->replay->progress, "finding repeats", batch_total_bytes(batch));
    while (batch_advance(batch, threads)) {
        while (search->digests.count < batch->count)
            PUSH(search->digests) = (struct chunk_digests){0};
        run_parallel(threads, batch->count, digest_chunk, search);
        for (size_t i = 0; i < batch->count; i++)
            sum_chunk(search, &batch->chunks.items[i], search->digests.items[i].of_packets.items);
        run_parallel(threads, search->ended.count, finish_sum, search);
        FOR_EACH (index, search->ended)
            remember_sum(search, *index);
        notebook_save_now_and_then(search->replay->notebook);
        search->ended.count = 0;
    }
    batch_release(batch);
    FOR_EACH (digests, search->digests)
        RELEASE(digests->of_packets);
    RELEASE(search->digests);
    RELEASE(search->ended);
}

static void match_sums(const struct search *search) {
    struct launch *launches = search->process->launches.items;
    struct digest_table firsts = {0};
    for (size_t i = 0; i < search->process->launches.count; i++) {
        struct log_sum *sum = &search->candidates[i].sum;
        size_t first =
            sum->state == LOG_SUM_ENDED
                ? first_with_digest(&firsts, digest_with_shape(&launches[i], sum->digest), i)
                : i;
        if (first != i)
            launches[i].original = &launches[first];
        if (sum->state == LOG_SUM_SPOILED && search->candidates[i].is_worth_reading)
            remember_sum(search, i); /* It may have seemed to end. */
        log_sum_release(sum);
    }
    digest_table_release(&firsts);
}

bool *find_repeats(struct replay *replay, struct process *process) {
    struct search search = {replay, process,
                            zeroed(process->launches.count, sizeof *search.candidates),
                            zeroed(process->part->chunk_count, sizeof *search.sound_chunks)};
    group_by_shape(&search);
    recall_sums(&search);
    bool *skipped = find_unwanted_chunks(process, wants, &search);
    search.batch = (struct batch){replay->recording->trace, process->part, skipped};
    sum_launches(&search);
    match_sums(&search);
    discard(search.candidates);
    discard(skipped);
    return search.sound_chunks;
}

void copy_survey(struct launch *repeat, const struct launch *original) {
    repeat->gaps = original->gaps;
    repeat->blocks_seen = original->blocks_seen;
    repeat->warp_events = original->warp_events;
    repeat->sync = original->sync;
    repeat->has_fences = original->has_fences;
    repeat->has_cluster_barriers = original->has_cluster_barriers;
    for (size_t part = 0; part < FOOTPRINT_PARTS; part++)
        ranges_copy(&repeat->footprint.parts[part], &original->footprint.parts[part]);
    ranges_copy(&repeat->polled, &original->polled);
    ranges_copy(&repeat->published, &original->published);
    repeat->shared = original->shared;
    repeat->events = original->events;
    repeat->owner_of_looks = original->owner_of_looks ? original->owner_of_looks : original;
    repeat->repeats_blocks = original->repeats_blocks;
}
