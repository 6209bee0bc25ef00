#include "analyzer/checks/concurrency.h"

#include "analyzer/model/static_accesses.h"

enum {
    SITE_ACCESS,
    SITE_POLL,
    SITE_COUNT,
};

struct footprint_overlaps {
    const struct timeline *timeline;
    const struct summaries *summaries;
    struct ranges conflicting;
    struct ranges signalled; /* What one work polls and another writes. */
};

static bool is_ordered(void *context, const struct span *earlier, const struct span *later) {
    const struct timeline *timeline = ((const struct footprint_overlaps *)context)->timeline;
    return is_before(timeline, work_numbered(timeline, earlier->time),
                     work_numbered(timeline, later->time));
}

static void found(void *context, const struct span *a, const struct span *b, uint64_t address) {
    (void)address;
    struct footprint_overlaps *overlaps = context;
    struct range common = common_range(range_of_span(a), range_of_span(b));
    if (a->usage == usage_of(SITE_POLL, MODE_READ) || b->usage == usage_of(SITE_POLL, MODE_READ))
        ranges_add(&overlaps->signalled, common);
    else if (usage_mode(a->usage) != MODE_ATOMIC || usage_mode(b->usage) != MODE_ATOMIC)
        ranges_add(&overlaps->conflicting, common);
}

static void add_span(struct spans *spans, struct span span, uint32_t usage, struct range range) {
    if (range.start < range.end)
        PUSH(spans->list) = (struct span){range.start, range.end, span.owner, usage, span.time};
}

static void add_footprint(void *context, const struct work *work, struct spans *spans) {
    const struct footprint_overlaps *overlaps = context;
    static const enum mode modes[FOOTPRINT_PARTS] = {MODE_READ, MODE_WRITE, MODE_ATOMIC};
    struct span span = {.owner = work->chain, .time = number_of_work(overlaps->timeline, work)};
    if (!work->launch) {
        add_span(spans, span, usage_of(SITE_ACCESS, MODE_READ),
                 extent_of_side(transfer_of(work), false));
        add_span(spans, span, usage_of(SITE_ACCESS, MODE_WRITE),
                 extent_of_side(transfer_of(work), true));
        return;
    }
    const struct summary *summary = summary_of(overlaps->summaries, work->launch);
    for (size_t part = 0; part < FOOTPRINT_PARTS; part++)
        FOR_EACH (range, summary->footprint.parts[part].list)
            add_span(spans, span, usage_of(SITE_ACCESS, modes[part]), *range);
    if (work->kind != WORK_KERNEL)
        return;
    FOR_EACH (range, summary->polled.list)
        add_span(spans, span, usage_of(SITE_POLL, MODE_READ), *range);
    FOR_EACH (range, summary->freed.list)
        add_span(spans, span, usage_of(SITE_ACCESS, MODE_WRITE), *range);
    FOR_EACH (access, work->launch->kernel->static_accesses) {
        struct box box;
        find_static_box(work->launch, access, &box);
        add_span(spans, span, usage_of(SITE_ACCESS, modes[access->part]), extent_of_box(&box));
    }
}

static struct footprint_overlaps find_footprint_overlaps(const struct timeline *timeline,
                                                         const struct summaries *summaries) {
    struct footprint_overlaps overlaps = {timeline, summaries};
    struct work_spans spans = {timeline, add_footprint, &overlaps};
    preview_work_spans(&spans);
    struct site sites[SITE_COUNT] = {{0}};
    struct site_class classes[SITE_COUNT] = {{.group = SITE_ACCESS}, {.group = SITE_POLL}};
    struct site_table table = {{sites, SITE_COUNT}, {classes, SITE_COUNT}, SITE_COUNT};
    find_unordered_work(&spans, &(struct overlap_handler){&table, &overlaps, found, is_ordered});
    ranges_normalize(&overlaps.conflicting);
    ranges_normalize(&overlaps.signalled);
    return overlaps;
}

static bool polls_other_work(const struct footprint_overlaps *overlaps,
                             const struct summaries *summaries, const struct work *work) {
    if (!work->is_concurrent || !work->launch)
        return false;
    const struct ranges *polled = &summary_of(summaries, work->launch)->polled;
    return overlaps->timeline->has_hidden_concurrency
               ? polled->list.count > 0
               : ranges_overlap_any(&overlaps->signalled, polled);
}

struct concurrency find_concurrency(const struct timeline *timeline,
                                    const struct summaries *summaries) {
    struct footprint_overlaps overlaps = find_footprint_overlaps(timeline, summaries);
    struct concurrency concurrency = {
        timeline, overlaps.conflicting,
        zeroed_long(summaries->process->launches.count, sizeof *concurrency.launches),
        zeroed_long(timeline->works.count, sizeof *concurrency.last_waiters)};
    uint32_t *last = zeroed(timeline->chain_ends.count, sizeof *last);
    FOR_EACH (work, timeline->works) {
        bool waits = work->waits_unseen || polls_other_work(&overlaps, summaries, work);
        if (waits && !last[work->chain])
            PUSH(concurrency.waiting_chains) = work->chain;
        if (waits)
            last[work->chain] = number_of_work(timeline, work);
        concurrency.last_waiters[work - timeline->works.items] = last[work->chain];
        if (work->launch) {
            struct range accesses = host_accesses_during(timeline, work);
            concurrency.launches[work->launch->index].is_concurrent |=
                work->is_concurrent || accesses.start < accesses.end;
            concurrency.launches[work->launch->index].may_wait |= waits;
        }
    }
    discard(last);
    RELEASE(overlaps.signalled.list);
    return concurrency;
}

void concurrency_release(struct concurrency *concurrency) {
    RELEASE(concurrency->overlaps.list);
    discard(concurrency->launches);
    discard(concurrency->last_waiters);
    RELEASE(concurrency->waiting_chains);
}

bool may_be_ordered(const struct concurrency *concurrency, const struct work *a,
                    const struct work *b) {
    FOR_EACH (chain, concurrency->waiting_chains) {
        uint32_t first = clock_entry_of(concurrency->timeline, a, *chain);
        uint32_t second = clock_entry_of(concurrency->timeline, b, *chain);
        if (first != second && concurrency->last_waiters[(first > second ? first : second) - 1] >
                                   (first > second ? second : first))
            return true;
    }
    return false;
}
