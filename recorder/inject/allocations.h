/* Records memory as it is allocated and freed. */
#ifndef RACETAPE_INJECT_ALLOCATIONS_H
#define RACETAPE_INJECT_ALLOCATIONS_H

#include "recorder/inject/nvidia.h"

/* Whether this thread is in a call by which the program asks for plain GPU memory. The driver also
 * allocates for itself, and fills that memory unseen. */
void allocations_are_requested(bool requested);

/* Any callback of the resource domain. */
void memory_reported(Sanitizer_CallbackId id, const Sanitizer_ResourceMemoryData *data);

void graph_allocating(const Sanitizer_ResourceMemoryData *data);

#endif
