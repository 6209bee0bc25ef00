/* Where a kernel's instructions stand to its wait for the previous grid, and to its trigger for the
 * next. This goes by their order in the code, and takes a wait for certain even if a branch may
 * skip it. */
#ifndef RACETAPE_CUBIN_GRID_WAITS_H
#define RACETAPE_CUBIN_GRID_WAITS_H

#include "recorder/cubin/code.h"

/* Offsets in the kernel's own code. */
struct grid_waits {
    uint64_t surely_before; /* Nothing below this can follow a wait, not even another warp's. */
    uint64_t first_wait;
    uint64_t first_trigger;
};

/* `functions` are the kernel, which is at `entry`, and its callees. Some may be empty. */
struct grid_waits find_grid_waits(const struct code *functions, size_t count, size_t entry);

/* Of enum rt_site_flag. */
unsigned grid_flags_in_kernel(const struct grid_waits *waits, uint64_t offset);
unsigned grid_flags_in_callee(const struct grid_waits *waits);

#endif
