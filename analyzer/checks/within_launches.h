/* The second pass, which checks the blocks of each launch. */
#ifndef RACETAPE_CHECKS_WITHIN_LAUNCHES_H
#define RACETAPE_CHECKS_WITHIN_LAUNCHES_H

#include "analyzer/reader/blocks.h"

/* Must come after the twins are found. */
void check_blocks(struct replay *replay, struct process *process);

#endif
