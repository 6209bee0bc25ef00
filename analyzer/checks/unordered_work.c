/* The search is quadratic where spans overlap with ever new edges. So it takes a batch of spans at
 * a time, together with the earlier ones that some later work may still race with. */
#include "analyzer/checks/concurrency.h"

enum {
    MIN_BATCH_SPANS = 1024,
};

/* Of one chain: the work with spans that is still to come. */
struct upcoming {
    VECTOR(uint32_t) numbers;
    size_t next;
};

static uint32_t next_number(const struct upcoming *chain) {
    return chain->next < chain->numbers.count ? chain->numbers.items[chain->next] : 0;
}

/* The number of the first work of the chain that may not precede all to come on other chains. */
static uint32_t first_unfinished(const struct timeline *timeline, const struct upcoming *chains,
                                 size_t chain) {
    uint32_t last = UINT32_MAX - 1;
    for (size_t other = 0; other < timeline->chain_ends.count && last; other++) {
        uint32_t next = next_number(&chains[other]);
        if (other == chain || !next)
            continue;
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

void preview_work_spans(struct work_spans *spans) {
    const struct timeline *timeline = spans->timeline;
    spans->chains = zeroed(timeline->chain_ends.count, sizeof *spans->chains);
    struct spans own = {0};
    FOR_EACH (work, timeline->works) {
        own.list.count = 0;
        if (work->is_concurrent)
            spans->add(spans->context, work, &own);
        if (own.list.count)
            PUSH_LONG(spans->chains[work->chain].numbers) = number_of_work(timeline, work);
        FOR_EACH (span, own.list) {
            assert(span->owner == work->chain && span->time == number_of_work(timeline, work));
            if (usage_mode(span->usage) != MODE_READ)
                ranges_add(&spans->written, range_of_span(span));
        }
    }
    ranges_normalize(&spans->written);
    RELEASE(own.list);
}

/* But for reads of what nothing writes. */
static void add_to_batch(const struct work_spans *spans, const struct work *work,
                         struct spans *batch) {
    size_t kept = batch->list.count;
    spans->add(spans->context, work, batch);
    for (size_t i = kept; i < batch->list.count; i++)
        if (ranges_overlap(&spans->written, range_of_span(&batch->list.items[i])))
            batch->list.items[kept++] = batch->list.items[i];
    batch->list.count = kept;
}

void find_unordered_work(struct work_spans *spans, const struct overlap_handler *handler) {
    const struct timeline *timeline = spans->timeline;
    struct overlap_search search = {0};
    struct spans batch = {0};
    size_t first_new = 0;
    FOR_EACH (work, timeline->works) {
        struct upcoming *chain = &spans->chains[work->chain];
        if (next_number(chain) != number_of_work(timeline, work))
            continue;
        chain->next++;
        add_to_batch(spans, work, &batch);
        if (batch.list.count < 2 * first_new + MIN_BATCH_SPANS)
            continue;
        find_unordered_overlaps(&search, &batch, first_new, handler);
        drop_finished(timeline, spans->chains, &batch);
        first_new = batch.list.count;
    }
    if (batch.list.count > first_new)
        find_unordered_overlaps(&search, &batch, first_new, handler);
    for (size_t chain = 0; chain < timeline->chain_ends.count; chain++)
        RELEASE(spans->chains[chain].numbers);
    discard(spans->chains);
    RELEASE(spans->written.list);
    RELEASE(batch.list);
    overlap_search_release(&search);
}
