/* Estimates how well each access's addresses can be predicted, and so how much trace it will
 * make. It follows values through registers, from the thread's index and from loads to
 * addresses. */
#ifndef RACETAPE_PROFILE_DEPENDENCE_H
#define RACETAPE_PROFILE_DEPENDENCE_H

#include "recorder/code/cubin/disassembly.h"

enum addressing {
    ADDRESSING_REGULAR,
    ADDRESSING_CLAMPED,    /* Regular, but for a minimum or maximum. */
    ADDRESSING_DATA_BOUND, /* It depends on values that differ among the lanes and were loaded. */
};

/* One for each instruction, for the caller to free. NULL if memory runs out. */
enum addressing *find_addressings(const struct code *code);

#endif
