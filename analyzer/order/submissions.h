/* Follows a process's calls, and puts the work that they gave the GPU on a timeline. */
#ifndef RACETAPE_ORDER_SUBMISSIONS_H
#define RACETAPE_ORDER_SUBMISSIONS_H

#include "analyzer/order/timeline.h"

/* Must come after the survey. */
struct timeline timeline_of(struct process *process);

#endif
