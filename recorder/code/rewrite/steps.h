/* One function for each kind of instruction. It adds the steps that describe the current
 * statement, and the code that fills their cells. That code goes before the statement, unless
 * the function changes the rewriter's side. */
#ifndef RACETAPE_REWRITE_STEPS_H
#define RACETAPE_REWRITE_STEPS_H

#include "recorder/code/rewrite/values.h"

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

/* accesses.c */
void record_access(struct rewriter *rewriter);

/* copies.c */
void record_copy(struct rewriter *rewriter);
void record_bulk_copy(struct rewriter *rewriter);
void record_tensor_copy(struct rewriter *rewriter);
void record_remote_store(struct rewriter *rewriter);
void record_group(struct rewriter *rewriter);

/* matrices.c */
void record_matrix_rows(struct rewriter *rewriter);
void record_matrix_tile(struct rewriter *rewriter);
void record_product(struct rewriter *rewriter);

/* barriers.c */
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

#endif
