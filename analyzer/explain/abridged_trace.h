/* An explanation reads a unit's linear trace several times, and a long block may have many races.
 * So each race gets a copy that lacks the middle of every long stretch in which only __syncthreads,
 * __syncwarp and unrelated accesses stand. The barriers at its ends order as much, and fill the
 * timeline. */
#ifndef RACETAPE_EXPLAIN_ABRIDGED_TRACE_H
#define RACETAPE_EXPLAIN_ABRIDGED_TRACE_H

#include "analyzer/explain/racing_pair.h"

/* A cut is a __syncthreads at another place in the source than the one before it. Sets of cuts are
 * ranges of their numbers, and a span's owner is the number of the next cut. */
struct indexed_trace {
    struct linear_trace trace;
    VECTOR(size_t) cuts;  /* The indexes of their operations. Empty if nothing can be left out. */
    struct ranges needed; /* The cuts that every race needs. */
    struct spans by_location; /* For each access. It starts at its location's number. */
    struct spans by_address;  /* It ends where the last of it and those before it ends. */
};

/* Sets all but the trace, which is of one unit. Without this, nothing is left out. */
void index_trace(struct indexed_trace *indexed, const struct launch_facts *facts,
                 const struct locations *locations);
void indexed_trace_release(struct indexed_trace *indexed);

/* Returns the trace itself, or fills `copy`, which borrows the accesses. `address` is as in struct
 * racing_pair. */
const struct linear_trace *abridge_trace(const struct indexed_trace *indexed,
                                         const struct witness *witness, uint64_t address,
                                         struct linear_trace *copy);

#endif
