/* The host stacks of API calls. Capturing one only gives its return addresses an id, which is
 * quick. A thread of its own turns each new stack into frames and writes it, so a stack's record
 * may come later than the records that use its id. */
#ifndef RACETAPE_OUTPUT_STACKS_H
#define RACETAPE_OUTPUT_STACKS_H

#include <stdbool.h>
#include <stdint.h>

bool stacks_start(void);

/* The id of the caller's stack, or 0. */
uint64_t capture_stack(void);

/* Waits until all are written. */
void stacks_finish(void);

#endif
