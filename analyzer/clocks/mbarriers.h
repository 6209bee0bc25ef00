/* Follows the phases of a cluster's mbarriers, in the order of the tickets. */
#ifndef RACETAPE_CLOCKS_MBARRIERS_H
#define RACETAPE_CLOCKS_MBARRIERS_H

#include "analyzer/clocks/script.h"

struct mbarrier {
    uint32_t expected, pending; /* Arrivals. */
    int64_t pending_bytes;
    bool expects_unknown_bytes;
    uint8_t parity; /* Of the phase that is open. */
    bool is_unseen; /* It may have begun with either parity. */
};

/* Empty when zeroed. */
struct mbarriers {
    VECTOR(struct mbarrier) list;
    struct map index;
};

struct mbarrier_use {
    struct place place;
    uint32_t lanes;
    uint64_t address;
    enum rt_mbarrier_action action;
    uint32_t value;
    uint32_t open_phase; /* As RT_MBARRIER_OPEN_PHASE. */
};

/* False if the use makes no sense. */
bool mbarriers_use(struct mbarriers *mbarriers, struct script *script,
                   const struct mbarrier_use *use, uint32_t *index);

void mbarriers_release(struct mbarriers *mbarriers);

#endif
