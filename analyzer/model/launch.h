/* A launch as its record describes it, and how its threads fall into warps and its blocks into
 * clusters. A block outside any cluster is a cluster of one. */
#ifndef RACETAPE_MODEL_LAUNCH_H
#define RACETAPE_MODEL_LAUNCH_H

#include "analyzer/base/digest.h"
#include "analyzer/model/kernel.h"
#include "racetape/tokens.h"

enum {
    MAX_CLUSTER_BLOCKS = 16,
};

struct launch {
    struct rt_launch record;
    const struct process *process;
    const struct kernel *kernel;
    uint32_t index;   /* In its process. */
    uint32_t ordinal; /* From 1, through all processes, with those that were left out. */
    uint32_t blocks, threads, cluster_blocks;
    uint32_t recorded_blocks; /* Fewer than its blocks in a sample. */
    uint32_t frame;
    uint32_t static_gaps; /* Those that the records show, without a look at its events. */
    size_t memory_events; /* How many of the process's came before it. */
    bool seems_failed;    /* Its call failed, or it was dropped. It ran if it has events. */
    /* Of the records up to its own and of the chunks that may hold its packets. */
    struct digest trace_digest;
};

/* Sets the launch's sizes from its record. False if racetape does not support them. */
bool measure_launch(struct launch *launch);

static inline uint32_t warps_per_block(const struct launch *launch) {
    return (launch->threads + RT_WARP_LANES - 1) / RT_WARP_LANES;
}

/* These two return bit sets. */
static inline uint32_t all_warps(const struct launch *launch) {
    return UINT32_MAX >> (RT_BLOCK_WARPS - warps_per_block(launch));
}

static inline uint32_t lanes_of_warp(const struct launch *launch, unsigned warp) {
    uint32_t threads = launch->threads - warp * RT_WARP_LANES;
    return threads >= RT_WARP_LANES ? UINT32_MAX : (1U << threads) - 1;
}

uint32_t first_block_of_cluster(const struct launch *launch, uint32_t block);
uint32_t block_of_rank(const struct launch *launch, uint32_t first_block, uint32_t rank);

static inline bool share_cluster(const struct launch *launch, uint32_t a, uint32_t b) {
    return first_block_of_cluster(launch, a) == first_block_of_cluster(launch, b);
}

static inline bool is_space_recorded(const struct launch *launch, enum rt_space space) {
    return space == RT_SPACE_NONE || !launch->record.only_space ||
           launch->record.only_space == space;
}

#endif
