#ifndef RACETAPE_PROBES_DIGESTS_H
#define RACETAPE_PROBES_DIGESTS_H

#include "racetape/records.h"

#include <stdbool.h>
#include <stdint.h>

/* The allocations and variables that were live at a launch, so that a digest need not depend on
 * where they lie. Thread-safe. */

/* These do nothing in a recording without digests. */
void buffer_added(uint64_t address, uint64_t size);
void buffer_freed(uint64_t address);

/* As they are now; later calls do not change them. NULL if there are none. */
struct buffers *buffers_hold(void);
void buffers_let_go(struct buffers *buffers);

/* False if the address is in none. */
bool find_offset(const struct buffers *buffers, uint64_t address, uint64_t *offset);

/* Sums up what a launch stores to global memory, in any order and wherever its buffers lie. */

void add_to_digest(struct rt_digest *digest, const struct buffers *buffers, const uint64_t item[2]);

#endif
