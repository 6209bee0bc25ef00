/* Adds the code that puts operands into cells. */
#ifndef RACETAPE_REWRITE_VALUES_H
#define RACETAPE_REWRITE_VALUES_H

#include "recorder/code/rewrite/rewriter.h"

/* Of the current statement, which is refused if it lacks it. */
const struct operand *operand(const struct rewriter *rewriter, size_t index);

/* Whether it is the same in all rounds of the current loop. */
bool is_invariant(const struct rewriter *rewriter, const struct operand *operand);

/* Loads the low 32 bits of a register, a number or a variable's address. */
void load_narrow(struct rewriter *rewriter, const char *target, struct term term);
void load_wide(struct rewriter *rewriter, const char *target, struct term term);
void load_number(struct rewriter *rewriter, const char *target, const struct operand *number);

/* Loads the address as the program has it, into %rt_w if the form is narrow and else into %rt_v. */
void load_address(struct rewriter *rewriter, const struct operand *address, enum form form,
                  int64_t added);

/* Turns an address that has been loaded into the form that a cell holds. */
void convert_address(struct rewriter *rewriter, enum form form);

/* For a space among the modifiers of the current statement. */
enum form form_of_space(const struct rewriter *rewriter, enum rt_space space);

/* An access step with its cell, offset and the flags for its space. */
struct rt_step step_at(struct rewriter *rewriter, const struct operand *address, enum form form);

/* The same for an address that has been loaded, and may have been changed. */
struct rt_step step_at_loaded(struct rewriter *rewriter, enum form form, bool is_invariant);

uint32_t cell_of_number(struct rewriter *rewriter, const struct operand *number);
uint32_t cell_of_ticket(struct rewriter *rewriter);

#endif
