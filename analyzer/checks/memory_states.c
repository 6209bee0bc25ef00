#include "analyzer/checks/concurrency.h"

#include "analyzer/allocators/suballocations.h"
#include "analyzer/model/owners.h"
#include "analyzer/model/static_accesses.h"
#include "format/fault_codes.h"

/* The driver maps memory in pages of this size and cuts allocations from them. Beyond those
 * pages, an access out of bounds faults, or else reaches memory that the recorder was not told of.
 */
#define PAGE_BYTES (UINT64_C(2) << 20)

#define HOST_PAGE_BYTES UINT64_C(4096) /* Of memory that the program has registered. */

/* The gaps between the rows of a copy stay unwritten, and every later launch near them gets a list
 * of them. These bound the cost of that. */
enum {
    MAX_EXACT_ROWS = 1 << 16,
    MAX_LISTED_RANGES = 1 << 23, /* For all launches. Then only the longer ones are kept. */
    LONGEST_ROW_GAP = 1 << 12,
};

struct tracker {
    struct locations *locations;
    struct live_regions live;
    struct ranges pages, allocated, ever_allocated, unwritten;
    /* With another process or device, which may write at any time: all memory. */
    bool is_shared;
    bool has_faulted; /* A kernel has, at an illegal address. */
    size_t listed_ranges;
    struct suballocations inner;
    struct digest_table known_states;
};

static uint64_t page_bytes_of(const struct region *region) {
    return region->is_registered ? HOST_PAGE_BYTES : PAGE_BYTES;
}

static struct range pages_of(const struct region *region) {
    uint64_t page = page_bytes_of(region);
    struct range range = range_of_region(region);
    return (struct range){range.start / page * page, (range.end + page - 1) / page * page};
}

static void unmap_empty_pages(struct tracker *tracker, const struct region *freed) {
    uint64_t page = page_bytes_of(freed);
    struct range empty = pages_of(freed);
    if (ranges_overlap(&tracker->allocated, (struct range){empty.start, empty.start + page}))
        empty.start += page;
    if (ranges_overlap(&tracker->allocated, (struct range){empty.end - page, empty.end}))
        empty.end -= page;
    ranges_remove(&tracker->pages, empty);
}

static void take_event(struct tracker *tracker, const struct process *process) {
    const struct region *event = &process->memory_events.items[tracker->live.events];
    const struct region *present = live_region_at(&tracker->live, event->address);
    const struct region *region = live_regions_step(&tracker->live, process);
    if (event->allocator)
        suballocations_take_event(&tracker->inner, event);
    if (!region)
        return;
    struct range range = range_of_region(region);
    /* A mapping may be reported again when another device gets access to it. */
    if (event->freed || event->is_requested || !present)
        suballocations_take_allocation(&tracker->inner, process, region, event->freed);
    (event->freed ? ranges_remove : ranges_insert)(&tracker->allocated, range);
    (event->is_blank && !tracker->is_shared ? ranges_insert : ranges_remove)(&tracker->unwritten,
                                                                             range);
    if (event->is_requested)
        ranges_insert(&tracker->pages, pages_of(region));
    else if (event->freed && !region->is_pooled)
        unmap_empty_pages(tracker, region);
}

static void remove_common(struct ranges *ranges, const struct ranges *many) {
    struct ranges common = {0};
    ranges_insert_common(&common, ranges, many);
    ranges_remove_all(ranges, &common);
    RELEASE(common.list);
}

/* Those that a site may cross into or out of. Mappings and registered ranges that adjoin are
 * mostly pieces of one buffer. */
static struct ranges crossed_allocations(const struct tracker *tracker,
                                         const struct summary *summary) {
    struct ranges allocations = {0};
    size_t next = 0;
    FOR_EACH (crossed, summary->crossed.list) {
        size_t first = find_live_region(&tracker->live, crossed->start - 1);
        for (next = first > next ? first : next;
             next < tracker->live.list.count &&
             tracker->live.list.items[next]->address < crossed->end;
             next++) {
            const struct region *region = tracker->live.list.items[next];
            if (region->name || (region->is_requested && !region->is_registered))
                PUSH(allocations.list) = range_of_region(region);
        }
    }
    return allocations;
}

