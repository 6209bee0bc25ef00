/* The program's allocations, and which pages of the pinned and managed ones may be closed. It takes
 * no lock. */
#ifndef RACETAPE_HOST_ALLOCATIONS_H
#define RACETAPE_HOST_ALLOCATIONS_H

#include "racetape/records.h"
#include "recorder/host/pages.h"

struct allocation {
    struct extent bytes;
    struct extent watched; /* Less than that, or empty, if the program has registered the memory. */
    enum rt_memory memory;
    bool is_registered;
    uint64_t context;
    bool is_unseen; /* This process or machine cannot watch such memory at all. */
};

static inline bool is_managed(const struct allocation *allocation) {
    return allocation->memory == RT_MEMORY_MANAGED;
}

void allocations_add(const struct rt_allocation *record);
void allocations_remove(const struct allocation *allocation);

/* Or NULL. Valid until one is added or removed. */
const struct allocation *allocation_at(uintptr_t address);

const struct allocation *any_managed_allocation(void);

/* An allocation whose context is not known counts as every context's. */
const struct allocation *last_allocation_of(uint64_t context);

#endif
