#include "analyzer/interval/interval_detector.h"

static void begin_interval(struct interval_detector *detector) {
    detector->accesses.list.count = detector->warp_start = detector->epoch_start = 0;
    detector->clocks.count = detector->lane_clocks = 0;
    PUSH(detector->clocks) = detector->warp_clocks = (struct small_clock){0};
}

void interval_begin_block(struct interval_detector *detector, struct checked_block block) {
    detector->block = block;
    detector->interval = 0;
    detector->global_spans.list.count = detector->global_spans.compacted = 0;
    while (detector->last_of_site.count < block.facts->table->sites.count)
        PUSH(detector->last_of_site) = PUSH(detector->hull_of_site) = 0;
    for (size_t warp = 0; warp < block.facts->launch->layout->warps; warp++)
        detector->copies[warp].list.count = detector->copies[warp].groups.pending[BY_COPIES].count =
            0;
    heap_reset(&detector->heap);
    begin_interval(detector);
}

/* Joins again what the recorder had to split, at the end of a page or for lack of entries. */
static bool extend_last(struct interval_detector *detector, size_t place,
                        const struct access *run) {
    if (place <= detector->epoch_start || place > detector->accesses.list.count)
        return false;
    struct access *last = &detector->accesses.list.items[place - 1];
    assert(last->warp == run->warp);
    return last->usage == run->usage && last->width == run->width &&
           last->shape.lanes == run->shape.lanes && last->shape.offsets == run->shape.offsets &&
           last->shape.lane_stride == run->shape.lane_stride && extend_access(last, run);
}

static inline struct access with_clocks(const struct interval_detector *detector,
                                        const struct access *access) {
    return (struct access){
        access->address, access->shape,         access->stride,
        access->count,   access->width,         access->usage,
        access->warp,    detector->lane_clocks, detector->warp_clocks.of[access->warp]};
}

/* Only through a flag can a block get another's allocation without a race. */
static void add_heap_access(struct interval_detector *detector, struct access access) {
    const struct launch_facts *facts = detector->block.facts;
    if (!heap_add_access(&detector->heap, facts->summary, &detector->accesses, &access,
                         detector->interval) &&
        facts->summary->sync >= SYNC_FLAGS && facts->launch->layout->blocks > 1)
        detector->block.result->gaps |= GAP_ORDERED_HEAP;
}

void interval_add_access(struct interval_detector *detector, const struct access *access) {
    if (!may_race(detector->block.facts, access))
        return;
    size_t *last = &detector->last_of_site.items[usage_site_index(access->usage)];
    if (is_in_reused_heap(detector->block.facts->summary, access)) {
        add_heap_access(detector, with_clocks(detector, access));
    } else if (!extend_last(detector, *last, access)) {
        PUSH(detector->accesses.list) = with_clocks(detector, access);
        *last = detector->accesses.list.count;
    }
}

void end_epoch(struct interval_detector *detector) {
    assert(detector->warp_start <= detector->epoch_start);
    if (detector->epoch_start < detector->accesses.list.count)
        merge_unrolled(&detector->accesses, detector->epoch_start, detector->block.facts->table);
    detector->epoch_start = detector->accesses.list.count;
}

/* Gives the members in `table` one new clock: the join of theirs, with all that they have done. */
static void join_clocks(struct interval_detector *detector, struct small_clock *table,
                        uint32_t members) {
    struct small_clock joined = {0};
    uint32_t previous = 0;
    FOR_EACH_BIT (member, members) {
        assert(table->of[member] < detector->clocks.count);
        const uint32_t *entries = detector->clocks.items[table->of[member]].of;
        for (uint32_t i = 0; table->of[member] != previous && i < RT_WARP_LANES; i++)
            joined.of[i] = entries[i] > joined.of[i] ? entries[i] : joined.of[i];
        previous = table->of[member];
        joined.of[member] = (uint32_t)detector->accesses.list.count;
        table->of[member] = (uint32_t)detector->clocks.count;
    }
    PUSH(detector->clocks) = joined;
}

void sync_some_lanes(struct interval_detector *detector, uint32_t lanes) {
    if (detector->accesses.list.count == detector->warp_start)
        return;
    struct small_clock table = detector->clocks.items[detector->lane_clocks];
    join_clocks(detector, &table, lanes);
    detector->lane_clocks = (uint32_t)detector->clocks.count;
    PUSH(detector->clocks) = table;
}

void sync_some_warps(struct interval_detector *detector, uint32_t warps) {
    join_clocks(detector, &detector->warp_clocks, warps);
}

void end_warp_interval(struct interval_detector *detector) {
    end_epoch(detector);
    if (detector->warp_start < detector->accesses.list.count)
        find_races_within_block(detector, detector->warp_start, REACH_WARP);
    detector->warp_start = detector->accesses.list.count;
    detector->lane_clocks = 0;
}

void add_global_spans(struct interval_detector *detector, const struct access *access) {
    const struct launch_facts *facts = detector->block.facts;
    if (facts->launch->layout->blocks == 1 || !access->count || access->address >= HEAP_BASE)
        return;
    add_joint_spans(&detector->global_spans, access, 0, detector->block.index);
    compact_grown_spans(&detector->search, &detector->global_spans, facts->table);
}

void end_barrier_interval(struct interval_detector *detector) {
    assert(detector->warp_start == detector->accesses.list.count);
    find_races_within_block(detector, 0, REACH_BLOCK);
    FOR_EACH (access, detector->accesses.list)
        add_global_spans(detector, access);
    detector->interval++;
    begin_interval(detector);
}

void interval_end_block(struct interval_detector *detector) {
    end_barrier_interval(detector);
    compact_spans(&detector->search, &detector->global_spans, detector->block.facts->table);
    APPEND(detector->block.result->global_spans.list, detector->global_spans.list);
}

void interval_detector_release(struct interval_detector *detector) {
    RELEASE(detector->accesses.list);
    RELEASE(detector->accesses.runs);
    RELEASE(detector->last_of_site);
    RELEASE(detector->hull_of_site);
    RELEASE(detector->clocks);
    for (size_t warp = 0; warp < RT_BLOCK_WARPS; warp++) {
        RELEASE(detector->copies[warp].list);
        async_groups_release(&detector->copies[warp].groups);
    }
    RELEASE(detector->heap.live);
    RELEASE(detector->heap.all);
    RELEASE(detector->heap.unique);
    RELEASE(detector->global_spans.list);
    RELEASE(detector->prefilter.cells);
    overlap_search_release(&detector->search);
    RELEASE(detector->extents.list);
    RELEASE(detector->spans.list);
    RELEASE(detector->component);
}
