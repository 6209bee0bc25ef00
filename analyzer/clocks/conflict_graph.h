/* Which access sets of a unit must be ordered: those that share a byte on which they could race.
 * That follows from their shapes and distance alone, so a worker finds it once for all units. */
#ifndef RACETAPE_CLOCKS_CONFLICT_GRAPH_H
#define RACETAPE_CLOCKS_CONFLICT_GRAPH_H

#include "analyzer/clocks/access_sets.h"

struct set_edge {
    uint32_t from, to;
    uint32_t next;      /* Of the same set: 1 + an index, or 0. */
    bool needs_order;   /* Otherwise only a proxy fence or coherence is in question. */
    bool crosses_lanes; /* Otherwise both are of one warp, and no two of its lanes share a byte. */
};

struct set_node {
    uint32_t first_edge;   /* 1 + an index, or 0. */
    bool may_outlast_exit; /* Of the block whose memory it accesses. */
    bool needs_shadow;
    bool has_own_race; /* Its lanes store one value in their block, and race whatever the order. */
};

/* Ready when zeroed. */
struct conflict_graph {
    const struct access_sets *sets;
    VECTOR(struct set_node) nodes; /* For each set. */
    VECTOR(struct set_edge) edges; /* Each is here for both of its sets. */

    struct digest_table sharings;
    struct overlap_search search;
    struct spans extents, spans;
    VECTOR(uint32_t) open[2]; /* The sets that reach the sweep's position: reads, and writes. */
};

/* A set that may race with itself in another way needs shadow memory, and so do those that would
 * cost more to compare than that does. */
void find_set_conflicts(struct conflict_graph *graph, const struct access_sets *sets,
                        const struct linear_trace *trace, const struct launch_facts *facts);
void conflict_graph_release(struct conflict_graph *graph);

#endif
