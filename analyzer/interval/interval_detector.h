/* The fast detector, for launches that synchronise by barriers, __syncwarp and flags.
 *
 * A barrier of the whole block puts all before it before all after it. So only accesses of the same
 * barrier interval can race, and no shadow memory is needed: the detector collects an interval's
 * accesses, still folded, and searches them for conflicts between warps when it ends. Likewise it
 * searches for conflicts between lanes at the end of a warp interval, which lies between two points
 * where the whole warp synchronises. Blocks are unordered: see between_blocks.h.
 *
 * A named barrier, or a __syncwarp of some lanes, ends no interval. Its happens-before is kept in
 * small vector clocks, with an entry for each warp or lane. Time is the index of an access in the
 * interval, and an entry is the time before which that warp's or lane's accesses happen before.
 * Flags are ignored, so in a launch that has them a race is only a candidate.
 *
 * Invariants: one warp adds at a time, and ends its warp interval before another begins. An epoch,
 * the accesses between two of a warp's other events, lies within a warp interval. A clock never
 * changes once it is made, and clock 0 is all zeroes. */
#ifndef RACETAPE_INTERVAL_INTERVAL_DETECTOR_H
#define RACETAPE_INTERVAL_INTERVAL_DETECTOR_H

#include "analyzer/accesses/async_groups.h"
#include "analyzer/accesses/races.h"
#include "analyzer/interval/heap.h"
#include "analyzer/interval/prefilter.h"

/* A vector clock, or a table with the number of each lane's or warp's clock. */
struct small_clock {
    uint32_t of[RT_WARP_LANES];
};

/* The cp.async of one warp that have not completed. */
struct pending_copies {
    VECTOR(struct pending_copy) list;
    struct async_groups groups;
    uint32_t epoch;
};

/* A worker keeps one for all its blocks. Ready when zeroed. */
struct interval_detector {
    struct checked_block block;
    uint32_t interval; /* Its number in the block. */
    struct accesses accesses;
    size_t warp_start, epoch_start; /* Of the running warp's interval and epoch. */
    VECTOR(size_t) last_of_site;    /* 1 + an index into the accesses; may be stale. */
    VECTOR(struct small_clock) clocks;
    struct small_clock warp_clocks; /* A table. */
    uint32_t lane_clocks;           /* The running warp's table, as an index into `clocks`. */
    struct pending_copies copies[RT_BLOCK_WARPS];
    struct heap heap;
    struct spans global_spans;

    /* Scratch space of the searches. */
    struct prefilter prefilter;
    struct overlap_search search;
    struct spans extents, spans;
    VECTOR(uint32_t) component;
    VECTOR(size_t) hull_of_site; /* An index into `spans`; may be stale. */
};

void interval_begin_block(struct interval_detector *detector, struct checked_block block);
void interval_end_block(struct interval_detector *detector);
void interval_detector_release(struct interval_detector *detector);

void interval_add_access(struct interval_detector *detector, const struct access *access);

/* Leaves the other accesses folded as they would be with this one. */
static inline void interval_skip_access(struct interval_detector *detector, uint32_t site) {
    detector->last_of_site.items[site] = 0;
}

/* Keeps what of the access may race with other blocks. */
void add_global_spans(struct interval_detector *detector, const struct access *access);

/* Before each of the running warp's events that is no access. */
void end_epoch(struct interval_detector *detector);

/* When the running warp stops or synchronises as a whole, and when the whole block does. */
void end_warp_interval(struct interval_detector *detector);
void end_barrier_interval(struct interval_detector *detector);

/* When only some of the lanes or warps synchronise. */
void sync_some_lanes(struct interval_detector *detector, uint32_t lanes);
void sync_some_warps(struct interval_detector *detector, uint32_t warps);

/* For each copy of a warp and each access while one is pending, before it is added; and for each
 * other event. */
void copies_take_access(struct interval_detector *detector, const struct access *access);
void copies_take_event(struct interval_detector *detector, unsigned warp,
                       const struct rt_event *event);

/* Once the warp has passed a barrier, or others have while it has exited. */
void copies_resume(struct interval_detector *detector, unsigned warp);

/* Among the accesses from `first` on: between lanes for REACH_WARP, else between warps. */
void find_races_within_block(struct interval_detector *detector, size_t first, enum reach reach);

#endif
