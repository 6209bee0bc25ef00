/* The PTX that -lineinfo or -G leaves in a cubin, and the line from which each instruction was
 * made. */
#ifndef RACETAPE_CUBIN_PTX_LINES_H
#define RACETAPE_CUBIN_PTX_LINES_H

#include "recorder/code/cubin/lines.h"

struct ptx_lines {
    const char **lines;
    size_t count;
    struct cubin *copy;
    struct line_table *table;
};

/* False if the cubin has no PTX, or memory runs out. It must be closed in any case. */
bool ptx_lines_open(struct ptx_lines *ptx, const struct cubin *cubin);
void ptx_lines_close(struct ptx_lines *ptx);

/* The line's index, or `count` if that is not known. */
size_t ptx_line_of(const struct ptx_lines *ptx, size_t section, uint64_t offset);

#endif
