#include "analyzer/checks/between_blocks.h"

#include "analyzer/base/parallel.h"
#include "analyzer/checks/overlaps.h"
#include "analyzer/checks/races.h"
#include "analyzer/checks/twins.h"

enum {
    SHARD_COUNT = 32, /* Fixed, so that the witnesses do not depend on the number of threads. */
    STRIPE_BITS = 16,
};

struct shard {
    const struct launch *launch;
    const struct locations *locations;
    struct spans spans;
    struct findings findings;
    struct ranges suspects;
};

struct shards {
    struct shard list[SHARD_COUNT];
};

struct job {
    const struct replay *replay;
    struct launch **launches;
    struct overlap_search *searches;
};

void add_exports(struct exports *exports, struct launch *launch, struct spans *spans) {
    if (!spans->list.count)
        return;
    if (!launch->shards)
        launch->shards = zeroed(1, sizeof *launch->shards);
    PUSH(exports->list) = (struct export){launch, *spans};
    *spans = (struct spans){0};
}

struct dealing {
    const struct exports *exports;
    unsigned dealers;
};

/* As a set. */
static uint32_t shards_of(const struct span *span) {
    uint64_t first = span->start >> STRIPE_BITS;
    uint64_t further = ((span->end - 1) >> STRIPE_BITS) - first;
    if (further >= SHARD_COUNT)
        return UINT32_MAX;
    uint64_t shards = ((UINT64_C(2) << further) - 1) << first % SHARD_COUNT;
    return (uint32_t)(shards | shards >> SHARD_COUNT);
}

/* Each dealer reads all spans and fills shards of its own, so they get their spans in order. */
static void deal(void *context, unsigned worker, size_t dealer) {
    (void)worker;
    const struct dealing *dealing = context;
    uint32_t own = 0;
    for (size_t shard = dealer; shard < SHARD_COUNT; shard += dealing->dealers)
        own |= 1U << shard;
    FOR_EACH (export, dealing->exports->list)
        FOR_EACH (span, export->spans.list)
            FOR_EACH_BIT (shard, shards_of(span) & own)
                PUSH(export->launch->shards->list[shard].spans.list) = *span;
}

void deal_exports(struct exports *exports, unsigned threads) {
    struct dealing dealing = {exports, threads < SHARD_COUNT ? threads : SHARD_COUNT};
    run_parallel(threads, exports->list.count ? dealing.dealers : 0, deal, &dealing);
    FOR_EACH (export, exports->list)
        RELEASE(export->spans.list);
    RELEASE(exports->list);
}

static void found(void *context, const struct span *a, const struct span *b, uint64_t address) {
    struct shard *shard = context;
    struct race race = {
        shard->launch, REACH_GRID,
        {a, b},        {a->owner, b->owner},
        address,       .suspects = shard->launch->sync >= SYNC_FLAGS ? &shard->suspects : NULL};
    struct witness *witness = note_race(&shard->findings, &race);
    if (witness)
        order_by_code(witness, shard->locations);
}

static void search_shard(void *context, unsigned worker, size_t index) {
    const struct job *job = context;
    const struct launch *launch = job->launches[index / SHARD_COUNT];
    struct shard *shard = &launch->shards->list[index % SHARD_COUNT];
    shard->launch = launch;
    shard->locations = &job->replay->recording->locations;
    struct overlap_handler handler = {launch->kernel, shard, found, NULL};
    if (launch->cluster_blocks > 1 && launch->kernel->has_narrow_scopes)
        handler.clustered = launch;
    find_overlaps(&job->searches[worker], &shard->spans, &handler);
    RELEASE(shard->spans.list);
}

static void collect_shards(struct launch *launch) {
    struct findings findings = {0};
    for (size_t i = 0; i < SHARD_COUNT; i++) {
        struct shard *shard = &launch->shards->list[i];
        findings_merge(&findings, &shard->findings, false);
        ranges_add_all(&launch->suspects, &shard->suspects);
        findings_release(&shard->findings);
        RELEASE(shard->suspects.list);
    }
    credit_findings(launch, &findings);
    findings_release(&findings);
    free(launch->shards);
    launch->shards = NULL;
}

void find_races_between_blocks(const struct replay *replay, struct launch **launches,
                               size_t count) {
    struct job job = {replay, launches, zeroed(replay->threads, sizeof *job.searches)};
    run_parallel(replay->threads, count * SHARD_COUNT, search_shard, &job);
    for (size_t i = 0; i < count; i++)
        collect_shards(launches[i]);
    for (unsigned worker = 0; worker < replay->threads; worker++)
        overlap_search_release(&job.searches[worker]);
    free(job.searches);
}
