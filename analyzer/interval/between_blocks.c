#include "analyzer/interval/between_blocks.h"

#include "analyzer/base/parallel.h"

enum {
    BUCKET_COUNT = 32, /* Fixed, so that the witnesses do not depend on the number of threads. */
    STRIPE_BITS = 16,
    SLICE_SPANS = 1 << 12,
};

struct bucket {
    const struct launch_facts *facts;
    const struct locations *locations;
    struct check_result result; /* Its spans are those to search. */
};

/* The spans of some successive blocks of one launch, which one thread distributes. */
struct span_slice {
    struct bucket *buckets;
    size_t first_block, end_block, span_count;
    size_t places[BUCKET_COUNT]; /* How many spans go to each, and then where the next does. */
};

void add_block_spans(struct grid_searches *searches, struct grid_search *grid,
                     struct spans *spans) {
    if (!spans->list.count)
        return;
    if (!grid->buckets)
        grid->buckets = zeroed(BUCKET_COUNT, sizeof *grid->buckets);
    size_t count = searches->slices.count;
    struct span_slice *slice = count ? &searches->slices.items[count - 1] : NULL;
    if (!slice || slice->buckets != grid->buckets || slice->span_count >= SLICE_SPANS) {
        slice = &PUSH(searches->slices);
        *slice = (struct span_slice){grid->buckets, searches->blocks.count};
    }
    PUSH(searches->blocks) = *spans;
    slice->end_block = searches->blocks.count;
    slice->span_count += spans->list.count;
    *spans = (struct spans){0};
}

/* As a set. */
static inline uint32_t buckets_of(const struct span *span) {
    uint64_t first = span->start >> STRIPE_BITS;
    uint64_t further = ((span->end - 1) >> STRIPE_BITS) - first;
    if (further >= BUCKET_COUNT)
        return UINT32_MAX;
    uint64_t buckets = ((UINT64_C(2) << further) - 1) << first % BUCKET_COUNT;
    return (uint32_t)(buckets | buckets >> BUCKET_COUNT);
}

static void count_spans(void *context, unsigned worker, size_t index) {
    (void)worker;
    const struct grid_searches *searches = context;
    struct span_slice *slice = &searches->slices.items[index];
    for (size_t block = slice->first_block; block < slice->end_block; block++)
        FOR_EACH (span, searches->blocks.items[block].list)
            FOR_EACH_BIT (bucket, buckets_of(span))
                slice->places[bucket]++;
}

/* Each bucket gets its spans in the order of the blocks. */
static void assign_places(const struct grid_searches *searches) {
    FOR_EACH (slice, searches->slices) {
        for (size_t bucket = 0; bucket < BUCKET_COUNT; bucket++) {
            struct spans *spans = &slice->buckets[bucket].result.global_spans;
            size_t place = spans->list.count;
            spans->list.count += slice->places[bucket];
            slice->places[bucket] = place;
        }
    }
    /* Only now, so that each grows once. */
    FOR_EACH (slice, searches->slices)
        for (struct bucket *bucket = slice->buckets; bucket < slice->buckets + BUCKET_COUNT;
             bucket++)
            if (bucket->result.global_spans.list.count)
                RESERVE(bucket->result.global_spans.list, bucket->result.global_spans.list.count);
}

static void fill_buckets(void *context, unsigned worker, size_t index) {
    (void)worker;
    const struct grid_searches *searches = context;
    struct span_slice *slice = &searches->slices.items[index];
    for (size_t block = slice->first_block; block < slice->end_block; block++) {
        FOR_EACH (span, searches->blocks.items[block].list)
            FOR_EACH_BIT (bucket, buckets_of(span))
                slice->buckets[bucket].result.global_spans.list.items[slice->places[bucket]++] =
                    *span;
        RELEASE(searches->blocks.items[block].list);
    }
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
    run_parallel(threads, searches->slices.count, count_spans, searches);
    assign_places(searches);
    run_parallel(threads, searches->slices.count, fill_buckets, searches);
    RELEASE(searches->blocks);
    RELEASE(searches->slices);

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
