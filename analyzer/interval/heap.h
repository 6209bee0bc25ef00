/* What a block takes from the device heap. The allocator hands one address to many threads in turn,
 * and its own synchronisation is not recorded. So where a launch reuses memory, each
 * allocation gets an alias: a range of addresses that no other has. */
#ifndef RACETAPE_INTERVAL_HEAP_H
#define RACETAPE_INTERVAL_HEAP_H

#include "analyzer/accesses/accesses.h"
#include "analyzer/summary/summary.h"

struct heap_allocation {
    uint64_t address, size;
    uint64_t alias;
    uint32_t frame;
    uint32_t warp, interval;
};

struct heap {
    VECTOR(struct heap_allocation) live;   /* By address. */
    VECTOR(struct heap_allocation) all;    /* By alias. */
    VECTOR(struct heap_allocation) unique; /* They need no alias, and are kept for their names. */
    uint64_t largest;
};

void heap_reset(struct heap *heap);

/* It sets the alias. */
void heap_allocate(struct heap *heap, const struct summary *summary,
                   struct heap_allocation allocation);
void heap_free(struct heap *heap, uint64_t address, uint32_t warp, uint32_t interval);

static inline bool is_in_reused_heap(const struct summary *summary, const struct access *access) {
    return summary->reused.list.count && ranges_overlap(&summary->reused, extent_of_access(access));
}

/* Appends `access` lane by lane, with aliases for what lies in an allocation. False if some
 * of it may lie in one of another block's. */
bool heap_add_access(const struct heap *heap, const struct summary *summary,
                     struct accesses *accesses, const struct access *access, uint32_t interval);

/* By an address as the accesses have it. NULL if the block did not take that. */
const struct heap_allocation *heap_find(const struct heap *heap, uint64_t address);

#endif