/* A kernel that waits may be handed memory that did not exist at its launch. A repeat is not there
 * to name the access at which it faults, so after a fault all of its footprint counts. */
static struct ranges unallocated_of(const struct tracker *tracker,
                                    const struct summaries *summaries,
                                    const struct ranges *accessed, size_t count, bool may_wait,
                                    bool is_repeat) {
    struct ranges unallocated = {0};
    struct ranges outside = {0};
    for (size_t i = 0; i < count; i++)
        ranges_insert_outside(&outside, &accessed[i],
                              may_wait ? &tracker->ever_allocated : &tracker->allocated);
    ranges_insert_common(&unallocated, &outside,
                         is_repeat && tracker->has_faulted ? &outside : &tracker->pages);
    RELEASE(outside.list);
    remove_common(&unallocated, &summaries->heap);
    return unallocated;
}

static bool may_meet_hidden_writes(const struct concurrency *concurrency, const struct work *work) {
    return work->is_hidden ||
           (work->is_concurrent && concurrency->timeline->has_hidden_concurrency);
}

static struct memory_state state_for(struct tracker *tracker, const struct summaries *summaries,
                                     const struct concurrency *concurrency,
                                     const struct work *work) {
    const struct summary *summary = summary_of(summaries, work->launch);
    const struct ranges *parts = summary->footprint.parts;
    struct memory_state state = {
        .unallocated = unallocated_of(tracker, summaries, parts, FOOTPRINT_PARTS,
                                      may_wait(concurrency, work), work->launch->original),
        .allocations = crossed_allocations(tracker, summary)};
    /* A graph uses what was allocated and freed while it was captured. */
    if (!work->launch->graph_launch && !may_wait(concurrency, work))
        suballocations_add_bounds(&tracker->inner, summaries, work->launch, &state);
    state.allocations = crossed_neighbours(summary, state.allocations);
    if (may_meet_hidden_writes(concurrency, work) || tracker->is_shared)
        return state;
    ranges_insert_common(&state.unwritten, &parts[FOOTPRINT_READS], &tracker->unwritten);
    ranges_insert_common(&state.unwritten, &parts[FOOTPRINT_ATOMICS], &tracker->unwritten);
    remove_common(&state.unwritten, &summary->published);
    ranges_remove_all(&state.unwritten, &state.unallocated);
    if (work->is_concurrent)
        remove_common(&state.unwritten, &concurrency->overlaps);
    tracker->listed_ranges += state.unwritten.list.count;
    if (tracker->listed_ranges > MAX_LISTED_RANGES) {
        KEEP_IF(range, tracker->unwritten.list, range->end - range->start > LONGEST_ROW_GAP);
        tracker->listed_ranges = MAX_LISTED_RANGES - MAX_EXACT_ROWS;
    }
    return state;
}

static struct ranges rows_or_extent(struct box box) {
    if (box.rows > MAX_EXACT_ROWS)
        box = box_of_range(extent_of_box(&box));
    return ranges_of_box(&box);
}

static void take_written_box(struct tracker *tracker, struct box box) {
    if (!ranges_overlap(&tracker->unwritten, extent_of_box(&box)))
        return;
    struct ranges written = rows_or_extent(box);
    ranges_remove_all(&tracker->unwritten, &written);
    RELEASE(written.list);
}

static void take_kernel(struct tracker *tracker, const struct launch *launch,
                        const struct summary *summary) {
    ranges_remove_all(&tracker->unwritten, &summary->footprint.parts[FOOTPRINT_WRITES]);
    ranges_remove_all(&tracker->unwritten, &summary->footprint.parts[FOOTPRINT_ATOMICS]);
    FOR_EACH (access, launch->kernel->static_accesses) {
        struct box box;
        find_static_box(launch, access, &box);
        if (access->part != FOOTPRINT_READS)
            take_written_box(tracker, box);
    }
}

