/* Writes each launch's record and hands the launch to its kernel's engine. It also keeps what the
 * thread's present API call has launched, since the call may still fail. */
#ifndef RACETAPE_INTERCEPT_LAUNCHES_H
#define RACETAPE_INTERCEPT_LAUNCHES_H

#include "racetape/records.h"
#include "recorder/transport/nvidia.h"

/* The launches of this thread's present API call have these attributes. */
void launches_configured(const CUlaunchConfig *config);

void kernel_launching(const Sanitizer_LaunchData *data);

/* Of a graph, before its kernels. */
void submission_starting(void);
void graph_kernel_launching(const Sanitizer_LaunchData *data);

/* The node that this thread's present API call is launching. */
void node_starting(struct rt_graph_place place);
struct rt_graph_place place_in_graph(void);

/* The stack of this thread's present API call. */
uint64_t stack_of_call(void);

/* This thread's present API call has run out of memory, which may be the recorder's doing. */
void launch_lacked_memory(void);

/* This thread's outermost API call has returned, or the next one begins. */
void launch_call_ended(bool failed);

#endif
