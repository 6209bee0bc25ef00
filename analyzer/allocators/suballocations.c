#include "analyzer/allocators/suballocations.h"

#include "analyzer/allocators/call_stacks.h"
#include "analyzer/model/owners.h"
#include "format/python_frames.h"

enum {
    WORD_BYTES = 4, /* An atomic on a smaller element takes its whole word. */
};

enum question {
    WHICH_ALLOCATOR,
    IS_USERS_EMPTY_TENSOR,
    IS_USERS_EMPTY_ARRAY,
    WHOSE_KERNEL,
};

/* How much of a kernel's accesses is held to the bounds of a framework's arrays. */
enum strictness {
    CHECKS_NOTHING, /* A library's, which knows how the arrays are rounded. */
    CHECKS_WRITES,  /* Perhaps a package's, which may load whole vectors and tiles. */
    CHECKS_ALL,
};

/* A loop makes its arrays at the same few stacks. */
static uint32_t ask_of_stack(struct suballocations *state, enum question question, uint32_t stack) {
    uint64_t key = (uint64_t)question << 32 | stack;
    if (!map_get(&state->answers, key))
        map_put(&state->answers, key,
                1 + (question == WHICH_ALLOCATOR
                         ? (uint32_t)allocator_of_stack(state->locations, stack)
                     : question == IS_USERS_EMPTY_TENSOR
                         ? (uint32_t)is_users_empty_tensor(state->locations, stack)
                         : (uint32_t)is_users_empty_array(state->locations, stack)));
    return map_get(&state->answers, key) - 1;
}

static struct heaps *heaps_of(struct suballocations *state, const struct region *region) {
    return region->allocator == RT_ALLOCATOR_NVTX ? &state->of_nvtx : &state->of_frameworks;
}

static void insert_within(struct ranges *ranges, struct range range, const struct ranges *within) {
    ranges_insert_common(ranges, &(struct ranges){{&range, 1}}, within);
}

static bool is_device_memory(const struct suballocations *state, uint64_t address) {
    const struct region *holder = live_region_at(state->allocations, address);
    return holder && holder->memory == RT_MEMORY_DEVICE;
}

/* Those that overlap the range end without a free. Of the heaps, only those of NVTX are sure to
 * have no other user then. */
static void end_overlapping(struct suballocations *state, struct range range) {
    size_t first = find_live_region(&state->live, range.start);
    size_t last = first;
    for (; last < state->live.list.count && state->live.list.items[last]->address < range.end;
         last++) {
        const struct region *region = state->live.list.items[last];
        ranges_remove(&state->of_frameworks.vacant, padded_range_of(region));
        if (region->allocator == RT_ALLOCATOR_NVTX)
            insert_within(&state->of_nvtx.vacant, range_of_region(region), &state->of_nvtx.all);
    }
    if (last > first)
        live_regions_splice(&state->live, first, last, NULL);
}

static void remove_heaps(struct heaps *heaps, struct range range) {
    ranges_remove(&heaps->all, range);
    ranges_remove(&heaps->vacant, range);
}

static void remove_unfollowed(struct suballocations *state, struct range range) {
    for (size_t i = 0; i < RT_ALLOCATOR_COUNT; i++)
        ranges_remove(&state->unfollowed[i], range);
}

static void forget(struct suballocations *state, struct range range) {
    end_overlapping(state, range);
    remove_heaps(&state->of_frameworks, range);
    remove_heaps(&state->of_nvtx, range);
    ranges_remove(&state->unclaimed, range);
    remove_unfollowed(state, range);
}

void suballocations_take_allocation(struct suballocations *state, const struct process *process,
                                    const struct region *region, bool is_freed) {
    struct range range = range_of_region(region);
    forget(state, range);
    ranges_remove(&state->exported, range);
    enum rt_allocator allocator = is_freed || !process->has_suballocations
                                      ? 0
                                      : ask_of_stack(state, WHICH_ALLOCATOR, region->frame);
    if (!allocator)
        return;
    if (!(state->followed >> allocator & 1))
        ranges_insert(&state->unfollowed[allocator], range);
    else if (allocator == RT_ALLOCATOR_TORCH)
        ranges_insert(&state->unclaimed, range);
    else
        ranges_insert(&state->of_frameworks.all, range);
}

