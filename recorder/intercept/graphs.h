/* Records CUDA graphs: the edges of each graph that is instantiated, and its launches, node by
 * node. Reading the edges takes calls to the driver, so it waits until the thread has left its API
 * call. */
#ifndef RACETAPE_INTERCEPT_GRAPHS_H
#define RACETAPE_INTERCEPT_GRAPHS_H

#include "recorder/transport/nvidia.h"

/* Any callback of the graph domain. */
void graph_reported(Sanitizer_CallbackId id, const void *data);

/* Whether graph_call_ended has anything to do. */
bool is_graph_call(void);

/* This thread's outermost API call has returned, so the driver holds no lock for it. */
void graph_call_ended(bool failed);

#endif
