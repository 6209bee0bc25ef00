/* find_unordered_overlaps for the works of a whole run, in about linear time. A span's time is the
 * number of its work, and its owner that work's chain. */
#ifndef RACETAPE_CHECKS_UNORDERED_WORK_H
#define RACETAPE_CHECKS_UNORDERED_WORK_H

#include "analyzer/accesses/overlaps.h"
#include "analyzer/order/timeline.h"

/* The handler may find more order than the timeline has, but no less. Some spans are removed. */
void find_unordered_work(const struct timeline *timeline, struct spans *spans,
                         const struct overlap_handler *handler);

#endif
