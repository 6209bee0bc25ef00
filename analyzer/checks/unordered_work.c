/* The search is quadratic where spans overlap with ever new edges. So it takes a window of time at
 * once, together with the earlier spans that some later work may still meet. */
#include "analyzer/checks/unordered_work.h"

#include "analyzer/accesses/unordered_overlaps.h"

enum {
    MIN_WINDOW_SPANS = 1024,
};

struct search {
    const struct timeline *timeline;
    const struct overlap_handler *handler;
    struct spans window;
    size_t old_count; /* Those have met each other in an earlier window. */
    struct overlap_search memory;
};

static bool is_old_or_ordered(void *context, const struct span *earlier, const struct span *later) {
    const struct search *search = context;
    return later < search->window.list.items + search->old_count ||
           search->handler->is_ordered(search->handler->context, earlier, later);
}

static void found(void *context, const struct span *a, const struct span *b, uint64_t address) {
    const struct overlap_handler *handler = ((const struct search *)context)->handler;
    handler->found(handler->context, a, b, address);
}

static void drop_lone_reads(struct spans *spans) {
    struct ranges written = {0};
    FOR_EACH (span, spans->list)
        if (usage_mode(span->usage) != MODE_READ)
            ranges_add(&written, range_of_span(span));
    ranges_settle(&written);
    size_t kept = 0;
    FOR_EACH (span, spans->list)
        if (ranges_touch(&written, range_of_span(span)))
            spans->list.items[kept++] = *span;
    spans->list.count = kept;
    RELEASE(written.list);
}

/* For each chain, the works with spans that are still to come, last first. */
struct queue_of_works {
    VECTOR(uint32_t) numbers;
};

static struct queue_of_works *queue_works(const struct spans *spans, size_t chains) {
    struct queue_of_works *queues = zeroed(chains, sizeof *queues);
    for (size_t i = spans->list.count; i-- > 0;) {
        const struct span *span = &spans->list.items[i];
        if (!i || span[-1].time != span->time)
            PUSH(queues[span->owner].numbers) = span->time;
    }
    return queues;
}

/* The last work of the chain that all to come on other chains follow. */
static uint32_t last_before_rest(const struct timeline *timeline,
                                 const struct queue_of_works *queues, size_t chain) {
    uint32_t last = UINT32_MAX;
    for (size_t other = 0; other < timeline->chain_ends.count && last; other++) {
        if (other == chain || !queues[other].numbers.count)
            continue;
        uint32_t next = queues[other].numbers.items[queues[other].numbers.count - 1];
        uint32_t known = clock_entry_of(timeline, work_numbered(timeline, next), chain);
        last = known < last ? known : last;
    }
    return last;
}

static void drop_finished(struct search *search, const struct queue_of_works *queues) {
    struct map limits = {0}; /* For each chain, plus 1. */
    size_t kept = 0;
    FOR_EACH (span, search->window.list) {
        if (!map_get(&limits, span->owner)) {
            uint32_t last = last_before_rest(search->timeline, queues, span->owner);
            map_put(&limits, span->owner, last + (last < UINT32_MAX));
        }
        if (span->time >= map_get(&limits, span->owner))
            search->window.list.items[kept++] = *span;
    }
    search->window.list.count = kept;
    map_release(&limits);
}

void find_unordered_work(const struct timeline *timeline, struct spans *spans,
                         const struct overlap_handler *handler) {
    struct search search = {timeline, handler};
    struct overlap_handler within_window = {handler->table, &search, found, is_old_or_ordered};
    drop_lone_reads(spans);
    struct queue_of_works *queues = queue_works(spans, timeline->chain_ends.count);
    FOR_EACH (span, spans->list) {
        PUSH(search.window.list) = *span;
        bool is_last = span + 1 == spans->list.items + spans->list.count;
        if (!is_last && span[1].time == span->time)
            continue;
        queues[span->owner].numbers.count--;
        if (!is_last && search.window.list.count < 2 * search.old_count + MIN_WINDOW_SPANS)
            continue;
        find_unordered_overlaps(&search.memory, &search.window, &within_window);
        drop_finished(&search, queues);
        search.old_count = search.window.list.count;
    }
    for (size_t chain = 0; chain < timeline->chain_ends.count; chain++)
        RELEASE(queues[chain].numbers);
    discard(queues);
    RELEASE(search.window.list);
    overlap_search_release(&search.memory);
}
