/* Follows along the timeline which global memory is allocated, and which of it nothing has written.
 */
#ifndef RACETAPE_CHECKS_MEMORY_STATES_H
#define RACETAPE_CHECKS_MEMORY_STATES_H

#include "analyzer/checks/concurrency.h"
#include "analyzer/summary/facts.h"

/* For each launch, by its index. The caller discards the array. */
struct memory_state *find_memory_states(const struct summaries *summaries,
                                        const struct concurrency *concurrency);

#endif
