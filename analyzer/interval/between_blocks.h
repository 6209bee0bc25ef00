/* Races in global memory between the blocks of a launch, which only flags could order. The blocks'
 * spans are distributed into buckets by address, and the buckets are searched in parallel. */
#ifndef RACETAPE_INTERVAL_BETWEEN_BLOCKS_H
#define RACETAPE_INTERVAL_BETWEEN_BLOCKS_H

#include "analyzer/accesses/races.h"

/* Of one launch. Ready when given its first two. */
struct grid_search {
    const struct launch_facts *facts;
    struct check_result *result;
    struct bucket *buckets; /* NULL while it has no spans. */
};

/* What awaits the next run. Ready when given its first two. */
struct grid_searches {
    const struct locations *locations;
    unsigned threads;
    VECTOR(struct spans) blocks;
    VECTOR(struct span_slice) slices;
    VECTOR(struct grid_search *) complete; /* The caller adds those that have all their blocks. */
    struct overlap_search *workers;
};

/* Takes the spans. */
void add_block_spans(struct grid_searches *searches, struct grid_search *grid, struct spans *spans);

/* Adds the races of the complete launches to their results. Leaves the lists empty. */
void find_races_between_blocks(struct grid_searches *searches);

#endif
