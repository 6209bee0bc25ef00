/* A node dominates another if every path from the entry to that one passes it. Its frontier has the
 * nodes at which that ends: it dominates one of their predecessors, but no node after that.
 *
 * In a graph with reversed edges, the frontier has the branches that decide whether a node runs. */
#ifndef RACETAPE_FLOW_DOMINANCE_H
#define RACETAPE_FLOW_DOMINANCE_H

#include "recorder/code/flow/arena.h"
#include "recorder/code/flow/graph.h"

/* Bounds the work on graphs that would take more than linear time. */
struct budget {
    struct arena *arena; /* Which refuses when the steps are spent. */
    size_t steps;
};

void spend(struct budget *budget, size_t steps);

typedef VECTOR(uint32_t) number_list;

/* Of a reachable node. */
struct dominance {
    uint32_t parent;
    uint32_t position, size; /* Of its subtree, in a preorder of the tree of dominators. */
    number_list frontier;
};

/* One for each node. No edge may lead to the entry. */
struct dominance *find_dominance(struct budget *budget, const struct flow_graph *graph);

static inline bool dominates(const struct dominance *upper, const struct dominance *lower) {
    return lower->position - upper->position < upper->size;
}

#endif
