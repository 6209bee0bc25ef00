/* Gives a context the patches, its state on the GPU, and a pool with its drain. */
#ifndef RACETAPE_INJECT_CONTEXT_MEMORY_H
#define RACETAPE_INJECT_CONTEXT_MEMORY_H

#include "recorder/inject/contexts.h"

void contexts_configure(const char *patches_path, uint64_t pool_bytes);

/* Both report a failure. */
bool context_set_up(struct context *context);

/* Stores the address of its state in a variable on the GPU, and waits for that. */
bool context_send_state(struct context *context, CUdeviceptr variable);

#endif
