/* The names of all open ranges, for racetape_visit_ranges. */
#ifndef RACETAPE_NVTX_RANGE_NAMES_H
#define RACETAPE_NVTX_RANGE_NAMES_H

#include "recorder/intercept/nvtx/open_ranges.h"

/* A pushed range is known by its stack and level, and a started one by NULL and its id. */
void add_range_name(const void *stack, uint64_t number, const char *domain, const char *name);

/* Of a stack, it removes the levels from this one on. */
void remove_range_name(const void *stack, uint64_t number);

#endif
