/* A block's barrier only counts arrivals, and cannot tell whose they are. The replay has matched
 * warps in one possible way. That is the only way if each arrival happens after the barrier's
 * previous completion. Otherwise other warps could have met, and both completions are ambiguous:
 * they order nothing between warps. */
#ifndef RACETAPE_CLOCKS_BARRIER_COUNTS_H
#define RACETAPE_CLOCKS_BARRIER_COUNTS_H

#include "analyzer/clocks/thread_clocks.h"

/* Of one unit. Empty when zeroed. */
struct barrier_counts {
    VECTOR(struct completion) last; /* By the sync object. */
};

/* For an operation that counts, before it is applied. Adds to `ambiguous`. */
void count_arrivals(struct barrier_counts *counts, const struct thread_clocks *threads,
                    const struct op *op, struct map *ambiguous);

/* Applies an OP_SYNC_WARPS, or what is left of it if it is in `ambiguous`. */
void complete_barrier(struct thread_clocks *threads, const struct op *op,
                      const struct map *ambiguous);

#endif
