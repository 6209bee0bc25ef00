/* How many instructions of each kind a function has, and how many it has executed. */
#ifndef RACETAPE_COMMAND_INSTRUCTION_MIX_H
#define RACETAPE_COMMAND_INSTRUCTION_MIX_H

#include "recorder/code/cubin/disassembly.h"
#include "recorder/config/budget/profile.h"

/* Bit N stands for enum instruction_kind N. Only the kinds that need no context. */
unsigned kinds_of_instruction(const struct instruction *instruction);

/* Adds to the kernel's counts, from its samples in that cubin. False if memory runs out. */
bool count_instructions(struct profiled_kernel *kernel, const struct code *code, uint64_t cubin,
                        uint64_t interval_cycles);

#endif
