/* Follows a process's calls in the order of their records, and puts the work that they gave the GPU
 * on a timeline. Each rule by which the host or the driver orders work stands here. */
#ifndef RACETAPE_ORDER_SUBMISSIONS_H
#define RACETAPE_ORDER_SUBMISSIONS_H

#include "analyzer/order/timeline.h"
#include "analyzer/summary/summary.h"

struct timeline build_timeline(const struct summaries *summaries,
                               const struct locations *locations);

#endif
