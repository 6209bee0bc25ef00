/* The registers and predicates that a machine instruction reads and writes. */
#ifndef RACETAPE_CUBIN_OPERANDS_H
#define RACETAPE_CUBIN_OPERANDS_H

#include "recorder/code/cubin/instruction.h"

/* These two err on the side of true. */
bool may_set_predicate(const struct instruction *instruction, unsigned predicate);
bool may_move_address(const struct instruction *instruction, const struct instruction *shared_load);

bool have_one_address(const struct instruction *shared_load, const struct instruction *other);

/* Whether its guard is one of the threads' predicates, and not one of the warp's. */
bool has_thread_guard(const struct instruction *instruction);

enum use_kind {
    USE_UNKNOWN,    /* Then the rest is zero. */
    USE_COMPUTES,   /* The result is a function of the sources. */
    USE_CLAMPS,     /* That function is a minimum or maximum. */
    USE_READS_LANE, /* The result is the thread's index or lane. */
    USE_ACCESSES,   /* The first source is the address, and the results come from memory. */
};

struct register_use {
    enum use_kind kind;
    uint8_t sources[3]; /* ZERO_REGISTER stands for none. */
    uint8_t result, result_count;
};

/* Good enough for an estimate, but not for a proof: it covers the common integer instructions and
 * accesses, and ignores predicates, uniform registers and the high halves of 64-bit values. */
struct register_use register_use_of(const struct instruction *instruction);

#endif
