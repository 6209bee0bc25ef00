#include "analyzer/checks/memory_states.h"

#include "analyzer/model/regions.h"

/* The driver maps device memory in pages of this size and cuts allocations from them. Beyond those
 * pages, a stray access faults, or else meets memory that the recorder was not told of. */
#define PAGE_BYTES (UINT64_C(2) << 20)

struct states {
    struct live_regions live;
    struct ranges pages, allocated, ever_allocated, unwritten;
    bool is_shared; /* With another process or device, which may write at any time. */
    bool has_hidden_company;
};

static struct range pages_of(struct range range) {
    return (struct range){range.start / PAGE_BYTES * PAGE_BYTES,
                          (range.end + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES};
}

static void unmap_empty_pages(struct states *states, struct range freed) {
    struct range empty = pages_of(freed);
    if (ranges_touch(&states->allocated, (struct range){empty.start, empty.start + PAGE_BYTES}))
        empty.start += PAGE_BYTES;
    if (ranges_touch(&states->allocated, (struct range){empty.end - PAGE_BYTES, empty.end}))
        empty.end -= PAGE_BYTES;
    ranges_remove(&states->pages, empty);
}

static void take_event(struct states *states, const struct process *process) {
    const struct region *event = &process->memory_events.items[states->live.events];
    const struct region *region = live_regions_step(&states->live, process);
    if (!region)
        return;
    struct range range = range_of_region(region);
    (event->freed ? ranges_remove : ranges_insert)(&states->allocated, range);
    (event->is_blank && !states->is_shared ? ranges_insert : ranges_remove)(&states->unwritten,
                                                                            range);
    if (event->is_blank)
        ranges_insert(&states->pages, pages_of(range));
    else if (event->freed && !region->is_pooled)
        unmap_empty_pages(states, range);
}

static void remove_common(struct ranges *ranges, const struct ranges *many) {
    struct ranges common = {0};
    ranges_insert_common(&common, ranges, many);
    ranges_remove_all(ranges, &common);
    RELEASE(common.list);
}

static void describe_launch(const struct states *states, const struct work *work,
                            const struct ranges *contested) {
    struct launch *launch = work->launch;
    const struct ranges *parts = launch->footprint.parts;
    for (size_t part = 0; part < FOOTPRINT_PARTS; part++)
        ranges_insert_common(&launch->unallocated, &parts[part], &states->pages);
    /* A kernel that waits may be handed memory that did not exist at its launch. */
    remove_common(&launch->unallocated,
                  work->may_wait ? &states->ever_allocated : &states->allocated);
    remove_common(&launch->unallocated, &launch->process->heap);
    if (is_hidden(work) || (work->is_concurrent && states->has_hidden_company))
        return;
    ranges_insert_common(&launch->unwritten, &parts[FOOTPRINT_READS], &states->unwritten);
    ranges_insert_common(&launch->unwritten, &parts[FOOTPRINT_ATOMICS], &states->unwritten);
    remove_common(&launch->unwritten, &launch->published);
    if (work->is_concurrent)
        remove_common(&launch->unwritten, contested);
}

static void take_work(struct states *states, const struct work *work) {
    const struct launch *launch = work->launch;
    states->is_shared |= work->kind == WORK_UNSEEN_WRITER;
    if (states->is_shared || work->kind == WORK_UNSEEN_WRITES || is_hidden(work) ||
        (launch && gaps_hide_writes(launch->gaps))) {
        states->unwritten.list.count = 0;
    } else if (work->kind == WORK_KERNEL && launch) {
        ranges_remove_all(&states->unwritten, &launch->footprint.parts[FOOTPRINT_WRITES]);
        ranges_remove_all(&states->unwritten, &launch->footprint.parts[FOOTPRINT_ATOMICS]);
    } else if (work->kind == WORK_COPY || work->kind == WORK_FILL) {
        struct range written = extent_of_side(&work->transfer, true);
        const struct region *region = live_region_at(&states->live, written.start);
        if (region && (work->transfer.flags & RT_TRANSFER_INEXACT))
            written.end = range_of_region(region).end;
        ranges_remove(&states->unwritten, written);
    }
}

void find_memory_states(const struct process *process, const struct timeline *timeline,
                        const struct ranges *contested) {
    if (!process->has_all_submissions)
        return;
    struct states states = {.has_hidden_company = timeline->has_hidden_company};
    FOR_EACH (event, process->memory_events)
        ranges_insert(&states.ever_allocated, range_of_region(event));
    FOR_EACH (work, timeline->works) {
        while (states.live.events < work->memory_events)
            take_event(&states, process);
        if (work->kind == WORK_KERNEL)
            describe_launch(&states, work, contested);
        take_work(&states, work);
    }
    RELEASE(states.live.list);
    RELEASE(states.pages.list);
    RELEASE(states.allocated.list);
    RELEASE(states.ever_allocated.list);
    RELEASE(states.unwritten.list);
}
