/* A digest sums up what a launch stores to global memory, in any order and wherever its buffers
 * lie. For that, an address counts by its offset in an allocation or variable.
 *
 * A struct buffers is an immutable, reference-counted list of those that were live at some moment.
 * A launch retains the list of its start, since its packets arrive later. Thread-safe. */
#ifndef RACETAPE_PROBES_DIGESTS_H
#define RACETAPE_PROBES_DIGESTS_H

#include "racetape/records.h"

/* These do nothing in a recording without digests. */
void buffer_added(uint64_t address, uint64_t size);
void buffer_freed(uint64_t address);

/* The present list, or NULL if there is none yet. */
struct buffers *buffers_retain(void);
void buffers_release(struct buffers *buffers);

void add_to_digest(struct rt_digest *digest, const struct buffers *buffers, const uint64_t item[2]);

#endif
