/* What a block takes from the device heap. The allocator hands one address to many threads in turn,
 * and its own ordering is not recorded, so each allocation gets addresses of its own here. */
#ifndef RACETAPE_INTERVAL_HEAP_H
#define RACETAPE_INTERVAL_HEAP_H

#include "analyzer/accesses/accesses.h"

struct heap_allocation {
    uint64_t address, size;
    uint64_t alias;
    uint32_t frame;
    uint32_t warp, phase;
};

struct heap {
    VECTOR(struct heap_allocation) live; /* By address. */
    VECTOR(struct heap_allocation) all;  /* By alias. */
    uint64_t largest;
    struct range bounds;
};

void heap_reset(struct heap *heap);
void heap_release(struct heap *heap);

/* It sets the alias. */
void heap_allocate(struct heap *heap, struct heap_allocation allocation);
void heap_free(struct heap *heap, uint64_t address, uint32_t warp, uint32_t phase);

bool heap_may_hold(const struct heap *heap, struct range range);

/* Appends `access` lane by lane, with aliases for what lies in an allocation. */
void heap_add_access(const struct heap *heap, struct accesses *accesses,
                     const struct access *access, uint32_t phase);

const struct heap_allocation *heap_find_alias(const struct heap *heap, uint64_t alias);

#endif
