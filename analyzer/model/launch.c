#include "analyzer/model/launch.h"

#include <assert.h>

/* 0 if it is beyond `limit`. */
static uint32_t volume(const uint64_t sides[3], uint64_t limit) {
    uint64_t product = 1;
    for (size_t i = 0; i < 3; i++)
        if (__builtin_mul_overflow(product, sides[i], &product) || product > limit)
            return 0;
    return (uint32_t)product;
}

static bool measure_clusters(struct launch *launch) {
    uint64_t *sides = launch->record.cluster;
    uint64_t blocks = 1;
    bool fits = true;
    for (size_t axis = 0; axis < 3; axis++) {
        sides[axis] = sides[axis] ? sides[axis] : 1;
        fits &= sides[axis] <= MAX_CLUSTER_BLOCKS && launch->record.grid[axis] % sides[axis] == 0;
        blocks *= sides[axis];
    }
    fits &= blocks <= MAX_CLUSTER_BLOCKS;
    launch->cluster_blocks = fits ? (uint32_t)blocks : 1;
    return fits;
}

bool measure_launch(struct launch *launch) {
    launch->blocks = volume(launch->record.grid, UINT32_MAX);
    launch->threads = volume(launch->record.block, (uint64_t)RT_BLOCK_WARPS * RT_WARP_LANES);
    launch->recorded_blocks =
        (uint32_t)rt_sampled_blocks(launch->blocks, launch->record.block_step);
    return measure_clusters(launch) && launch->blocks && launch->threads &&
           (launch->recorded_blocks == launch->blocks || launch->cluster_blocks == 1);
}

uint32_t first_block_of_cluster(const struct launch *launch, uint32_t block) {
    uint64_t first = block;
    for (uint64_t axis = 0, step = 1; axis < 3; step *= launch->record.grid[axis++])
        first -= block / step % launch->record.grid[axis] % launch->record.cluster[axis] * step;
    return (uint32_t)first;
}

uint32_t block_of_rank(const struct launch *launch, uint32_t first_block, uint32_t rank) {
    assert(rank < launch->cluster_blocks);
    uint64_t block = first_block;
    for (uint64_t axis = 0, step = 1, rest = rank; rest; step *= launch->record.grid[axis++]) {
        block += rest % launch->record.cluster[axis] * step;
        rest /= launch->record.cluster[axis];
    }
    return (uint32_t)block;
}
