/* Races between launches, copies and other works that nothing orders. */
#ifndef RACETAPE_CHECKS_BETWEEN_LAUNCHES_H
#define RACETAPE_CHECKS_BETWEEN_LAUNCHES_H

#include "analyzer/order/timeline.h"
#include "analyzer/reader/blocks.h"

/* Where the trace leaves the order in doubt, it marks a launch as unchecked instead. */
void find_races_between_launches(struct replay *replay, struct process *process,
                                 const struct timeline *timeline, const struct ranges *contested);

#endif
