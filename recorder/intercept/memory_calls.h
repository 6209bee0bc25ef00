/* Records allocations, frees, copies and fills. */
#ifndef RACETAPE_INTERCEPT_MEMORY_CALLS_H
#define RACETAPE_INTERCEPT_MEMORY_CALLS_H

#include "recorder/transport/nvidia.h"

/* Whether this thread is in a call by which the program asks for plain GPU memory. The driver also
 * allocates for itself, and fills that memory unseen. */
void allocations_are_requested(bool requested);

/* Any callback of the resource domain. */
void memory_reported(Sanitizer_CallbackId id, const Sanitizer_ResourceMemoryData *data);

void graph_allocating(const Sanitizer_ResourceMemoryData *data);

void copy_starting(const Sanitizer_MemcpyData *data);
void fill_starting(const Sanitizer_MemsetData *data);

#endif
