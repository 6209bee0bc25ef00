/* The recorder takes a launch for a repeat although loaded values decide its events, if nothing has
 * written their allocations since the original. It assumes that a kernel writes only the
 * allocations into which its arguments point. This holds that against what was really written. */
#ifndef RACETAPE_CHECKS_STALE_REPEATS_H
#define RACETAPE_CHECKS_STALE_REPEATS_H

#include "analyzer/order/timeline.h"
#include "analyzer/summary/summary.h"

/* Adds GAP_STALE_REPEAT to `gaps`, which has an entry for each launch. */
void find_stale_repeats(const struct timeline *timeline, const struct summaries *summaries,
                        uint32_t *gaps);

#endif
