/* A first look at works that nothing orders, by their footprints alone. */
#ifndef RACETAPE_CHECKS_CONTESTS_H
#define RACETAPE_CHECKS_CONTESTS_H

#include "analyzer/order/timeline.h"

/* Covers all memory on which two such works may race. Marks the kernels that may be waiting for
 * another through memory, and with that the timeline's waiters. */
struct ranges find_contested_memory(struct timeline *timeline);

#endif
