/* Decides which of a kernel's accesses take tickets, and writes the table for its patches. */
#ifndef RACETAPE_CUBIN_ANNOTATIONS_H
#define RACETAPE_CUBIN_ANNOTATIONS_H

#include "recorder/abi/site_annotations.h"
#include "recorder/code/cubin/flow.h"

struct kernel_notes {
    struct note_table *table; /* NULL if the kernel needs none. The caller frees it. */
    uint32_t unrecorded;
};

/* It also makes those shared stores strong that a fence shows to be. */
struct kernel_notes make_notes(const struct flow *flow);

#endif
