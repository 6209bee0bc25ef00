/* The allocations and variables that were live at a launch, so that a digest need not depend on
 * where they lie. Thread-safe. */
#ifndef RACETAPE_PROBES_BUFFERS_H
#define RACETAPE_PROBES_BUFFERS_H

#include <stdbool.h>
#include <stdint.h>

/* These do nothing in a recording without digests. */
void buffer_added(uint64_t address, uint64_t size);
void buffer_freed(uint64_t address);

/* As they are now; later calls do not change them. NULL if there are none. */
struct buffers *buffers_hold(void);
void buffers_let_go(struct buffers *buffers);

/* False if the address is in none. */
bool find_offset(const struct buffers *buffers, uint64_t address, uint64_t *offset);

#endif
