/* How a launch's threads fall into warps, and its blocks into clusters. A block outside any cluster
 * is a cluster of one. Blocks are numbered x + grid x * (y + grid y * z). */
#ifndef RACETAPE_DECODE_LAYOUT_H
#define RACETAPE_DECODE_LAYOUT_H

#include "format/decode/steps.h"

enum {
    MAX_CLUSTER_BLOCKS = 16,
};

struct launch_layout {
    const struct code_table *code;
    uint64_t id, block_step;
    uint64_t grid[RT_AXES], cluster[RT_AXES]; /* No side of a cluster is 0. */
    uint32_t blocks, cluster_blocks;
    uint32_t recorded_blocks; /* Fewer than `blocks` if they are sampled. */
    uint32_t threads, warps;  /* Of a block. */
    bool is_supported; /* It is neither empty nor beyond the format's limits, and can be decoded. */
};

struct launch_layout layout_of(const struct rt_launch *record, const struct code_table *code);

uint32_t first_block_of_cluster(const struct launch_layout *layout, uint32_t block);
uint32_t block_of_rank(const struct launch_layout *layout, uint32_t first_block, uint32_t rank);

/* As a mask. Only a block's last warp can lack some. */
static inline uint32_t lanes_of_warp(const struct launch_layout *layout, unsigned warp) {
    uint32_t threads = layout->threads - warp * RT_WARP_LANES;
    return threads >= RT_WARP_LANES ? UINT32_MAX : (1U << threads) - 1;
}

#endif
