/* Instances of graphs, and the order in which a launch runs their nodes. */
#ifndef RACETAPE_ORDER_GRAPHS_H
#define RACETAPE_ORDER_GRAPHS_H

#include "analyzer/order/timeline.h"

struct graph_edge {
    uint32_t to;
    bool is_programmatic;
};

struct graph_node {
    VECTOR(struct graph_edge) edges;
    uint32_t sources;
};

struct graph {
    VECTOR(struct graph_node) nodes;
    struct map node_index;
    struct chain_clock last_launch; /* An instance never runs twice at once. */
};

struct node_work {
    struct work work;
    struct rt_graph_place place;
    uint64_t stream;
};

/* Ready when zeroed. */
struct graphs {
    VECTOR(struct graph) list;
    struct map index;
    VECTOR(struct node_work) waiting; /* For the record of their graph's launch. */
};

void graphs_add_edge(struct graphs *graphs, const struct rt_graph_edge *edge);

/* Adds the launch's works after `clock`, which then holds them too. */
void graphs_launch(struct graphs *graphs, struct timeline *timeline,
                   const struct submission *launch, struct chain_clock *clock);

void graphs_release(struct graphs *graphs);

#endif
