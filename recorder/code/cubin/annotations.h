/* Makes the table of site annotations that a kernel's patches read on the GPU: which accesses
 * take tickets, and which fences lie between sites. recorder/abi/site_annotations.h defines the
 * table. */
#ifndef RACETAPE_CUBIN_ANNOTATIONS_H
#define RACETAPE_CUBIN_ANNOTATIONS_H

#include "recorder/abi/site_annotations.h"
#include "recorder/code/cubin/disassembly.h"

struct kernel_notes {
    struct note_table *table; /* NULL if the kernel needs none. The caller frees it. */
    uint32_t unrecorded;
};

/* It also makes a shared store strong if a release precedes it and the kernel may read flags there.
 */
struct kernel_notes make_notes(const struct flow *flow);

#endif