/* PyTorch's allocation is a heap once it holds a tensor. Without caching, it may never do so. */
static void claim_allocations(struct suballocations *state, struct range range) {
    const struct live_regions *all = state->allocations;
    for (size_t i = find_live_region(all, range.start);
         i < all->list.count && all->list.items[i]->address < range.end; i++) {
        struct range whole = range_of_region(all->list.items[i]);
        insert_within(&state->of_frameworks.all, whole, &state->unclaimed);
        insert_within(&state->of_frameworks.vacant, whole, &state->unclaimed);
        if (ranges_overlap(&state->unclaimed, whole))
            ranges_remove(state->unwritten, whole);
        ranges_remove(&state->unclaimed, whole);
        ranges_remove(&state->unfollowed[RT_ALLOCATOR_NVTX], whole);
    }
}

/* Libraries read unwritten parts of their own workspaces, so only the user's array starts so. */
static void begin_array(struct suballocations *state, const struct region *array) {
    struct range range = range_of_region(array);
    struct range padded = padded_range_of(array);
    const struct region *holder = live_region_at(state->allocations, array->address);
    /* A pinned tensor mostly has an allocation of its own, of the next power of two. */
    if (array->allocator == RT_ALLOCATOR_TORCH_PINNED && holder &&
        holder->address == array->address && holder->size / 2 < array->size)
        padded.end = range_of_region(holder).end;
    ranges_remove(state->unwritten, padded);
    if (ask_of_stack(state,
                     array->allocator == RT_ALLOCATOR_CUPY ? IS_USERS_EMPTY_ARRAY
                                                           : IS_USERS_EMPTY_TENSOR,
                     array->frame) &&
        is_device_memory(state, array->address) && !ranges_overlap(&state->exported, range))
        ranges_insert(state->unwritten, range);
    ranges_insert(
        &state->of_frameworks.vacant,
        (struct range){(range.end + WORD_BYTES - 1) / WORD_BYTES * WORD_BYTES, padded.end});
}

static void begin(struct suballocations *state, const struct region *region) {
    struct range padded = padded_range_of(region);
    if (!region->size || padded.end <= padded.start)
        return;
    end_overlapping(state, padded);
    claim_allocations(state, padded);
    ranges_remove(&state->of_frameworks.vacant, padded);
    ranges_remove(&state->of_nvtx.vacant, padded);
    size_t at = find_live_region(&state->live, region->address);
    live_regions_splice(&state->live, at, at, region);
    if (region->allocator != RT_ALLOCATOR_NVTX)
        begin_array(state, region);
}

/* A pool that NVTX describes may hand out what it has cleared, so the bytes lose their values at
 * the free and not at the next allocation. */
static void end(struct suballocations *state, const struct region *event) {
    const struct region *region = live_region_at(&state->live, event->address);
    if (!region || region->address != event->address || region->allocator != event->allocator)
        return;
    struct range padded = padded_range_of(region);
    struct heaps *heaps = heaps_of(state, region);
    end_overlapping(state, padded);
    insert_within(&heaps->vacant, padded, &heaps->all);
    if (region->allocator != RT_ALLOCATOR_NVTX)
        ranges_remove(state->unwritten, padded);
    else if (is_device_memory(state, region->address) && !ranges_overlap(&state->exported, padded))
        insert_within(state->unwritten, padded, &heaps->all);
}

/* A framework may wrap the results of a graph in arrays of which its allocator knows nothing, in
 * memory that the capture has freed. No record tells which heaps are a graph's. */
static void forget_arrays(struct suballocations *state) {
    KEEP_IF(region, state->live.list, (*region)->allocator == RT_ALLOCATOR_NVTX);
    state->of_frameworks.all.list.count = state->of_frameworks.vacant.list.count = 0;
    state->unclaimed.list.count = 0;
}

void suballocations_take_event(struct suballocations *state, const struct region *event) {
    struct range range = range_of_region(event);
    switch (event->action) {
    case RT_SUB_ALLOCATE:
        begin(state, event);
        break;
    case RT_SUB_FREE:
        end(state, event);
        break;
    case RT_SUB_HEAP:
        end_overlapping(state, range);
        remove_unfollowed(state, range);
        ranges_insert(&state->of_nvtx.all, range);
        ranges_insert(&state->of_nvtx.vacant, range);
        break;
    case RT_SUB_HEAP_END:
        end_overlapping(state, range);
        remove_heaps(&state->of_nvtx, range);
        break;
    case RT_SUB_WRITTEN:
        ranges_remove(state->unwritten, range);
        break;
    case RT_SUB_FOLLOWED:
        state->followed |= 1U << event->allocator;
        ranges_insert_common(&state->of_frameworks.all, &state->unfollowed[event->allocator],
                             &state->unfollowed[event->allocator]);
        state->unfollowed[event->allocator].list.count = 0;
        break;
    case RT_SUB_GRAPH:
        forget_arrays(state);
        break;
    default:
        break;
    }
}

