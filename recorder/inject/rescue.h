/* Ends a context's part of the trace, and says which launches were left unfinished, and where. */
#ifndef RACETAPE_INJECT_RESCUE_H
#define RACETAPE_INJECT_RESCUE_H

#include "recorder/inject/contexts.h"

/* Each does nothing without a launch in flight, and otherwise stops the drain if it rescues. */
void rescue(struct context *context, CUcontext handle, enum rt_stall_cause cause);
void rescue_if_faulted(struct context *context, CUcontext handle);

#endif
