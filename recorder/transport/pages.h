/* Keeps the page table of each context, by which kernels foresee a fault (recorder/abi/faults.h).
 * A page that it lacks, or has in error, changes no program and causes no report. Thread-safe. */
#ifndef RACETAPE_TRANSPORT_PAGES_H
#define RACETAPE_TRANSPORT_PAGES_H

#include "recorder/transport/contexts.h"

/* Kernels may access these bytes, or may no longer. Neither calls CUDA. */
void pages_mapped(uint64_t address, uint64_t size);
void pages_unmapped(uint64_t address, uint64_t size);

/* Tells the current context what this thread has changed. For the end of an API call, when the
 * driver holds no lock. */
void pages_send_changes(void);

/* Fills the table of a context that has just been listed. */
void pages_fill_table(struct context *context);

#endif
