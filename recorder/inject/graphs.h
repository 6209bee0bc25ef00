/* Records the launches of graphs, node by node. */
#ifndef RACETAPE_INJECT_GRAPHS_H
#define RACETAPE_INJECT_GRAPHS_H

#include "recorder/inject/nvidia.h"

/* Any callback of the graph domain. */
void graph_reported(Sanitizer_CallbackId id, const void *data);

/* Whether graph_call_ended has anything to do. */
bool is_graph_call(void);

/* This thread's outermost API call has returned, so the driver holds no lock for it. */
void graph_call_ended(bool failed);

#endif
