/* The open NVTX ranges that --nvtx-range asks for. This is part of a library of its own, since a
 * range may open before CUDA has started. A domain is an interned name, or NULL for the default. */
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

/* For a launch by this thread. The recorder finds it with dlsym. */
bool racetape_is_in_range(void);

#endif
