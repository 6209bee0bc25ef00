#include "format/decode/layout.h"

#include <assert.h>

/* 0 if it is beyond `limit`. */
static uint32_t volume(const uint64_t sides[RT_AXES], uint64_t limit) {
    uint64_t product = 1;
    for (unsigned axis = 0; axis < RT_AXES; axis++)
        if (__builtin_mul_overflow(product, sides[axis], &product) || product > limit)
            return 0;
    return (uint32_t)product;
}

struct launch_layout layout_of(const struct rt_launch *record, const struct code_table *code) {
    struct launch_layout layout = {code, record->id, record->block_step};
    bool tiles_grid = true;
    for (unsigned axis = 0; axis < RT_AXES; axis++) {
        layout.grid[axis] = record->grid[axis];
        layout.cluster[axis] = record->cluster[axis] ? record->cluster[axis] : 1;
        tiles_grid &= layout.grid[axis] % layout.cluster[axis] == 0;
    }
    uint32_t cluster_blocks = tiles_grid ? volume(layout.cluster, MAX_CLUSTER_BLOCKS) : 0;
    layout.cluster_blocks = cluster_blocks ? cluster_blocks : 1;
    layout.blocks = volume(record->grid, UINT32_MAX);
    layout.recorded_blocks = (uint32_t)rt_sampled_blocks(layout.blocks, record->block_step);
    layout.threads = volume(record->block, (uint64_t)RT_BLOCK_WARPS * RT_WARP_LANES);
    layout.warps = (layout.threads + RT_WARP_LANES - 1) / RT_WARP_LANES;
    layout.is_supported = cluster_blocks && layout.blocks && layout.threads &&
                          (layout.recorded_blocks == layout.blocks || cluster_blocks == 1);
    return layout;
}

uint32_t first_block_of_cluster(const struct launch_layout *layout, uint32_t block) {
    if (layout->cluster_blocks == 1)
        return block;
    uint64_t first = block;
    for (uint64_t axis = 0, step = 1; axis < RT_AXES; step *= layout->grid[axis++])
        first -= block / step % layout->grid[axis] % layout->cluster[axis] * step;
    return (uint32_t)first;
}

uint32_t block_of_rank(const struct launch_layout *layout, uint32_t first_block, uint32_t rank) {
    assert(rank < layout->cluster_blocks);
    uint64_t block = first_block;
    for (uint64_t axis = 0, step = 1, rest = rank; rest; step *= layout->grid[axis++]) {
        block += rest % layout->cluster[axis] * step;
        rest /= layout->cluster[axis];
    }
    return (uint32_t)block;
}