static bool hides_writes(const struct work *work, const struct summaries *summaries,
                         const struct timeline *timeline) {
    const struct launch *launch = work->launch;
    if (!launch || work->is_hidden)
        return work->is_hidden || work->kind == WORK_UNSEEN_WRITES;
    uint32_t gaps = summary_of(summaries, launch)->gaps | timeline->gaps[launch->index];
    return gaps_hide_writes(launch->has_whole_tensors ? gaps & ~(uint32_t)RT_UNRECORDED_BULK_COPY
                                                      : gaps);
}

static void take_work(struct tracker *tracker, const struct summaries *summaries,
                      const struct timeline *timeline, const struct work *work) {
    const struct rt_transfer *transfer = transfer_of(work);
    bool is_writer = work->kind == WORK_UNSEEN_WRITER;
    const struct region *region =
        live_region_at(&tracker->live, is_writer ? transfer->value : transfer->target);
    tracker->is_shared |= is_writer && !transfer->value;
    if (is_writer && region)
        ranges_insert(&tracker->inner.exported, range_of_region(region));
    if (tracker->is_shared || hides_writes(work, summaries, timeline))
        tracker->unwritten.list.count = 0;
    else if (work->kind == WORK_KERNEL)
        take_kernel(tracker, work->launch, summary_of(summaries, work->launch));
    else if (region && (is_writer || (transfer->flags & RT_TRANSFER_INEXACT)))
        ranges_remove(&tracker->unwritten,
                      (struct range){is_writer ? region->address : transfer->target,
                                     range_of_region(region).end});
    else if (work->kind == WORK_COPY || work->kind == WORK_FILL || work->kind == WORK_SIGNAL)
        take_written_box(tracker, box_of_side(transfer, true));
}

static void note_tensor(const struct tracker *tracker, struct findings *findings,
                        enum hazard_class class_id, enum severity severity,
                        const struct launch *launch, const struct static_access *access,
                        uint64_t address) {
    const struct site *site = &launch->kernel->sites.items[access->site];
    struct party party = {site->location, access->part != FOOTPRINT_READS};
    struct finding finding = {{(uint8_t)class_id, RT_SPACE_GLOBAL, {party}}, 1};
    finding.witnesses[REACH_GRID] =
        (struct witness){severity, party.writes ? "write" : "read", .launch = launch,
                         .sides = {{party, site->frame, .launch = launch, .work = "tensor copy"}},
                         .address = address};
    struct witness *witness = &finding.witnesses[REACH_GRID];
    witness->is_in_workspace = is_in_workspace(tracker->locations, &tracker->live, witness);
    finding.key.parties[0] = party_at_line(tracker->locations, witness->sides);
    findings_add(findings, &finding, true);
    findings_note_section(findings, &finding.key, launch->section, severity);
}

/* Beyond the allocation in which it begins. Where that is no more than a piece of a buffer, it
 * must at least not lie between allocations. */
static uint64_t first_byte_out_of_bounds(const struct tracker *tracker,
                                         const struct summaries *summaries, const struct box *box) {
    const struct region *region = live_region_at(&tracker->live, box->address);
    if (region && region->is_requested && !region->is_registered)
        return box->end > range_of_region(region).end ? range_of_region(region).end : 0;
    struct ranges first = {0};
    ranges_insert(&first, row_of_box(box, 0));
    struct ranges outside = unallocated_of(tracker, summaries, &first, 1, false, false);
    uint64_t address = outside.list.count ? outside.list.items[0].start : 0;
    RELEASE(outside.list);
    RELEASE(first.list);
    return address;
}

/* The launch's own writes are taken already, since a product may or may not read its result's old
 * values. A library may leave padding unwritten, so only a tensor without any value is a warning.
 */
static void check_unwritten_tensor(const struct tracker *tracker, struct findings *findings,
                                   const struct launch *launch, const struct static_access *access,
                                   const struct box *box) {
    struct ranges rows = ranges_of_box(box);
    struct ranges unwritten = {0};
    ranges_insert_common(&unwritten, &rows, &tracker->unwritten);
    ranges_remove_all(&rows, &unwritten);
    if (unwritten.list.count)
        note_tensor(tracker, findings, CLASS_UNINIT,
                    rows.list.count ? SEVERITY_INFO : SEVERITY_WARNING, launch, access,
                    unwritten.list.items[0].start);
    RELEASE(unwritten.list);
    RELEASE(rows.list);
}

