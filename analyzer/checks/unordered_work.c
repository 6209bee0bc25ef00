/* The search is quadratic where spans overlap with ever new edges. So it takes a batch of spans at
 * a time, together with the earlier ones that some later work may still race with. */
#include "analyzer/checks/concurrency.h"

enum {
    MIN_BATCH_SPANS = 1024,
};

/* Of one chain: the work with spans that is still to come, last first. */
struct upcoming {
    VECTOR(uint32_t) numbers;
};

static void drop_lone_reads(struct spans *spans) {
    struct ranges written = {0};
    FOR_EACH (span, spans->list)
        if (usage_mode(span->usage) != MODE_READ)
            ranges_add(&written, range_of_span(span));
    ranges_normalize(&written);
    KEEP_IF(span, spans->list, ranges_overlap(&written, range_of_span(span)));
    RELEASE(written.list);
}

/* The number of the first work of the chain that may not precede all to come on other chains. */
static uint32_t first_unfinished(const struct timeline *timeline, const struct upcoming *chains,
                                 size_t chain) {
    uint32_t last = UINT32_MAX - 1;
    for (size_t other = 0; other < timeline->chain_ends.count && last; other++) {
        if (other == chain || !chains[other].numbers.count)
            continue;
        uint32_t next = chains[other].numbers.items[chains[other].numbers.count - 1];
        uint32_t entry = clock_entry_of(timeline, work_numbered(timeline, next), chain);
        last = entry < last ? entry : last;
    }
    return last + 1;
}

static void drop_finished(const struct timeline *timeline, const struct upcoming *chains,
                          struct spans *batch) {
    struct map limits = {0};
    FOR_EACH (span, batch->list)
        if (!map_get(&limits, span->owner))
            map_put(&limits, span->owner, first_unfinished(timeline, chains, span->owner));
    KEEP_IF(span, batch->list, span->time >= map_get(&limits, span->owner));
    map_release(&limits);
}

void find_unordered_work(const struct timeline *timeline, struct spans *spans,
                         const struct overlap_handler *handler) {
    drop_lone_reads(spans);
    struct upcoming *chains = zeroed(timeline->chain_ends.count, sizeof *chains);
    for (size_t i = spans->list.count; i-- > 0;) {
        const struct span *span = &spans->list.items[i];
        assert(span->owner == work_numbered(timeline, span->time)->chain &&
               (!i || span[-1].time <= span->time));
        if (!i || span[-1].time != span->time)
            PUSH(chains[span->owner].numbers) = span->time;
    }
    struct overlap_search search = {0};
    struct spans batch = {0};
    size_t first_new = 0;
    FOR_EACH (span, spans->list) {
        PUSH(batch.list) = *span;
        bool is_last = span + 1 == spans->list.items + spans->list.count;
        if (!is_last && span[1].time == span->time)
            continue;
        chains[span->owner].numbers.count--;
        if (!is_last && batch.list.count < 2 * first_new + MIN_BATCH_SPANS)
            continue;
        find_unordered_overlaps(&search, &batch, first_new, handler);
        drop_finished(timeline, chains, &batch);
        first_new = batch.list.count;
    }
    for (size_t chain = 0; chain < timeline->chain_ends.count; chain++)
        RELEASE(chains[chain].numbers);
    discard(chains);
    RELEASE(batch.list);
    overlap_search_release(&search);
}
