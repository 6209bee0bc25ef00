#include "analyzer/checks/contests.h"

#include "analyzer/checks/unordered_work.h"

enum {
    SITE_ACCESS,
    SITE_POLL,
    SITE_COUNT,
};

struct contests {
    const struct timeline *timeline;
    struct ranges contested, signalled;
};

static bool is_ordered(void *context, const struct span *earlier, const struct span *later) {
    const struct timeline *timeline = ((const struct contests *)context)->timeline;
    return is_before(timeline, work_numbered(timeline, earlier->time),
                     work_numbered(timeline, later->time));
}

static void found(void *context, const struct span *a, const struct span *b, uint64_t address) {
    (void)address;
    struct contests *contests = context;
    struct range common = common_range(range_of_span(a), range_of_span(b));
    if (a->usage == usage_of(SITE_POLL, MODE_READ) || b->usage == usage_of(SITE_POLL, MODE_READ))
        ranges_add(&contests->signalled, common);
    else if (usage_mode(a->usage) != MODE_ATOMIC || usage_mode(b->usage) != MODE_ATOMIC)
        ranges_add(&contests->contested, common);
}

static void add_span(struct spans *spans, struct span span, uint32_t usage, struct range range) {
    if (range.start < range.end)
        PUSH(spans->list) = (struct span){range.start, range.end, span.owner, usage, span.time};
}

static void add_footprint(struct spans *spans, const struct work *work, uint32_t number) {
    static const enum mode modes[FOOTPRINT_PARTS] = {MODE_READ, MODE_WRITE, MODE_ATOMIC};
    struct span span = {.owner = work->chain, .time = number};
    if (!work->launch) {
        add_span(spans, span, usage_of(SITE_ACCESS, MODE_READ),
                 extent_of_side(&work->transfer, false));
        add_span(spans, span, usage_of(SITE_ACCESS, MODE_WRITE),
                 extent_of_side(&work->transfer, true));
        return;
    }
    for (size_t part = 0; part < FOOTPRINT_PARTS; part++)
        FOR_EACH (range, work->launch->footprint.parts[part].list)
            add_span(spans, span, usage_of(SITE_ACCESS, modes[part]), *range);
    FOR_EACH (range, work->launch->polled.list)
        if (work->kind == WORK_KERNEL)
            add_span(spans, span, usage_of(SITE_POLL, MODE_READ), *range);
}

struct ranges find_contested_memory(struct timeline *timeline) {
    struct spans spans = {0};
    FOR_EACH (work, timeline->works)
        if (work->is_concurrent)
            add_footprint(&spans, work, number_of_work(timeline, work));
    struct site sites[SITE_COUNT] = {{.group = SITE_ACCESS}, {.group = SITE_POLL}};
    struct kernel any = {.sites = {sites, SITE_COUNT}, .group_count = SITE_COUNT};
    struct contests contests = {timeline};
    find_unordered_work(timeline, &spans,
                        &(struct overlap_handler){&any, &contests, found, is_ordered});
    ranges_settle(&contests.contested);
    ranges_settle(&contests.signalled);
    FOR_EACH (work, timeline->works)
        if (work->is_concurrent && work->launch)
            work->may_wait |= timeline->has_hidden_company
                                  ? work->launch->polled.list.count > 0
                                  : ranges_touch_any(&contests.signalled, &work->launch->polled);
    timeline_mark_waiters(timeline);
    RELEASE(spans.list);
    RELEASE(contests.signalled.list);
    return contests.contested;
}
