/* The program's pinned and managed allocations, and which of their pages may be closed. It takes no
 * lock. */
#ifndef RACETAPE_HOST_ALLOCATIONS_H
#define RACETAPE_HOST_ALLOCATIONS_H

#include "racetape/records.h"
#include "recorder/host/pages.h"

struct host_allocation {
    struct extent bytes;
    struct extent watched; /* Less than that, or empty, if the program has registered the memory. */
    bool is_managed, is_registered;
    bool is_unseen; /* This process or machine cannot watch such memory at all. */
};

void allocations_add(const struct rt_allocation *record);
void allocations_remove(const struct host_allocation *allocation);

/* Or NULL. Valid until one is added or removed. */
const struct host_allocation *allocation_at(uintptr_t address);

const struct host_allocation *any_managed_allocation(void);

#endif
