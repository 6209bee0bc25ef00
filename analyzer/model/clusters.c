#include "analyzer/model/clusters.h"

bool measure_clusters(struct launch *launch) {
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

uint32_t first_block_of_cluster(const struct launch *launch, uint32_t block) {
    uint64_t first = block;
    for (uint64_t axis = 0, step = 1; axis < 3; step *= launch->record.grid[axis++])
        first -= block / step % launch->record.grid[axis] % launch->record.cluster[axis] * step;
    return (uint32_t)first;
}

uint32_t block_of_rank(const struct launch *launch, uint32_t first_block, uint32_t rank) {
    uint64_t block = first_block;
    for (uint64_t axis = 0, step = 1, rest = rank; rest; step *= launch->record.grid[axis++]) {
        block += rest % launch->record.cluster[axis] * step;
        rest /= launch->record.cluster[axis];
    }
    return (uint32_t)block;
}
