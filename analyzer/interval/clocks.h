/* Order within a phase, for synchronisation that joins only some lanes of a warp or some warps of a
 * block. Code that has none never leaves clock 0, which knows nothing.
 *
 * Time is the index of an access within the phase. A clock holds, for each lane or each warp, the
 * time before which its accesses are known to have happened. Clocks never change once made. */
#ifndef RACETAPE_INTERVAL_CLOCKS_H
#define RACETAPE_INTERVAL_CLOCKS_H

#include "analyzer/base/memory.h"
#include "racetape/tokens.h"

/* A clock, or a table that names the clock of each lane or warp. */
struct clock {
    uint32_t of[RT_WARP_LANES];
};

struct clocks {
    VECTOR(struct clock) list;
};

void clocks_reset(struct clocks *clocks);

/* Gives the members in `table` one new clock that knows all that any of them has done or knew. */
void clocks_join(struct clocks *clocks, struct clock *table, uint32_t members, uint32_t now);

/* The same for a table that is itself kept among the clocks. Returns the new table. */
uint32_t clocks_join_kept(struct clocks *clocks, uint32_t table, uint32_t members, uint32_t now);

static inline uint32_t clock_entry(const struct clocks *clocks, uint32_t clock, uint32_t index) {
    return clocks->list.items[clock].of[index];
}

#endif
