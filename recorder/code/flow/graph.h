/* The control-flow graph on which all analyses of kernels run, for PTX and for machine code.
 *
 * A node is a number. What it stands for is up to the graph's maker: a basic block of PTX, or
 * one machine instruction. The maker lists the edges, and this module finds the rest: each
 * node's edges, which nodes can be reached from the entry, their reverse postorder, and the
 * loops.
 *
 * A graph is constant once it is made. It lies in one block of the caller's memory, so nothing
 * here can fail. */
#ifndef RACETAPE_FLOW_GRAPH_H
#define RACETAPE_FLOW_GRAPH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum flow_edge_kind {
    FLOW_NEXT,     /* The node runs, and control falls through to the next one. */
    FLOW_SKIP,     /* The node is an instruction whose guard is false. */
    FLOW_JUMP,     /* A branch or call that names its target. */
    FLOW_INDIRECT, /* One possible target of a branch or call that computes it. */
    FLOW_RETURN,
};

struct flow_edge {
    uint32_t from, to;
    enum flow_edge_kind kind;
};

/* In the order in which the maker listed them. */
struct flow_edges {
    struct flow_edge *items;
    size_t count;
};

struct flow_node {
    struct flow_edges out, in; /* `in` has those from unreachable nodes too. */
    uint32_t rank;             /* Its index in `order`. */
    bool is_loop_header;       /* A reachable node of the same or a higher rank leads to it. */
    bool may_repeat;           /* True for each node of a loop, and rarely for another. */
};

struct flow_graph {
    uint32_t count, reachable_count;
    uint32_t *order; /* The reachable nodes in reverse postorder, and then the others. */
    struct flow_node nodes[];
};

size_t flow_graph_bytes(size_t node_count, size_t edge_count);

/* `graph` is flow_graph_bytes of zeroed memory. An entry that is no node reaches nothing. */
void flow_graph_init(struct flow_graph *graph, uint32_t node_count, uint32_t entry,
                     struct flow_edges edges);

static inline bool flow_is_reachable(const struct flow_graph *graph, uint32_t node) {
    return graph->nodes[node].rank < graph->reachable_count;
}

enum {
    FLOW_MAX_LOOP_NODES = 256,
};

/* The header comes first, and the others follow by rank. */
struct flow_loop {
    uint32_t items[FLOW_MAX_LOOP_NODES];
    size_t count;
};

/* False if the header's loop holds another loop, has a second entry, or is too large. */
bool flow_innermost_loop(const struct flow_graph *graph, uint32_t header, struct flow_loop *loop);
bool flow_loop_has(const struct flow_loop *loop, uint32_t node);

/* dataflow.c solves data-flow problems on a control-flow graph.
 *
 * A problem has a set of facts at each node, kept as the bits of some 64-bit words. A fact says
 * that something holds on some path, so sets are joined by OR where paths meet. To ask whether
 * something holds on all paths, make its opposite the fact.
 *
 * An analysis supplies only the transfer function. In a forward problem, a node's facts hold
 * before it runs, and are carried through it along each outgoing edge. In a backward problem
 * they hold after it has run, and are carried back through it along each incoming edge. */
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
