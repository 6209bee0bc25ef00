/* The open NVTX ranges, for the trace and for --nvtx-range. This is part of a library of its own,
 * since a range may open before CUDA has started. A domain is an interned name, or NULL for the
 * default. */
#ifndef RACETAPE_NVTX_OPEN_RANGES_H
#define RACETAPE_NVTX_OPEN_RANGES_H

#include <stdbool.h>
#include <stdint.h>

/* The same text always gives the same copy, which lasts. */
const char *intern_name(const char *name);

/* These return the level of the range from 0, or a negative number. */
int push_range(const char *domain, const char *name);
int pop_range(const char *domain);

uint64_t start_range(const char *domain, const char *name);
void end_range(uint64_t id);

/* The recorder finds these two with dlsym. Whether --nvtx-range asks for this thread's launch: */
bool racetape_is_in_range(void);

/* Visits the ranges that are started, or that this thread has pushed, in the order in which they
 * opened. A thread that works for another also gets those of the one with the oldest. */
typedef void range_visitor(void *context, const char *domain, const char *name);
void racetape_visit_ranges(bool works_for_another, range_visitor *visit, void *context);

#endif