static void check_tensors(const struct tracker *tracker, const struct summaries *summaries,
                          const struct concurrency *concurrency, const struct work *work,
                          struct findings *findings) {
    FOR_EACH (access, work->launch->kernel->static_accesses) {
        struct box box;
        if (!access->is_tensor || find_static_box(work->launch, access, &box) != ACCESSES_ALL ||
            !box.rows)
            continue;
        uint64_t outside = first_byte_out_of_bounds(tracker, summaries, &box);
        if (outside)
            note_tensor(tracker, findings, CLASS_BOUNDS, SEVERITY_ERROR, work->launch, access,
                        outside);
        if (access->part == FOOTPRINT_READS &&
            ranges_overlap(&tracker->unwritten, extent_of_box(&box)) &&
            !may_meet_hidden_writes(concurrency, work) &&
            !(work->is_concurrent && ranges_overlap(&concurrency->overlaps, extent_of_box(&box))))
            check_unwritten_tensor(tracker, findings, work->launch, access, &box);
    }
}

static void state_release(struct memory_state *state) {
    RELEASE(state->unwritten.list);
    RELEASE(state->unallocated.list);
    RELEASE(state->allocations.list);
}

static void keep_state(struct tracker *tracker, struct memory_states *states,
                       const struct launch *launch, struct memory_state state) {
    size_t index = 0;
    if (!is_empty_state(&state)) {
        const struct digest parts[] = {digest_of_ranges(&state.unwritten),
                                       digest_of_ranges(&state.unallocated),
                                       digest_of_ranges(&state.allocations)};
        index = first_with_digest(&tracker->known_states, digest_of(parts, sizeof parts),
                                  states->distinct.count);
        states->launches[launch->index] = (uint32_t)index;
    }
    if (index == states->distinct.count)
        PUSH(states->distinct) = state;
    else
        state_release(&state);
}

struct memory_states find_memory_states(const struct summaries *summaries,
                                        const struct concurrency *concurrency,
                                        struct locations *locations,
                                        struct findings *tensor_findings, uint32_t *gaps) {
    const struct process *process = summaries->process;
    const struct timeline *timeline = concurrency->timeline;
    struct memory_states states = {.launches =
                                       zeroed_long(process->launches.count, sizeof(uint32_t))};
    PUSH(states.distinct) = (struct memory_state){0};
    if (!process->has_all_submissions)
        return states;
    struct tracker tracker = {locations};
    tracker.inner = (struct suballocations){locations, &tracker.live, &tracker.unwritten};
    FOR_EACH (error, process->api_errors)
        tracker.has_faulted |= error->code == ILLEGAL_ADDRESS;
    FOR_EACH (event, process->memory_events)
        if (!event->allocator)
            ranges_insert(&tracker.ever_allocated, range_of_region(event));
    FOR_EACH (work, timeline->works) {
        while (tracker.live.events < work->memory_events)
            take_event(&tracker, process);
        if (work->kind == WORK_KERNEL)
            keep_state(&tracker, &states, work->launch,
                       state_for(&tracker, summaries, concurrency, work));
        if (work->kind == WORK_KERNEL &&
            uses_unfollowed_heap(&tracker.inner, summaries, work->launch))
            gaps[work->launch->index] |= GAP_ALLOCATOR;
        take_work(&tracker, summaries, timeline, work);
        if (work->kind == WORK_KERNEL && work->launch->has_whole_tensors)
            check_tensors(&tracker, summaries, concurrency, work, tensor_findings);
    }
    suballocations_release(&tracker.inner);
    RELEASE(tracker.live.list);
    RELEASE(tracker.pages.list);
    RELEASE(tracker.allocated.list);
    RELEASE(tracker.ever_allocated.list);
    RELEASE(tracker.unwritten.list);
    digest_table_release(&tracker.known_states);
    return states;
}

void memory_states_release(struct memory_states *states) {
    FOR_EACH (state, states->distinct)
        state_release(state);
    RELEASE(states->distinct);
    discard(states->launches);
}
