#ifndef RACETAPE_INTERCEPT_GRAPHS_H
#define RACETAPE_INTERCEPT_GRAPHS_H

#include "recorder/transport/nvidia.h"

/* Records the edges of each graph that is instantiated. These functions call the driver, so the
 * thread must have left its API call. */

void describe_graph(CUgraphExec instance, CUgraph graph);

/* Once the program has destroyed a graph, its instance launches copies of the nodes. This describes
 * a node that describe_graph has not seen, if it can. */
void describe_node(CUgraphExec instance, CUgraphNode node);

/* May be called within a callback. */
void forget_graph(CUgraphExec instance);

/* Records the launches of graphs, node by node. */

/* Any callback of the graph domain. */
void graph_reported(Sanitizer_CallbackId id, const void *data);

/* Whether graph_call_ended has anything to do. */
bool is_graph_call(void);

/* This thread's outermost API call has returned, so the driver holds no lock for it. */
void graph_call_ended(bool failed);

#endif
