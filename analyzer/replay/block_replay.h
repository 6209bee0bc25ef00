/* The replay of one block. Its warps run in turn, each up to its next barrier or ticket. What they
 * do goes to the interval detector, or to the builder of a linear trace. */
#ifndef RACETAPE_REPLAY_BLOCK_REPLAY_H
#define RACETAPE_REPLAY_BLOCK_REPLAY_H

#include "analyzer/interval/interval_detector.h"
#include "analyzer/replay/access_checks.h"
#include "analyzer/replay/replay.h"

enum stop {
    STOP_NOT_YET,
    STOP_AT_BARRIER,
    STOP_EXITED,
    STOP_AT_TICKET,
    STOP_FOR_WARPGROUP,
    STOP_LOST,
    STOP_UNMATCHED,
};

/* Sets are of lanes. */
struct warp_replay {
    struct block_replay *replay;
    struct warp_id id;
    uint32_t all, exited;
    uint32_t at_barrier, barrier_argument;
    bool waits_at_barrier;
    uint32_t at_syncwarp, syncwarp_frame;
    uint32_t members[RT_WARP_LANES]; /* What each lane at a __syncwarp waits for. */
    const struct rt_event *held; /* Until its ticket is the lowest, or its warpgroup has come. */
    uint32_t held_site;
};

/* One of a block's sixteen. Sets are of warps. */
struct barrier {
    uint32_t arrived;
    uint32_t passed;                      /* Those that have arrived without waiting. */
    uint32_t needed;                      /* How many; 0 for the whole block. */
    uint32_t frame;                       /* Where the last came to wait. */
    uint32_t last_waiters, last_interval; /* Of its previous completion. */
};

struct arrival {
    uint32_t site, thread;
};

/* Large. Sets are of warps. */
struct block_replay {
    struct replayer *replayer;
    struct trace_builder *builder; /* NULL if the interval detector finds the races. */
    struct checked_block block;
    uint8_t rank;
    bool skips_shared;             /* The hazards of its accesses to shared memory are known. */
    bool needs_clocks;             /* The interval detector has met what it cannot judge. */
    struct ignored_steps needless; /* Those whose accesses need no check. */
    uint32_t all, exited, waiting;
    uint32_t gone;     /* Exited before this barrier interval. */
    uint32_t stopped;  /* They hold an event, or have stopped for good without an exit. */
    uint32_t awaiting; /* Those of them that wait for their warpgroup. */
    struct barrier barriers[BARRIER_IDS];

    /* From here on, the memory serves the next block too. */
    VECTOR(struct arrival) arrivals; /* One for each location of the threads now at barrier 0. */
    struct block_events events;
    struct interval_detector
        detector; /* With a builder, it keeps only the heap and global spans. */
    struct unwritten_reads unwritten;
    struct warp_replay warps[RT_BLOCK_WARPS];
};

enum stop run_warp(struct warp_replay *warp);

/* For a builder. `access` is a contiguous range of the event's bytes. */
void build_access(const struct warp_replay *warp, const struct rt_event *event,
                  const struct access *access);

/* Likewise, for what an RT_EVENT_MBARRIER does to the mbarrier's own bytes. */
void build_mbarrier_access(const struct warp_replay *warp, const struct rt_event *event,
                           uint32_t site);

/* Some lanes have reached a barrier. False if others of the warp wait at a different one. */
bool lanes_reach_barrier(struct warp_replay *warp, const struct rt_event *event, uint32_t site);

/* All lanes of the warp have, or have exited. False if the warp has arrived there already. */
bool warp_reaches_barrier(const struct warp_replay *warp);
void warp_exits(const struct warp_replay *warp);

/* When no warp can run, lets exited ones count for a barrier with a thread count. */
bool break_stall(struct block_replay *replay);

static inline uint32_t frame_of_site(const struct block_replay *replay, uint32_t site) {
    return site == NO_SITE ? 0 : replay->block.facts->table->sites.items[site].frame;
}

#endif
