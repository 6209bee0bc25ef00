/* Reads from an instruction what the Sanitizer API's callbacks do not tell. */
#ifndef RACETAPE_CUBIN_INSTRUCTION_H
#define RACETAPE_CUBIN_INSTRUCTION_H

#include "racetape/records.h"
#include "recorder/code/cubin/control.h"

enum {
    INSTRUCTION_BYTES = 16,
};

/* What an instruction does besides its access, if it has one. */
enum trait {
    TRAIT_CALLS_BACK = 1 << 0, /* Or may, although it is no site. */
    TRAIT_MEETS = 1 << 1,      /* At an mbarrier or the cluster's barrier. */
    TRAIT_ARRIVES = 1 << 2,    /* At an mbarrier, if the callback says so. */
    TRAIT_COMMITS = 1 << 3,    /* A group of bulk copies. */
    TRAIT_LISTS_LANES = 1 << 4,
    TRAIT_YIELDS = 1 << 5,
    TRAIT_RETRIES = 1 << 6,     /* The compiler's own compare-and-swap, in a loop. */
    TRAIT_SKIPS_LANES = 1 << 7, /* Not all name a row of its matrices. */
};

struct instruction {
    uint8_t operation; /* enum rt_operation, or 0 if the instruction is no site. */
    uint8_t space;
    uint8_t scope;
    uint16_t flags; /* enum rt_site_flag */
    bool calls, waits_for_grid, triggers_next_grid;
    uint8_t traits;
    uint8_t releases, acquires; /* The scopes of a fence. */
    uint16_t signals;           /* The barriers at which a bar.arrive may arrive. */
    uint32_t unrecorded;
    struct control control;
    uint64_t words[2];
};

static inline bool is_atomic(const struct instruction *instruction) {
    return instruction->operation == RT_OP_ATOMIC ||
           instruction->operation == RT_OP_COMPARE_AND_SWAP;
}

bool is_nop(const uint8_t *code);
bool is_barrier_arrive(const uint8_t *code);

/* `architecture` is the compute capability times ten. */
struct instruction decode_instruction(const uint8_t *code, unsigned architecture);

#endif
