/* Records the edges of each graph that is instantiated. These functions call the driver, so the
 * thread must have left its API call. */
#ifndef RACETAPE_INJECT_GRAPH_EDGES_H
#define RACETAPE_INJECT_GRAPH_EDGES_H

#include "recorder/inject/nvidia.h"

void describe_graph(CUgraphExec instance, CUgraph graph);

/* Once the program has destroyed a graph, its instance launches copies of the nodes. This describes
 * a node that describe_graph has not seen, if it can. */
void describe_node(CUgraphExec instance, CUgraphNode node);

/* May be called within a callback. */
void forget_graph(CUgraphExec instance);

#endif
