/* How the blocks of a launch fall into clusters. A block outside any is a cluster of one. */
#ifndef RACETAPE_MODEL_CLUSTERS_H
#define RACETAPE_MODEL_CLUSTERS_H

#include "analyzer/model/recording.h"

/* Sets the launch's cluster from its record. False if that does not fit its grid. */
bool measure_clusters(struct launch *launch);

uint32_t first_block_of_cluster(const struct launch *launch, uint32_t block);
uint32_t block_of_rank(const struct launch *launch, uint32_t first_block, uint32_t rank);

/* The first of the blocks that are replayed with this one. */
static inline uint32_t first_block_of_scene(const struct launch *launch, uint32_t block) {
    return blocks_per_scene(launch) > 1 ? first_block_of_cluster(launch, block) : block;
}

static inline bool share_cluster(const struct launch *launch, uint32_t a, uint32_t b) {
    return first_block_of_cluster(launch, a) == first_block_of_cluster(launch, b);
}

#endif
