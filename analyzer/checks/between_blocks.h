/* Races in global memory between the blocks of a launch, which only flags could order. The spans
 * that the blocks export are dealt into shards by address, and the shards are searched in parallel.
 */
#ifndef RACETAPE_CHECKS_BETWEEN_BLOCKS_H
#define RACETAPE_CHECKS_BETWEEN_BLOCKS_H

#include "analyzer/checks/spans.h"
#include "analyzer/replay/blocks.h"

void add_exports(struct launch *launch, const struct spans *exports);

/* Adds the findings to the launches' kernels, or their suspects, and frees the shards. */
void find_races_between_blocks(const struct replay *replay, struct launch **launches, size_t count);

#endif
