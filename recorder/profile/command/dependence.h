/* Which accesses have lanes whose addresses come from loaded data, so that nothing predicts them.
 * It follows registers only, and knows their fields well enough for an estimate. */
#ifndef RACETAPE_PROFILE_DEPENDENCE_H
#define RACETAPE_PROFILE_DEPENDENCE_H

#include "recorder/cubin/code.h"

/* The instruction to which this one may jump, or `code->count`. */
size_t jump_target(const struct code *code, size_t index);

/* A flag for each instruction, for the caller to free. NULL if memory runs out. */
bool *find_data_bound_accesses(const struct code *code);

#endif
