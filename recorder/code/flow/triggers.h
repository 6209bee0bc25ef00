/* Where a kernel lets the next grid start, for both engines.
 *
 * The trigger of one thread counts for its whole block. So an access precedes the block's trigger
 * only if a barrier lies between it and every trigger, in whichever thread. */
#ifndef RACETAPE_FLOW_TRIGGERS_H
#define RACETAPE_FLOW_TRIGGERS_H

#include "recorder/code/flow/graph.h"

/* What a node does. */
enum grid_role {
    ROLE_WAITS = 1 << 0, /* For the previous grid. */
    ROLE_TRIGGERS = 1 << 1,
    ROLE_JOINS_BLOCK = 1 << 2,
    ROLE_SYNCHRONIZES = 1 << 3, /* With some threads, in any way. */
    ROLE_ENDS = 1 << 4,
    ROLE_MAY_BE_SKIPPED = 1 << 5,
};

/* Returns the kernel's flags, of enum rt_kernel_flag. The entry is node 0. `site_flags` has
 * flow_fact_words(graph, 1) zeroed words, and gets the flags of a site at each node. */
uint32_t find_triggers(const struct flow_graph *graph, const uint8_t *roles, uint64_t *site_flags);

#endif
