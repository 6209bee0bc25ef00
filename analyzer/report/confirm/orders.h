/* In which order the two sides of a race came in a run, and with which values. */
#ifndef RACETAPE_CONFIRM_ORDERS_H
#define RACETAPE_CONFIRM_ORDERS_H

#include "analyzer/model/recording.h"

struct order {
    bool has_passed[2];
    /* Of the pairs of an access by each side to one address: in how many that side came first.
     * If there are any at the race's own byte, only those count. */
    uint64_t times_first[2];
    VECTOR(uint64_t) values[2]; /* Of each side's accesses to those addresses. */
    /* Of the last accesses by either side to one of them, if any two differ. */
    uint64_t unequal_values[2];
    uint64_t value_bytes[2]; /* The fewest that each side's values have had; 0 if one is unknown. */
};

/* `address` is the race's, of which only the low 8 bits are the same in each run. */
struct order order_in(const struct recording *recording, uint64_t address);
void order_release(struct order *order);

#endif