static enum strictness strictness_of_kernel(const struct locations *locations,
                                            const struct site_table *table,
                                            const struct launch *launch) {
    if (!table->has_own_sites || origin_at(locations, launch, 0) == ORIGIN_COMPILER)
        return CHECKS_NOTHING;
    FOR_EACH (site, table->sites)
        if (is_users_line(locations, user_frame(locations, site->frame)) &&
            !is_installed_python(locations->frames.items[user_frame(locations, site->frame)].file))
            return CHECKS_ALL;
    return CHECKS_WRITES;
}

static enum strictness strictness_of(struct suballocations *state,
                                     const struct summaries *summaries,
                                     const struct launch *launch) {
    uint64_t key = (uint64_t)WHOSE_KERNEL << 32 | launch->kernel->index;
    if (!map_get(&state->answers, key))
        map_put(&state->answers, key,
                1 + strictness_of_kernel(state->locations,
                                         &summaries->tables[launch->kernel->index], launch));
    enum strictness strictness = map_get(&state->answers, key) - 1;
    return strictness == CHECKS_WRITES && !is_called_by_package(state->locations, launch->frame)
               ? CHECKS_ALL
               : strictness;
}

static bool holds_suballocation(const struct suballocations *state, struct range range) {
    size_t at = find_live_region(&state->live, range.start);
    return at < state->live.list.count && state->live.list.items[at]->address < range.end;
}

static int compare_starts(const void *left, const void *right) {
    return COMPARE(((const struct range *)left)->start, ((const struct range *)right)->start);
}

/* They take the place of the allocations that hold them. */
static void add_crossed(const struct suballocations *state, const struct summary *summary,
                        bool with_arrays, struct ranges *allocations) {
    const struct live_regions *live = &state->live;
    KEEP_IF(range, allocations->list, !holds_suballocation(state, *range));
    size_t next = 0;
    FOR_EACH (crossed, summary->crossed.list) {
        size_t first = find_live_region(live, crossed->start - 1);
        for (next = first > next ? first : next;
             next < live->list.count && live->list.items[next]->address < crossed->end; next++)
            if (with_arrays || live->list.items[next]->allocator == RT_ALLOCATOR_NVTX)
                PUSH(allocations->list) = range_of_region(live->list.items[next]);
    }
    SORT(allocations->list, compare_starts);
}

void suballocations_add_bounds(struct suballocations *state, const struct summaries *summaries,
                               const struct launch *launch, struct memory_state *memory) {
    const struct summary *summary = summary_of(summaries, launch);
    bool has_arrays = state->followed || state->live.list.count;
    enum strictness strictness =
        has_arrays ? strictness_of(state, summaries, launch) : CHECKS_NOTHING;
    for (size_t part = 0; part < FOOTPRINT_PARTS; part++) {
        const struct ranges *accessed = &summary->footprint.parts[part];
        ranges_insert_common(&memory->unallocated, accessed, &state->of_nvtx.vacant);
        if (strictness >= (part == FOOTPRINT_READS ? CHECKS_ALL : CHECKS_WRITES))
            ranges_insert_common(&memory->unallocated, accessed, &state->of_frameworks.vacant);
    }
    if (strictness == CHECKS_ALL || state->of_nvtx.all.list.count)
        add_crossed(state, summary, strictness == CHECKS_ALL, &memory->allocations);
}

/* A library's kernel is checked against PyTorch's and CuPy's arrays for unwritten reads. */
bool uses_unfollowed_heap(struct suballocations *state, const struct summaries *summaries,
                          const struct launch *launch) {
    const struct footprint *footprint = &summary_of(summaries, launch)->footprint;
    for (size_t i = 0; i < RT_ALLOCATOR_COUNT; i++)
        if (footprint_overlaps_any(footprint, &state->unfollowed[i]) &&
            (i == RT_ALLOCATOR_TORCH || i == RT_ALLOCATOR_CUPY ||
             strictness_of(state, summaries, launch) == CHECKS_ALL))
            return true;
    return false;
}

void suballocations_release(struct suballocations *state) {
    RELEASE(state->live.list);
    RELEASE(state->of_frameworks.all.list);
    RELEASE(state->of_frameworks.vacant.list);
    RELEASE(state->of_nvtx.all.list);
    RELEASE(state->of_nvtx.vacant.list);
    RELEASE(state->unclaimed.list);
    RELEASE(state->exported.list);
    for (size_t i = 0; i < RT_ALLOCATOR_COUNT; i++)
        RELEASE(state->unfollowed[i].list);
    map_release(&state->answers);
}
