/* Lowers a kernel's PTX to a program (recorder/code/flow/program.h). What it cannot follow it
 * refuses in an arena of its own, and then only the kernel's dependence is unknown. */
#ifndef RACETAPE_REWRITE_LOWERING_H
#define RACETAPE_REWRITE_LOWERING_H

#include "recorder/code/rewrite/rewriter.h"

/* The bytes of a parameter or result of a call, as a variable for each eight. */
struct passed_bytes {
    VECTOR(uint32_t) words;
};

struct binding {
    struct text name;
    struct passed_bytes *bytes;
};

/* One copy of a function. */
struct call_frame {
    const struct function *function;
    const struct function_summary *summary;
    uint32_t registers, labels, sites; /* The numbers before its first ones. */
    uint32_t end;                      /* The label to which it returns. */
    VECTOR(struct binding) bindings;
};

struct lowering {
    struct arena *arena;
    const struct module *module;
    const struct function_summary *summaries;
    struct program program;
    uint32_t *offsets;     /* Of the kernel's parameters. */
    uint32_t *first_sites; /* Of each function's statements, or 0 before it has been reached. */
    uint32_t carry;

    struct call_frame *frame;
    const struct statement *statement;
    uint32_t guard;
};

/* lowered_operands.c. What these add runs under the current statement's guard. */

void begin_statement(struct lowering *lowering, const struct statement *statement);
void lower_effect(struct lowering *lowering, struct operation operation);
uint32_t lower_value(struct lowering *lowering, struct operation operation);

/* Any function of two variables, either of which may be 0. */
uint32_t combined(struct lowering *lowering, uint32_t a, uint32_t b);

const struct operand *lowered_operand(const struct lowering *lowering, size_t index);
uint32_t value_of_register(const struct lowering *lowering, const struct reg *reg);
uint32_t read_term(struct lowering *lowering, struct term term);

/* Exact for a register, a variable's name or an integer, which is cut to `bits`. */
uint32_t read_operand(struct lowering *lowering, size_t index, unsigned bits);

/* Any function of the operands from `first` to before `end`. */
uint32_t read_operands(struct lowering *lowering, size_t first, size_t end);

void write_term(struct lowering *lowering, struct term term, uint32_t value);

/* To each register of the first operand. */
void write_results(struct lowering *lowering, uint32_t value);

/* NULL unless it is one of the formals. */
const struct formal *find_formal(const formal_list *formals, struct text name);
struct passed_bytes *passed_bytes_of(struct lowering *lowering, struct text name);
uint32_t passed_word(struct lowering *lowering, struct passed_bytes *bytes, uint64_t offset);

/* lowered_arithmetic.c, for a statement that is_pure. */
void lower_arithmetic(struct lowering *lowering);

/* lowered_effects.c */
enum memory_kind memory_of_instruction(const struct statement *statement);

/* For any other statement that neither branches nor calls. */
void lower_instruction(struct lowering *lowering, const struct semantics *semantics);

#endif
