/* A program in static single assignment form, and the passes of find_dependence on it.
 *
 * A value is an operation whose sources and guard are values, which are numbered from 1. A guarded
 * assignment has become an OP_SELECT, and a variable that nothing has assigned an OP_VARYING. */
#ifndef RACETAPE_FLOW_SSA_H
#define RACETAPE_FLOW_SSA_H

#include "recorder/code/flow/dominance.h"
#include "recorder/code/flow/program.h"
#include "support/map.h"

enum {
    ENTRY_BLOCK = 0, /* It is empty, and so is the last one, at which all threads end. */
    WORD_BYTES = 8,
    HALF_BITS = 32,
};

struct phi_input {
    uint32_t value;
    uint32_t block; /* Of the assignment. */
};

struct value {
    struct operation operation; /* Its `bits` are never 0, and its `result` is that of a phi. */
    uint32_t block;
    /* Of a phi, in one order for all of its block. One that joins halves has those as sources. */
    struct phi_input *inputs;
    bool is_pruned; /* Its inputs may be equal only because a live one stands in for dead ones. */
};

struct ssa_block {
    uint32_t first, end; /* Operations. */
    uint32_t condition;  /* The value that decides where it leads, or 0. */
    uint32_t input_count;
    uint32_t end_of_values; /* Those that were made up to its end. */
    number_list phis;
};

struct ssa {
    struct budget budget;
    const struct program *program;
    VECTOR(struct ssa_block) blocks;
    struct flow_graph *graph;
    const struct dominance *dominance, *control; /* The second is of the reversed graph. */
    uint32_t *preorder;          /* The reachable blocks, by their position in the first. */
    VECTOR(struct value) values; /* In the preorder of dominance, phis aside. */
    bool *is_factor;             /* For each word of the arguments. */
    struct map constants, arguments, pairs; /* To their values. Not in the arena. */
};

static inline uint64_t low_bits(unsigned count) {
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

/* Valid until the next value is made. */
static inline const struct operation *operation_of(const struct ssa *ssa, uint32_t value) {
    return &ssa->values.items[value].operation;
}

#define FOR_EACH_INPUT(input, ssa, phi)                                                            \
    for (const struct phi_input *(input) = (phi)->inputs;                                          \
         (input) && (input) < (phi)->inputs + (ssa)->blocks.items[(phi)->block].input_count;       \
         (input)++)

/* ssa_blocks.c fills in the blocks, the graph and both dominances. */
void find_ssa_blocks(struct ssa *ssa);

/* ssa.c then fills in the values. */
void find_ssa_values(struct ssa *ssa);

/* ssa_values.c */

/* May return an older value that is equal. */
uint32_t make_value(struct ssa *ssa, struct operation operation, uint32_t block);
uint32_t make_constant(struct ssa *ssa, uint64_t number);

/* Of an operation with a constant source, the other source, or else 0. */
uint32_t beside_constant(const struct ssa *ssa, const struct operation *operation,
                         uint64_t *constant);

/* Whether the address is that of a known byte of the arguments, which it adds to `offset`. */
bool is_fixed_argument(const struct ssa *ssa, uint32_t address, uint64_t *offset);

/* Calls `update` for each value, and again after it has returned true for a source or input. */
void propagate(struct ssa *ssa, bool (*update)(void *context, uint32_t value), void *context);

/* packed_bits.c */

/* The predicate that the operation takes out of a register again, or 0. */
uint32_t unpacked_predicate(struct ssa *ssa, const struct operation *operation);

/* The source of an OP_SELECT with which the other agrees in those bits, or 0. */
uint32_t unchanged_by_choice(const struct ssa *ssa, const struct operation *select, uint64_t bits);

/* pruning.c and trust.c, which change the values in place, come next where they apply. */
void prune_for_launch(struct ssa *ssa, const struct launch_values *launch);
void apply_trust(struct ssa *ssa);

/* The sum of the constants in an address of shared memory, and whether it has no other terms. */
struct shared_offset {
    int64_t constant;
    bool is_fixed;
};

struct shared_offset shared_offset_of(struct ssa *ssa, const struct operation *access);

/* pairs.c turns what is computed in halves of 32 bits into operations on whole addresses. A pair
 * that remains, and may be an address, gets a `number` of 1. */
void join_pairs(struct ssa *ssa);

/* bases.c finds for each value the address from which it is an offset. */

/* In a sum, the likelier address counts. */
enum likelihood {
    LIKELIHOOD_UNSEEN,
    LIKELIHOOD_NUMBER,
    LIKELIHOOD_POSSIBLE, /* Any word of the arguments or of memory. */
    LIKELIHOOD_DECLARED,
};

struct base {
    uint8_t likelihood;
    uint8_t memory; /* MEMORY_GENERIC if the base is not known. */
    /* In global memory, as `pointer` in struct rt_site. In the arguments, the value of its
     * OP_ADDRESS, or 0. */
    uint32_t origin;
    bool may_be_offset; /* From another address, such as one in shared memory. */
};

const struct base *find_bases(struct ssa *ssa);

/* The low bits in which an OP_AND or OP_OR may change an address that it aligns, or else 0. */
uint64_t aligned_bits(const struct ssa *ssa, const struct operation *operation, uint32_t *address);

/* With all bits below its highest. */
static inline uint64_t and_lower_bits(uint64_t bits) {
    return bits ? UINT64_MAX >> __builtin_clzll(bits) : 0;
}

#endif
