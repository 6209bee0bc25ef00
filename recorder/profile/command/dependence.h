/* How well the addresses of each access can be predicted. It follows registers only, and knows
 * their fields well enough for an estimate. */
#ifndef RACETAPE_PROFILE_DEPENDENCE_H
#define RACETAPE_PROFILE_DEPENDENCE_H

#include "recorder/code/cubin/disassembly.h"

/* The instruction to which this one may jump, or `code->count`. */
size_t jump_target(const struct code *code, size_t index);

enum addressing {
    ADDRESSING_REGULAR,
    ADDRESSING_CLAMPED,
    ADDRESSING_DATA_BOUND,
};

/* One for each instruction, for the caller to free. NULL if memory runs out. */
enum addressing *find_addressings(const struct code *code);

#endif
