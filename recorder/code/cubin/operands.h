/* The registers of an instruction, as far as its form does not matter. */
#ifndef RACETAPE_CUBIN_OPERANDS_H
#define RACETAPE_CUBIN_OPERANDS_H

#include "recorder/code/cubin/instruction.h"

/* Both may say so of an instruction that does not. */
bool may_set_predicate(const struct instruction *instruction, unsigned predicate);
bool may_move_address(const struct instruction *instruction, const struct instruction *shared_load);

bool have_one_address(const struct instruction *shared_load, const struct instruction *other);

/* Whether its guard is one of the threads' predicates, and not one of the warp's. */
bool has_thread_guard(const struct instruction *instruction);

#endif
