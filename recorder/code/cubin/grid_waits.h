/* Where a kernel's instructions stand to its wait for the previous grid, and to its trigger for the
 * next, on the paths that lead to them. */
#ifndef RACETAPE_CUBIN_GRID_WAITS_H
#define RACETAPE_CUBIN_GRID_WAITS_H

#include "recorder/code/cubin/disassembly.h"

struct grid_waits {
    uint8_t *facts;     /* For each instruction in the kernel's section. The caller frees them. */
    uint8_t in_callees; /* For those in other sections. */
};

/* `functions` are the kernel, which is at `entry`, and its callees. Some may be empty.
 * `facts` is NULL if memory runs out. */
struct grid_waits find_grid_waits(const struct code *functions, size_t count, size_t entry);

/* Of enum rt_site_flag. */
unsigned grid_flags(uint8_t facts);

#endif
