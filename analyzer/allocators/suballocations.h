/* Follows how allocators divide the driver's allocations, for checks/memory_states.c.
 *
 * A heap is memory that one allocator alone hands out. What of it is not handed out is vacant, and
 * so is the padding behind a suballocation. An access to vacant memory is out of bounds. */
#ifndef RACETAPE_ALLOCATORS_SUBALLOCATIONS_H
#define RACETAPE_ALLOCATORS_SUBALLOCATIONS_H

#include "analyzer/model/regions.h"
#include "analyzer/summary/facts.h"

/* A framework's own kernels may use what is vacant in its heaps, but not in those of NVTX. */
struct heaps {
    struct ranges all, vacant;
};

/* Ready when all but the first three fields are zeroed. */
struct suballocations {
    const struct locations *locations;
    const struct live_regions *allocations;
    struct ranges *unwritten;
    struct live_regions live;
    struct heaps of_frameworks, of_nvtx;
    struct ranges unclaimed; /* PyTorch's allocations that have not held a tensor yet. */
    struct ranges exported;  /* Another process or device may write it at any time. */
    struct ranges unfollowed[RT_ALLOCATOR_COUNT];
    uint32_t followed;  /* A bit for each allocator. */
    struct map answers; /* By a question and the frame or kernel that it is about. */
};

/* The driver has begun or ended this allocation, which is all in the range that is new or gone. */
void suballocations_take_allocation(struct suballocations *state, const struct process *process,
                                    const struct region *region, bool is_freed);

/* Any event that has an allocator. */
void suballocations_take_event(struct suballocations *state, const struct region *event);

/* Adds what is vacant within the launch's footprint, and the edges that it may cross. */
void suballocations_add_bounds(struct suballocations *state, const struct summaries *summaries,
                               const struct launch *launch, struct memory_state *memory);

/* Whether the launch uses memory whose suballocations are unknown, but would be checked. */
bool uses_unfollowed_heap(struct suballocations *state, const struct summaries *summaries,
                          const struct launch *launch);

void suballocations_release(struct suballocations *state);

#endif
