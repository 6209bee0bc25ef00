#include "analyzer/clocks/thread_clocks.h"

struct thread_clocks thread_clocks_create(struct launch_clocks *launch,
                                          const struct launch_facts *facts, uint32_t unit) {
    uint32_t blocks = blocks_per_unit(facts);
    struct thread_clocks threads = {launch, launch->pool, unit * blocks, blocks,
                                    facts->launch->layout->warps};
    size_t warps = (size_t)blocks * threads.warps_per_block;
    threads.warps = uninitialised(warps, sizeof *threads.warps);
    for (size_t warp = 0; warp < warps; warp++)
        memset(&threads.warps[warp], 0, offsetof(struct warp_clocks, fences));
    return threads;
}

void thread_clocks_release(struct thread_clocks *threads) {
    for (size_t i = 0; i < (size_t)threads->blocks * threads->warps_per_block; i++) {
        struct warp_clocks *warp = &threads->warps[i];
        merge_into_each(threads->pool, warp->lanes, UINT32_MAX, clock_set, 0);
        for (unsigned level = 0; level < LEVEL_COUNT; level++) {
            uint32_t lanes = warp->fenced_lanes[level];
            merge_into_each(threads->pool, warp->fences[level].released, lanes, clock_set, 0);
            merge_into_each(threads->pool, warp->fences[level].observed, lanes, clock_set, 0);
        }
    }
    sync_objects_release(threads);
    for (unsigned level = 0; level < LEVEL_DEVICE; level++)
        flag_table_release(&threads->flags[level], threads->pool);
    discard(threads->warps);
}

struct fence_clocks *fences_of(struct warp_clocks *warp, unsigned level, uint32_t lanes) {
    if (!warp->fenced_lanes[level])
        warp->fences[level] = (struct fence_clocks){0};
    warp->fenced_lanes[level] |= lanes;
    return &warp->fences[level];
}

struct clock_part entries_of(const struct thread_clocks *threads, struct warp_id id,
                             enum logical_thread by, uint32_t lanes) {
    uint64_t slot = (uint64_t)threads->first_slot + id.rank;
    uint64_t in_slot = (uint64_t)by * ENTRIES_PER_KIND + (uint64_t)id.warp * RT_WARP_LANES;
    return (struct clock_part){slot * ENTRIES_PER_SLOT + in_slot, 0, lanes};
}

struct clock_part entry_of_mbarrier(const struct thread_clocks *threads, uint32_t mbarrier) {
    assert(mbarrier < ENTRIES_PER_KIND);
    return one_entry(entries_of(threads, (struct warp_id){0}, BY_MBARRIER, 0).index + mbarrier);
}

void join_lanes(const struct thread_clocks *threads, struct warp_id id, uint32_t lanes,
                vclock *clock) {
    join_each(threads->pool, clock, clocks_of(threads, id)->lanes, lanes);
}

/* Mostly one thread hands its block's result on. Then all of the block's entries are one number. */
static void raise_lanes(const struct thread_clocks *threads, struct warp_id id, uint32_t lanes,
                        uint32_t time, vclock *clock) {
    struct clock_part part = entries_of(threads, id, BY_THREAD, lanes);
    struct lane_set accessors = threads->accessors;
    if (accessors.lanes && is_same_warp(accessors.id, id) && !(accessors.lanes & ~lanes))
        part = (struct clock_part){part.index, 2,
                                   1U << part.index / ENTRIES_PER_KIND % CLOCK_BRANCHES};
    clock_raise(threads->pool, clock, part, within_horizon(threads, id, BY_THREAD, time));
}

void release_to(const struct thread_clocks *threads, const struct op *op, vclock *clock) {
    join_lanes(threads, op->issuer, op->lanes, clock);
    raise_lanes(threads, op->issuer, op->lanes, op->time, clock);
}

void join_fenced(const struct thread_clocks *threads, struct warp_id id, uint32_t lanes,
                 unsigned level, vclock *clock) {
    const struct warp_clocks *warp = clocks_of(threads, id);
    const struct fence_clocks *fences = &warp->fences[level];
    lanes &= warp->fenced_lanes[level];
    join_each(threads->pool, clock, fences->released, lanes);
    FOR_EACH_GROUP (group, fences->released_at, lanes)
        raise_lanes(threads, id, group, fences->released_at[__builtin_ctz(group)], clock);
}

void acquire(const struct thread_clocks *threads, const struct op *op, vclock clock) {
    if (clock)
        merge_into_each(threads->pool, clocks_of(threads, op->issuer)->lanes, op->lanes, clock_join,
                        clock);
}

void observe(const struct thread_clocks *threads, const struct op *op, unsigned level,
             vclock clock) {
    threads->launch->has_deferred_acquires |= clock != 0;
    if (clock)
        merge_into_each(threads->pool,
                        fences_of(clocks_of(threads, op->issuer), level, op->lanes)->observed,
                        op->lanes, clock_join, clock);
}

void acquire_entries(const struct thread_clocks *threads, const struct op *op,
                     struct clock_part part, uint32_t time) {
    assert(op->lanes);
    vclock *clocks = clocks_of(threads, op->issuer)->lanes;
    if (!(op->lanes & (op->lanes - 1))) {
        clock_raise(threads->pool, &clocks[__builtin_ctz(op->lanes)], part, time);
        return;
    }
    vclock entries = 0;
    clock_raise(threads->pool, &entries, part, time);
    acquire(threads, op, entries);
    clock_set(threads->pool, &entries, 0);
}
