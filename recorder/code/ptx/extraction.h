/* Copies one kernel, with the functions and variables that it names, out of a module's PTX. The
 * result is a module that compiles by itself. A module that was linked from separately compiled
 * units has a text for each, and the kernel may call functions of all. */
#ifndef RACETAPE_PTX_EXTRACTION_H
#define RACETAPE_PTX_EXTRACTION_H

#include "recorder/code/flow/arena.h"

/* Ready with only its text. It is parsed when a name is first sought in it, and must not move. */
struct ptx_unit {
    const char *text;
    struct unit_index *index;
};

void ptx_unit_release(struct ptx_unit *unit);

struct extraction {
    struct ptx_unit *units;
    size_t unit_count;
    const char *kernel;

    char *text;           /* The caller frees it. */
    size_t unit;          /* That defines the kernel. */
    size_t code_bytes;    /* The length of its functions. */
    struct escape escape; /* Its reason, after a failure. */
};

/* Threads must not share the units. */
bool extract_kernel(struct extraction *extraction);

#endif
