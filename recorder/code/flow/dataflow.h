/* Solves data-flow problems on a control-flow graph.
 *
 * A problem has a set of facts at each node, kept as the bits of some 64-bit words. A fact says
 * that something holds on some path, so sets are joined by OR where paths meet. To ask whether
 * something holds on all paths, make its opposite the fact.
 *
 * An analysis supplies only the transfer function. In a forward problem, a node's facts hold
 * before it runs, and are carried through it along each outgoing edge. In a backward problem
 * they hold after it has run, and are carried back through it along each incoming edge. */
#ifndef RACETAPE_FLOW_DATAFLOW_H
#define RACETAPE_FLOW_DATAFLOW_H

#include "recorder/code/flow/graph.h"

enum flow_direction {
    FLOW_FORWARD,
    FLOW_BACKWARD,
};

struct flow_problem {
    enum flow_direction direction;
    size_t words; /* In one set of facts. */
    /* Carries `facts` through `edge->from`, or through `edge->to` in a backward problem. It must be
     * monotone: given more facts, it never leaves fewer. It is called for unreachable nodes too. */
    void (*transfer)(const void *context, const struct flow_edge *edge, uint64_t *facts);
    const void *context;
};

/* How many words `facts` must have: a set for each node in turn, and one to work in. */
static inline size_t flow_fact_words(const struct flow_graph *graph, size_t words) {
    return ((size_t)graph->count + 1) * words;
}

/* Adds to the initial `facts` up to the least fixed point. */
void flow_solve(const struct flow_graph *graph, struct flow_problem problem, uint64_t *facts);

#endif
