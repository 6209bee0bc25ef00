#include "analyzer/checks/concurrency.h"

#include "analyzer/model/regions.h"

/* The driver maps device memory in pages of this size and cuts allocations from them. Beyond those
 * pages, an access out of bounds faults, or else reaches memory that the recorder was not told of.
 */
#define PAGE_BYTES (UINT64_C(2) << 20)

struct tracker {
    struct live_regions live;
    struct ranges pages, allocated, ever_allocated, unwritten;
    bool is_shared; /* With another process or device, which may write at any time. */
};

static struct range pages_of(struct range range) {
    return (struct range){range.start / PAGE_BYTES * PAGE_BYTES,
                          (range.end + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES};
}

static void unmap_empty_pages(struct tracker *tracker, struct range freed) {
    struct range empty = pages_of(freed);
    if (ranges_overlap(&tracker->allocated, (struct range){empty.start, empty.start + PAGE_BYTES}))
        empty.start += PAGE_BYTES;
    if (ranges_overlap(&tracker->allocated, (struct range){empty.end - PAGE_BYTES, empty.end}))
        empty.end -= PAGE_BYTES;
    ranges_remove(&tracker->pages, empty);
}

static void take_event(struct tracker *tracker, const struct process *process) {
    const struct region *event = &process->memory_events.items[tracker->live.events];
    const struct region *region = live_regions_step(&tracker->live, process);
    if (!region)
        return;
    struct range range = range_of_region(region);
    (event->freed ? ranges_remove : ranges_insert)(&tracker->allocated, range);
    (event->is_blank && !tracker->is_shared ? ranges_insert : ranges_remove)(&tracker->unwritten,
                                                                             range);
    if (event->is_blank)
        ranges_insert(&tracker->pages, pages_of(range));
    else if (event->freed && !region->is_pooled)
        unmap_empty_pages(tracker, range);
}

static void remove_common(struct ranges *ranges, const struct ranges *many) {
    struct ranges common = {0};
    ranges_insert_common(&common, ranges, many);
    ranges_remove_all(ranges, &common);
    RELEASE(common.list);
}

static struct memory_state state_for(const struct tracker *tracker,
                                     const struct summaries *summaries,
                                     const struct concurrency *concurrency,
                                     const struct work *work) {
    const struct summary *summary = summary_of(summaries, work->launch);
    const struct ranges *parts = summary->footprint.parts;
    struct memory_state state = {0};
    for (size_t part = 0; part < FOOTPRINT_PARTS; part++)
        ranges_insert_common(&state.unallocated, &parts[part], &tracker->pages);
    /* A kernel that waits may be handed memory that did not exist at its launch. */
    remove_common(&state.unallocated,
                  may_wait(concurrency, work) ? &tracker->ever_allocated : &tracker->allocated);
    remove_common(&state.unallocated, &summaries->heap);
    if (work->is_hidden || (work->is_concurrent && concurrency->timeline->has_hidden_concurrency))
        return state;
    ranges_insert_common(&state.unwritten, &parts[FOOTPRINT_READS], &tracker->unwritten);
    ranges_insert_common(&state.unwritten, &parts[FOOTPRINT_ATOMICS], &tracker->unwritten);
    remove_common(&state.unwritten, &summary->published);
    if (work->is_concurrent)
        remove_common(&state.unwritten, &concurrency->overlaps);
    return state;
}

static void take_work(struct tracker *tracker, const struct summaries *summaries,
                      const struct timeline *timeline, const struct work *work) {
    const struct summary *summary = work->launch ? summary_of(summaries, work->launch) : NULL;
    tracker->is_shared |= work->kind == WORK_UNSEEN_WRITER;
    if (tracker->is_shared || work->kind == WORK_UNSEEN_WRITES || work->is_hidden ||
        (summary && gaps_hide_writes(summary->gaps | timeline->gaps[work->launch->index]))) {
        tracker->unwritten.list.count = 0;
    } else if (work->kind == WORK_KERNEL && summary) {
        ranges_remove_all(&tracker->unwritten, &summary->footprint.parts[FOOTPRINT_WRITES]);
        ranges_remove_all(&tracker->unwritten, &summary->footprint.parts[FOOTPRINT_ATOMICS]);
    } else if (work->kind == WORK_COPY || work->kind == WORK_FILL) {
        struct range written = extent_of_side(&work->transfer, true);
        const struct region *region = live_region_at(&tracker->live, written.start);
        if (region && (work->transfer.flags & RT_TRANSFER_INEXACT))
            written.end = range_of_region(region).end;
        ranges_remove(&tracker->unwritten, written);
    }
}

struct memory_state *find_memory_states(const struct summaries *summaries,
                                        const struct concurrency *concurrency) {
    const struct process *process = summaries->process;
    const struct timeline *timeline = concurrency->timeline;
    struct memory_state *states = zeroed(process->launches.count, sizeof *states);
    if (!process->has_all_submissions)
        return states;
    struct tracker tracker = {0};
    FOR_EACH (event, process->memory_events)
        ranges_insert(&tracker.ever_allocated, range_of_region(event));
    FOR_EACH (work, timeline->works) {
        while (tracker.live.events < work->memory_events)
            take_event(&tracker, process);
        if (work->kind == WORK_KERNEL)
            states[work->launch->index] = state_for(&tracker, summaries, concurrency, work);
        take_work(&tracker, summaries, timeline, work);
    }
    RELEASE(tracker.live.list);
    RELEASE(tracker.pages.list);
    RELEASE(tracker.allocated.list);
    RELEASE(tracker.ever_allocated.list);
    RELEASE(tracker.unwritten.list);
    return states;
}
