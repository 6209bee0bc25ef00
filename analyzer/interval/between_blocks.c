#include "analyzer/interval/between_blocks.h"

#include "analyzer/accesses/overlaps.h"
#include "analyzer/accesses/races.h"
#include "analyzer/base/parallel.h"

enum {
    BUCKET_COUNT = 32, /* Fixed, so that the witnesses do not depend on the number of threads. */
    STRIPE_BITS = 16,
};

struct bucket {
    const struct launch_facts *facts;
    const struct locations *locations;
    struct spans spans;
    struct findings findings;
    struct ranges suspects;
};

struct buckets {
    struct bucket list[BUCKET_COUNT];
};

struct job {
    const struct locations *locations;
    struct grid_search **grids;
    struct overlap_search *searches;
};

void add_exports(struct exports *exports, struct grid_search *grid, struct spans *spans) {
    if (!spans->list.count)
        return;
    if (!grid->buckets)
        grid->buckets = zeroed(1, sizeof *grid->buckets);
    PUSH(exports->list) = (struct export){grid, *spans};
    *spans = (struct spans){0};
}

struct dealing {
    const struct exports *exports;
    unsigned dealers;
};

/* As a set. */
static uint32_t buckets_of(const struct span *span) {
    uint64_t first = span->start >> STRIPE_BITS;
    uint64_t further = ((span->end - 1) >> STRIPE_BITS) - first;
    if (further >= BUCKET_COUNT)
        return UINT32_MAX;
    uint64_t buckets = ((UINT64_C(2) << further) - 1) << first % BUCKET_COUNT;
    return (uint32_t)(buckets | buckets >> BUCKET_COUNT);
}

/* Each dealer reads all spans and fills buckets of its own, so they get their spans in order. */
static void deal(void *context, unsigned worker, size_t dealer) {
    (void)worker;
    const struct dealing *dealing = context;
    uint32_t own = 0;
    for (size_t bucket = dealer; bucket < BUCKET_COUNT; bucket += dealing->dealers)
        own |= 1U << bucket;
    FOR_EACH (export, dealing->exports->list)
        FOR_EACH (span, export->spans.list)
            FOR_EACH_BIT (bucket, buckets_of(span) & own)
                PUSH(export->grid->buckets->list[bucket].spans.list) = *span;
}

void deal_exports(struct exports *exports, unsigned threads) {
    struct dealing dealing = {exports, threads < BUCKET_COUNT ? threads : BUCKET_COUNT};
    run_parallel(threads, exports->list.count ? dealing.dealers : 0, deal, &dealing);
    FOR_EACH (export, exports->list)
        RELEASE(export->spans.list);
    RELEASE(exports->list);
}

static void found(void *context, const struct span *a, const struct span *b, uint64_t address) {
    struct bucket *bucket = context;
    struct race race = {
        bucket->facts,
        REACH_GRID,
        {a, b},
        {a->owner, b->owner},
        address,
        .suspects = bucket->facts->summary->sync >= SYNC_FLAGS ? &bucket->suspects : NULL};
    struct witness *witness = note_race(&bucket->findings, &race);
    if (witness)
        order_by_code(witness, bucket->locations);
}

static void search_bucket(void *context, unsigned worker, size_t index) {
    const struct job *job = context;
    const struct grid_search *grid = job->grids[index / BUCKET_COUNT];
    const struct launch *launch = grid->facts->launch;
    struct bucket *bucket = &grid->buckets->list[index % BUCKET_COUNT];
    bucket->facts = grid->facts;
    bucket->locations = job->locations;
    struct overlap_handler handler = {grid->facts->table, bucket, found, NULL};
    if (launch->layout.cluster_blocks > 1 && grid->facts->table->has_narrow_scopes)
        handler.clustered = launch;
    find_overlaps(&job->searches[worker], &bucket->spans, &handler);
    RELEASE(bucket->spans.list);
}

static void collect_buckets(struct grid_search *grid) {
    struct findings findings = {0};
    for (size_t i = 0; i < BUCKET_COUNT; i++) {
        struct bucket *bucket = &grid->buckets->list[i];
        findings_merge(&findings, &bucket->findings, false);
        ranges_add_all(grid->suspects, &bucket->suspects);
        findings_release(&bucket->findings);
        RELEASE(bucket->suspects.list);
    }
    findings_merge(grid->findings, &findings, true);
    findings_release(&findings);
    discard(grid->buckets);
    grid->buckets = NULL;
}

void find_races_between_blocks(const struct locations *locations, unsigned threads,
                               struct grid_search **grids, size_t count) {
    struct job job = {locations, grids, zeroed(threads, sizeof *job.searches)};
    run_parallel(threads, count * BUCKET_COUNT, search_bucket, &job);
    for (size_t i = 0; i < count; i++)
        collect_buckets(grids[i]);
    for (unsigned worker = 0; worker < threads; worker++)
        overlap_search_release(&job.searches[worker]);
    discard(job.searches);
}
