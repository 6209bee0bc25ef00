/* Look-alikes are blocks of one kernel that synchronise and use shared memory in the same way. If
 * one has no finding, the shared memory of the others needs no look. */
#ifndef RACETAPE_CHECKS_LOOK_ALIKES_H
#define RACETAPE_CHECKS_LOOK_ALIKES_H

#include "analyzer/reader/blocks.h"

/* For the survey, once for each block. */
void note_looks(struct launch *launch, uint32_t block, struct digest inner_events);

/* Once all blocks are noted. Launches with the same events then keep their looks only once. */
void share_looks(struct digest_table *firsts, struct launch *launch);

/* False if they are not known. */
bool find_looks(const struct block *block, struct digest *looks);

#endif
