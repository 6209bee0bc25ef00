/* One function for each kind of instruction. It adds the steps that describe the current
 * statement, and the code that fills their cells. That code goes before the statement, unless
 * the function changes the rewriter's side. */
#ifndef RACETAPE_REWRITE_STEPS_H
#define RACETAPE_REWRITE_STEPS_H

#include "recorder/code/rewrite/rewriter.h"

enum {
    UNIT_BYTES = 16, /* The most that one step covers in a lane, unless it is a span. */
};

/* A mask of the low `count` bits. */
static inline uint64_t first_bytes(uint64_t count) {
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

/* Calls the function for that kind, under the statement's guard. A stretch must be open. */
void record_instruction(struct rewriter *rewriter, enum kind kind);

/* Adds as many steps as `bytes`, a mask of up to 64, needs. */
void add_access_steps(struct rewriter *rewriter, struct rt_step step, uint64_t bytes);
/* Adds a step for `size` bytes in a row. If that is NULL, the step's argument has their number. */
void add_span(struct rewriter *rewriter, struct rt_step step, uint64_t site, uint64_t flags,
              const struct operand *size);

/* access_steps.c */
void record_access(struct rewriter *rewriter);
uint64_t touched_bytes(const struct rewriter *rewriter, const struct statement *statement);

/* harmless_accesses.c */

/* Of the current store, as struct rt_site has it. */
uint64_t stored_value(const struct rewriter *rewriter);

/* A selp that alone uses the value of the current statement, if that loads a variable. */
struct choice {
    bool may_discard;
    struct term predicate; /* Empty if it is computed only after the load. */
    bool keeps_if;
};
struct choice choice_after_load(const struct rewriter *rewriter);

/* copy_steps.c */

/* Of a bulk or tensor copy. */
enum form form_of_target(const struct statement *statement);
enum form form_of_source(const struct statement *statement);

void record_copy(struct rewriter *rewriter);
void record_bulk_copy(struct rewriter *rewriter);
void record_tensor_copy(struct rewriter *rewriter);
void record_remote_store(struct rewriter *rewriter);
void record_group(struct rewriter *rewriter);

/* matrix_steps.c */
void record_matrix_rows(struct rewriter *rewriter);
void record_matrix_tile(struct rewriter *rewriter);
void record_product(struct rewriter *rewriter);

/* collective_steps.c */
void record_collective(struct rewriter *rewriter);

/* barrier_steps.c */
void record_fence(struct rewriter *rewriter);
void record_barrier(struct rewriter *rewriter);
void record_syncwarp(struct rewriter *rewriter);
void record_cluster_barrier(struct rewriter *rewriter);
void record_mbarrier(struct rewriter *rewriter);

/* Leaves its address in %rt_w, in the form that the trace has. */
void load_mbarrier(struct rewriter *rewriter, const struct operand *mbarrier, enum form form);

/* Fills the cells of its ticket and address. Its value is `number`, or `value` if that is NULL. */
struct rt_step mbarrier_step(struct rewriter *rewriter, const struct operand *mbarrier,
                             enum form form, enum rt_mbarrier_action action, uint64_t value,
                             const struct operand *number);

/* values.c adds the code that puts operands into cells. */

/* Of the current statement, which is refused if it lacks it. */
const struct operand *operand(const struct rewriter *rewriter, size_t index);

/* NULL unless the register has one value wherever it is in scope. */
const struct statement *only_definition(const struct reg *reg);

/* Leaves its low 32 bits if it is. */
bool is_constant(const struct operand *operand, int64_t *value);

/* False for NULL. */
bool is_arithmetic(const struct statement *statement);

/* Leaves the value's distance from it. */
struct base base_of(const struct operand *value, enum form form, int64_t *distance);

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

/* probe_calls.c adds the calls of recorder/device/probe_runtime.cu before the accesses and barriers
 * that probe_tasks.h selects. */

/* Once for each function, before the others. */
void begin_probes(struct rewriter *rewriter);

/* For the site that was added last. */
void probe_access(struct rewriter *rewriter);

/* For a barrier of the whole block, with this site. */
void probe_barrier(struct rewriter *rewriter, uint64_t site);

#endif
