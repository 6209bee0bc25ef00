#include "analyzer/clocks/thread_clocks.h"

struct thread_clocks thread_clocks_create(struct launch_clocks *launch,
                                          const struct launch_facts *facts, uint32_t unit) {
    uint32_t blocks = blocks_per_unit(facts);
    struct thread_clocks threads = {launch, launch->pool, unit * blocks, blocks,
                                    facts->launch->layout.warps};
    size_t warps = (size_t)blocks * threads.warps_per_block;
    threads.warps = uninitialised(warps, sizeof *threads.warps);
    for (size_t warp = 0; warp < warps; warp++)
        memset(&threads.warps[warp], 0, offsetof(struct warp_clocks, fences));
    return threads;
}

void thread_clocks_release(struct thread_clocks *threads) {
    for (size_t i = 0; i < (size_t)threads->blocks * threads->warps_per_block; i++) {
        struct warp_clocks *warp = &threads->warps[i];
        for (unsigned lane = 0; lane < RT_WARP_LANES; lane++)
            clock_set(threads->pool, &warp->lanes[lane], 0);
        FOR_EACH_BIT (lane, warp->fenced_lanes) {
            for (unsigned level = 0; level < LEVEL_COUNT; level++) {
                clock_set(threads->pool, &warp->fences[lane].released[level], 0);
                clock_set(threads->pool, &warp->fences[lane].observed[level], 0);
            }
        }
    }
    sync_objects_release(threads);
    flag_table_release(&threads->flags, threads->pool);
    discard(threads->warps);
}

struct fence_clocks *fences_of(struct warp_clocks *warp, unsigned lane) {
    if (!(warp->fenced_lanes >> lane & 1))
        warp->fences[lane] = (struct fence_clocks){0};
    warp->fenced_lanes |= 1U << lane;
    return &warp->fences[lane];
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
    const vclock *clocks = clocks_of(threads, id)->lanes;
    vclock previous = 0;
    FOR_EACH_BIT (lane, lanes) {
        if (clocks[lane] != previous)
            clock_join(threads->pool, clock, clocks[lane]);
        previous = clocks[lane];
    }
}

void release_to(const struct thread_clocks *threads, const struct op *op, vclock *clock) {
    join_lanes(threads, op->issuer, op->lanes, clock);
    clock_raise(threads->pool, clock, entries_of(threads, op->issuer, BY_THREAD, op->lanes),
                op->time);
}

/* Lanes that fenced at the same time are raised together. */
void join_fenced(const struct thread_clocks *threads, struct warp_id id, uint32_t lanes,
                 unsigned level, vclock *clock) {
    const struct warp_clocks *warp = clocks_of(threads, id);
    vclock previous = 0;
    for (uint32_t rest = lanes & warp->fenced_lanes, alike = 0; rest; rest &= ~alike) {
        uint32_t time = warp->fences[__builtin_ctz(rest)].released_at[level];
        alike = 0;
        FOR_EACH_BIT (lane, rest)
            alike |= (uint32_t)(warp->fences[lane].released_at[level] == time) << lane;
        FOR_EACH_BIT (lane, alike) {
            if (warp->fences[lane].released[level] != previous)
                clock_join(threads->pool, clock, warp->fences[lane].released[level]);
            previous = warp->fences[lane].released[level];
        }
        if (time)
            clock_raise(threads->pool, clock, entries_of(threads, id, BY_THREAD, alike), time);
    }
}

void acquire(const struct thread_clocks *threads, const struct op *op, vclock clock) {
    vclock *clocks = clocks_of(threads, op->issuer)->lanes;
    FOR_EACH_BIT (lane, op->lanes)
        clock_join(threads->pool, &clocks[lane], clock);
}

void acquire_entries(const struct thread_clocks *threads, const struct op *op,
                     struct clock_part part, uint32_t time) {
    vclock entries = 0;
    clock_raise(threads->pool, &entries, part, time);
    acquire(threads, op, entries);
    clock_set(threads->pool, &entries, 0);
}
