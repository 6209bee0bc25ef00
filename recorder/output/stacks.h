/* Host stacks. Capturing is quick; a thread of its own names each new stack and writes it. */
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
