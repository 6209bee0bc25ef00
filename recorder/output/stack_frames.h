/* Chooses and writes the frames of a host stack. Stacks share the outer frames that they have in
 * common. For one thread only. */
#ifndef RACETAPE_OUTPUT_STACK_FRAMES_H
#define RACETAPE_OUTPUT_STACK_FRAMES_H

#include "recorder/output/stacks.h"
#include "recorder/python/python_stacks.h"

/* Returns the id of the innermost. `python` may be NULL. Its frames take the place of the
 * interpreter's, and of all outside those. */
uint64_t write_stack_frames(const struct unwound *native, const struct python_stack *python);

#endif
