/* A quick look at scattered accesses that lie close together. Each marks the cells of memory that
 * it touches, which is far cheaper than sorting spans, and mostly shows that none conflict. */
#ifndef RACETAPE_INTERVAL_SIEVE_H
#define RACETAPE_INTERVAL_SIEVE_H

#include "analyzer/accesses/accesses.h"

/* Ready when zeroed. */
struct sieve {
    VECTOR(uint16_t) cells;
};

/* The accesses with these indexes. Their owners are lanes at REACH_WARP, and else warps. */
struct sieve_load {
    const struct site_table *table;
    const struct access *accesses;
    const uint32_t *indexes;
    size_t count;
    enum reach reach;
};

/* True only if no two owners can race, whatever their order. */
bool sieve_clears(struct sieve *sieve, const struct sieve_load *load);

#endif
