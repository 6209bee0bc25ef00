#include "analyzer/interval/between_blocks.h"

#include "analyzer/base/parallel.h"

enum {
    BUCKET_COUNT = 32, /* Fixed, so that the witnesses do not depend on the number of threads. */
    STRIPE_BITS = 16,
};

struct bucket {
    const struct launch_facts *facts;
    const struct locations *locations;
    struct check_result result; /* Its spans are those to search. */
    size_t due_spans;           /* With those for which room is being made. */
};

struct block_spans {
    struct bucket *buckets;
    struct spans spans;
    uint32_t used_buckets; /* As a set. */
    size_t *places; /* For each of those, how many spans go there, and then where the next does. */
};

void add_block_spans(struct grid_searches *searches, struct grid_search *grid,
                     struct spans *spans) {
    if (!spans->list.count)
        return;
    if (!grid->buckets)
        grid->buckets = zeroed(BUCKET_COUNT, sizeof *grid->buckets);
    PUSH(searches->blocks) = (struct block_spans){grid->buckets, *spans};
    *spans = (struct spans){0};
}

/* As a set. */
static uint32_t buckets_of(const struct span *span) {
    uint64_t first = span->start >> STRIPE_BITS;
    uint64_t further = ((span->end - 1) >> STRIPE_BITS) - first;
    if (further >= BUCKET_COUNT)
        return UINT32_MAX;
    uint64_t buckets = ((UINT64_C(2) << further) - 1) << first % BUCKET_COUNT;
    return (uint32_t)(buckets | buckets >> BUCKET_COUNT);
}

static size_t *place_in(const struct block_spans *block, unsigned bucket) {
    return &block->places[__builtin_popcount(block->used_buckets & ((1U << bucket) - 1))];
}

static void count_spans(void *context, unsigned worker, size_t index) {
    (void)worker;
    struct block_spans *block = &((const struct grid_searches *)context)->blocks.items[index];
    uint32_t used = 0;
    FOR_EACH (span, block->spans.list)
        used |= buckets_of(span);
    block->used_buckets = used;
    block->places = zeroed((size_t)__builtin_popcount(used), sizeof *block->places);
    FOR_EACH (span, block->spans.list)
        FOR_EACH_BIT (bucket, buckets_of(span))
            ++*place_in(block, bucket);
}

/* Each bucket gets its spans in the order of the blocks. */
static void assign_places(const struct grid_searches *searches) {
    FOR_EACH (block, searches->blocks) {
        size_t *place = block->places;
        FOR_EACH_BIT (bucket, block->used_buckets) {
            size_t count = *place;
            *place++ = block->buckets[bucket].due_spans;
            block->buckets[bucket].due_spans += count;
        }
    }
    FOR_EACH (block, searches->blocks) {
        FOR_EACH_BIT (index, block->used_buckets) {
            struct bucket *bucket = &block->buckets[index];
            RESERVE(bucket->result.global_spans.list, bucket->due_spans);
            bucket->result.global_spans.list.count = bucket->due_spans;
        }
    }
}

static void fill_buckets(void *context, unsigned worker, size_t index) {
    (void)worker;
    struct block_spans *block = &((const struct grid_searches *)context)->blocks.items[index];
    FOR_EACH (span, block->spans.list)
        FOR_EACH_BIT (bucket, buckets_of(span))
            block->buckets[bucket].result.global_spans.list.items[(*place_in(block, bucket))++] =
                *span;
    RELEASE(block->spans.list);
    discard(block->places);
}

static void found(void *context, const struct span *a, const struct span *b, uint64_t address) {
    struct bucket *bucket = context;
    struct race race = {bucket->facts, REACH_GRID, {a, b}, {a->owner, b->owner}, address};
    race.candidates = candidates_of(bucket->facts, &bucket->result);
    struct witness *witness = note_race(&bucket->result.findings, &race);
    if (witness)
        order_by_code(witness, bucket->locations);
}

static void search_bucket(void *context, unsigned worker, size_t index) {
    const struct grid_searches *searches = context;
    const struct grid_search *grid = searches->complete.items[index / BUCKET_COUNT];
    struct bucket *bucket = &grid->buckets[index % BUCKET_COUNT];
    bucket->facts = grid->facts;
    bucket->locations = searches->locations;
    struct overlap_handler handler = {grid->facts->table, bucket, found};
    if (grid->facts->launch->layout->cluster_blocks > 1 && grid->facts->table->has_narrow_scopes)
        handler.clustered = grid->facts->launch;
    find_overlaps(&searches->workers[worker], &bucket->result.global_spans, &handler);
    RELEASE(bucket->result.global_spans.list);
}

/* A race between blocks counts once for its launch. */
static void collect_buckets(struct grid_search *grid) {
    struct findings findings = {0};
    for (struct bucket *bucket = grid->buckets; bucket < grid->buckets + BUCKET_COUNT; bucket++) {
        findings_merge(&findings, &bucket->result.findings, false);
        ranges_add_all(&grid->result->candidates, &bucket->result.candidates);
        check_result_release(&bucket->result);
    }
    findings_merge(&grid->result->findings, &findings, true);
    findings_release(&findings);
    discard(grid->buckets);
    grid->buckets = NULL;
}

void find_races_between_blocks(struct grid_searches *searches) {
    unsigned threads = searches->threads;
    run_parallel(threads, searches->blocks.count, count_spans, searches);
    assign_places(searches);
    run_parallel(threads, searches->blocks.count, fill_buckets, searches);
    RELEASE(searches->blocks);

    KEEP_IF(grid, searches->complete, (*grid)->buckets);
    searches->workers = zeroed(threads, sizeof *searches->workers);
    run_parallel(threads, searches->complete.count * BUCKET_COUNT, search_bucket, searches);
    FOR_EACH (grid, searches->complete)
        collect_buckets(*grid);
    RELEASE(searches->complete);
    for (unsigned worker = 0; worker < threads; worker++)
        overlap_search_release(&searches->workers[worker]);
    discard(searches->workers);
}
