/* A kernel may start before the previous grid of its stream has ended. It then waits for that
 * grid at one instruction, and lets the next grid start at another, its trigger. Neither has a
 * callback, so this finds for each instruction whether they precede it on all, some or none of
 * the paths to it. */
#ifndef RACETAPE_CUBIN_GRID_WAITS_H
#define RACETAPE_CUBIN_GRID_WAITS_H

#include "recorder/code/cubin/disassembly.h"

struct grid_waits {
    uint64_t *facts;     /* For each instruction in the kernel's section. The caller frees them. */
    uint64_t in_callees; /* For those in other sections. */
};

/* `functions` are the kernel, which is at `entry`, and its callees. Some may be empty.
 * `facts` is NULL if memory runs out. */
struct grid_waits find_grid_waits(const struct code *functions, size_t count, size_t entry);

/* The flags of a site with these facts, of enum rt_site_flag. */
unsigned grid_flags(uint64_t facts);

#endif
