/* What a block takes from the device heap. The allocator hands one address to many threads in turn,
 * and its own synchronisation is not recorded. So each allocation gets an alias: a range of
 * addresses that no other has. */
#ifndef RACETAPE_INTERVAL_HEAP_H
#define RACETAPE_INTERVAL_HEAP_H

#include "analyzer/accesses/accesses.h"

struct heap_allocation {
    uint64_t address, size;
    uint64_t alias;
    uint32_t frame;
    uint32_t warp, interval;
};

struct heap {
    VECTOR(struct heap_allocation) live; /* By address. */
    VECTOR(struct heap_allocation) all;  /* By alias. */
    uint64_t largest;
    struct range bounds;
};

void heap_reset(struct heap *heap);

/* It sets the alias. */
void heap_allocate(struct heap *heap, struct heap_allocation allocation);
void heap_free(struct heap *heap, uint64_t address, uint32_t warp, uint32_t interval);

static inline bool heap_may_hold(const struct heap *heap, const struct access *access) {
    return heap->all.count && overlap(extent_of_access(access), heap->bounds);
}

/* Appends `access` lane by lane, with aliases for what lies in an allocation. */
void heap_add_access(const struct heap *heap, struct accesses *accesses,
                     const struct access *access, uint32_t interval);

const struct heap_allocation *heap_find_alias(const struct heap *heap, uint64_t alias);

#endif
