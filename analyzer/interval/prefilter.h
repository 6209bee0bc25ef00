/* A quick test for scattered accesses that lie close together. Each marks the cells of memory that
 * it covers, which is far cheaper than sorting spans, and mostly shows that none conflict. */
#ifndef RACETAPE_INTERVAL_PREFILTER_H
#define RACETAPE_INTERVAL_PREFILTER_H

#include "analyzer/accesses/accesses.h"

/* Ready when zeroed. */
struct prefilter {
    VECTOR(uint16_t) cells;
};

/* Of the accesses with these indexes. True only if no two owners can race, whatever their order.
 * The owners are lanes at REACH_WARP, and else warps. */
bool prefilter_clears(struct prefilter *prefilter, const struct site_table *table,
                      const struct access *accesses, const uint32_t *indexes, size_t count,
                      enum reach reach);

#endif
