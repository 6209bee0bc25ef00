/* The committed groups of a warp's cp.async, bulk copies or wgmma, and the waits for them. */
#ifndef RACETAPE_CLOCKS_GROUPS_H
#define RACETAPE_CLOCKS_GROUPS_H

#include "analyzer/clocks/script.h"

struct commit {
    uint32_t lanes; /* That have not waited for it. */
    uint32_t time;
};

/* Empty when zeroed. */
struct groups {
    VECTOR(struct commit) commits;
};

/* `move` has the place, the lanes and the agent. */
void groups_await(struct groups *groups, struct script *script, struct move move, uint32_t left);

#endif
