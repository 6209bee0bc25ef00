/* Lowers a kernel's machine code to a program (recorder/code/flow/program.h).
 *
 * Each register is a variable, a uniform one too: ptxas uses those only where every thread could
 * have its own. An instruction becomes a few operations, all under its guard. They compute
 * temporaries first, since a result may also be a source. */
#ifndef RACETAPE_CUBIN_LOWERING_H
#define RACETAPE_CUBIN_LOWERING_H

#include "recorder/code/cubin/values.h"
#include "recorder/code/flow/program.h"
#include "support/map.h"

enum {
    WORD_BITS = 32,
    REDUCED_AT_BARRIER = ALL_REGISTERS + 1, /* A variable; those before it are the registers. */
    STACK_POINTER_REGISTER = 1,
};

/* The low halves of a test for equality of 64 bits, as variables. */
struct low_comparison {
    uint32_t sides[2];
    unsigned test;
};

struct lowering {
    struct program program;
    const struct cubin *cubin;
    uint32_t parameters_start; /* In the first bank of constants. */
    uint32_t zero, one;        /* Variables. */
    struct map spill_slots;    /* From an offset in the stack to a variable. */
    struct low_comparison comparisons[ALL_REGISTERS - PREDICATES]; /* Since the last label. */

    /* Of the present instruction. */
    struct evaluator *evaluator; /* For its function. */
    size_t index;                /* In that. */
    const struct instruction *instruction;
    struct effects effects;
    uint32_t site, guard;
    bool is_guard_negated;
    int64_t frame;    /* How far the stack pointer is from where it began. */
    bool is_gathered; /* Threads may come to it from other instructions for an exchange. */
};

static inline uint32_t variable_of(unsigned reg) {
    return reg + 1;
}

/* Bits of the instruction's second word. */
static inline unsigned modifier_bits(const struct lowering *lowering, unsigned first,
                                     unsigned count) {
    return (unsigned)rt_unpack(lowering->instruction->words[1], first, count);
}

/* routines.c. `functions` are those of the graph, one for each of `count` symbols. A site's index
 * is its node. */
struct program lower_machine_code(const struct kernel_graph *kernel, const struct code *functions,
                                  size_t count, enum trust trust);

/* variables.c */

/* These two add an operation under the guard. The second returns its result, a new variable. */
void emit_effect(struct lowering *lowering, struct operation operation);
uint32_t emit_value(struct lowering *lowering, struct operation operation);

uint32_t emit_complement(struct lowering *lowering, unsigned bits, uint32_t a);
uint32_t emit_number(struct lowering *lowering, uint64_t number);
uint32_t emit_pair(struct lowering *lowering, enum operation_kind kind, unsigned bits, uint32_t a,
                   uint32_t b);

/* These two leave out the operand's negation. */
uint32_t read_word(struct lowering *lowering, const struct operand *operand, unsigned word);
uint32_t read_whole(struct lowering *lowering, const struct operand *operand);

/* Makes a source of the operation, and when it has no room, first joins those that it has. */
void take_source(struct lowering *lowering, struct operation *operation, uint32_t source);
void take_operand(struct lowering *lowering, struct operation *operation,
                  const struct operand *operand);

/* An OP_COMPUTE of all sources and conditions. */
struct operation computation_of_all(struct lowering *lowering);

/* Of one bit, with its negation. */
uint32_t read_condition(struct lowering *lowering, const struct operand *condition);

/* The result takes all bits of `value`, and the flags their variables, which may be 0. */
void set_results(struct lowering *lowering, uint32_t value, uint32_t p, uint32_t q);

/* Each word of the result, and each flag, becomes an operation like this. */
void set_all_results(struct lowering *lowering, struct operation operation);

/* constants.c */

/* `bytes` at the operand's offset, to which `index` is added unless it is 0. */
uint32_t read_constant(struct lowering *lowering, struct operand constant, unsigned bytes,
                       uint32_t index);

/* The symbol whose address lies at that offset of ADDRESS_BANK, or 0. */
size_t symbol_in_bank(const struct cubin *cubin, uint32_t offset);

void lower_constant_load(struct lowering *lowering);
void lower_special_register(struct lowering *lowering);

/* arithmetic.c takes the effects from EFFECT_MOVE to EFFECT_UNPACK, and EFFECT_COMPUTE. */
void lower_computation(struct lowering *lowering);

/* events.c takes those from EFFECT_EXCHANGE to EFFECT_TENSOR_COPY, and EFFECT_MULTIPLY. */
void lower_event(struct lowering *lowering);

/* For any other instruction, if it shows in the trace or synchronises. */
void lower_plain_event(struct lowering *lowering);

#endif
