/* Follows the phases of a cluster's mbarriers, in the order of the tickets. */
#ifndef RACETAPE_SYNC_MBARRIERS_H
#define RACETAPE_SYNC_MBARRIERS_H

#include "analyzer/sync/script.h"

struct mbarrier {
    uint32_t expected, pending; /* Arrivals. */
    int64_t pending_bytes;
    bool expects_unknown_bytes;
    uint8_t parity; /* Of the phase that is open. */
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
};

/* Returns 1 + the mbarrier's index, or 0 if the use makes no sense. */
uint32_t mbarriers_use(struct mbarriers *mbarriers, struct script *script,
                       const struct mbarrier_use *use);

void mbarriers_release(struct mbarriers *mbarriers);

#endif
