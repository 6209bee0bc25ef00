/* Runs the warps of a block in turn, each up to its next barrier or ticket. What they do goes into
 * the block's phase, or, if there is a scribe, into its script. */
#ifndef RACETAPE_REPLAY_BLOCK_REPLAY_H
#define RACETAPE_REPLAY_BLOCK_REPLAY_H

#include "analyzer/clocks/scribe.h"
#include "analyzer/clocks/turns.h"
#include "analyzer/interval/async_copies.h"
#include "analyzer/replay/barriers.h"
#include "analyzer/replay/unwritten_reads.h"

/* Sets are of lanes. */
struct warp_replay {
    struct block_replay *replay;
    struct place place;
    uint32_t all, exited;
    uint32_t at_barrier, barrier_argument;
    bool waits_at_barrier;
    uint32_t at_syncwarp, syncwarp_frame;
    uint32_t members[RT_WARP_LANES]; /* What each lane at a __syncwarp waits for. */
    const struct rt_event *held; /* Until its ticket is the lowest, or its warpgroup has come. */
    struct async_copies copies;
};

/* What the blocks of a cluster share when they are written into a script. */
struct ensemble {
    struct scribe scribe;
    struct turns turns; /* A taker is RT_BLOCK_WARPS times the rank, plus the warp. */
    struct block_replay *members[MAX_CLUSTER_BLOCKS];
};

/* Large; a worker keeps one for all its blocks. Ready when zeroed and its phase is. */
struct block_replay {
    struct block block;
    struct ensemble *ensemble; /* NULL if the phase finds the races. */
    bool skips_shared;         /* Its accesses to shared memory are known to be sound. */
    struct block_events events;
    struct phase phase;
    struct barriers barriers;
    struct unwritten_reads unwritten;
    uint32_t stopped;  /* The warps that hold an event, or have stopped for good without an exit. */
    uint32_t awaiting; /* Those of them that wait for their warpgroup. */
    struct warp_replay warps[RT_BLOCK_WARPS];
};

void block_replay_begin(struct block_replay *replay, const struct launch_facts *facts,
                        const struct block *block, struct ensemble *ensemble, uint8_t rank,
                        struct block_result *result);

/* Until no warp can go on. */
void block_replay_run(struct block_replay *replay);

/* Lets a warp take the event that it holds, and runs the block again. */
void block_replay_resume(struct block_replay *replay, unsigned warp);

/* When nothing else can run. True if the block has then gone on. */
bool block_replay_break_stall(struct block_replay *replay);

void block_replay_end(struct block_replay *replay);
void block_replay_release(struct block_replay *replay);

#endif
