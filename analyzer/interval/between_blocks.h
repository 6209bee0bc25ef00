/* Races in global memory between the blocks of a launch, which only flags could order. The spans
 * that the blocks export are dealt into buckets by address, and the buckets are searched in
 * parallel. */
#ifndef RACETAPE_INTERVAL_BETWEEN_BLOCKS_H
#define RACETAPE_INTERVAL_BETWEEN_BLOCKS_H

#include "analyzer/accesses/spans.h"
#include "analyzer/summary/facts.h"

/* Of one launch. Ready when given its first three. */
struct grid_search {
    const struct launch_facts *facts;
    struct findings *findings;
    struct ranges *suspects;
    struct buckets *buckets; /* NULL while it has no spans. */
};

struct export {
    struct grid_search *grid;
    struct spans spans;
};

/* Those of a batch of blocks. Empty when zeroed. */
struct exports {
    VECTOR(struct export) list;
};

/* Takes the spans. */
void add_exports(struct exports *exports, struct grid_search *grid, struct spans *spans);

/* Moves them into the buckets of their launches. */
void deal_exports(struct exports *exports, unsigned threads);

/* Adds the findings or suspects, and frees the buckets that each must have. */
void find_races_between_blocks(const struct locations *locations, unsigned threads,
                               struct grid_search **grids, size_t count);

#endif
