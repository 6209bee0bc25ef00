/* Follows which global memory is allocated, and which of it nothing has written. */
#ifndef RACETAPE_CHECKS_MEMORY_STATES_H
#define RACETAPE_CHECKS_MEMORY_STATES_H

#include "analyzer/order/timeline.h"

/* Gives each launch its `unwritten` and `unallocated`. Both leave out whatever is in doubt. */
void find_memory_states(const struct process *process, const struct timeline *timeline,
                        const struct ranges *contested);

#endif
