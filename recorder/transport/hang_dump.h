/* A hang dump ends a context's part of the trace while launches are still in flight, after a
 * timeout, a signal or a kernel's fault. It writes which launches those are, the events that their
 * warps have not yet sent, and where their lanes wait. It waits for no kernel. */
#ifndef RACETAPE_TRANSPORT_HANG_DUMP_H
#define RACETAPE_TRANSPORT_HANG_DUMP_H

#include "recorder/transport/contexts.h"

/* The caller holds the context's dump_lock. Each does nothing without a launch in flight, and stops
 * the drain if it writes a dump. */
void dump_unfinished(struct context *context, CUcontext handle, enum rt_stall_cause cause);
void dump_if_faulted(struct context *context, CUcontext handle);

/* Whether an API call's result means that a kernel has faulted. */
bool is_kernel_fault(int code);

#endif
