/* The pass for launches with suspects. It writes all their blocks into one script, with only the
 * accesses to those bytes, and plays that to see which races remain once flags count. */
#ifndef RACETAPE_CHECKS_SUSPECTS_H
#define RACETAPE_CHECKS_SUSPECTS_H

#include "analyzer/order/timeline.h"
#include "analyzer/reader/blocks.h"

void try_suspects(struct replay *replay, struct process *process, const struct timeline *timeline);

#endif
