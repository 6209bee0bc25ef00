/* How the threads of a block fall into warps. The results are sets. */
#ifndef RACETAPE_MODEL_WARPS_H
#define RACETAPE_MODEL_WARPS_H

#include "analyzer/model/recording.h"
#include "racetape/tokens.h"

static inline uint32_t all_warps(const struct launch *launch) {
    return UINT32_MAX >> (RT_BLOCK_WARPS - warps_per_block(launch));
}

static inline uint32_t lanes_of_warp(const struct launch *launch, unsigned warp) {
    uint32_t threads = launch->threads - warp * RT_WARP_LANES;
    return threads >= RT_WARP_LANES ? UINT32_MAX : (1U << threads) - 1;
}

#endif
