/* Each of these adds the steps of the present statement, and the code that fills their cells. The
 * code goes before the statement until they say otherwise. */
#ifndef RACETAPE_PTX_STEPS_H
#define RACETAPE_PTX_STEPS_H

#include "recorder/code/ptx/values.h"

enum {
    UNIT_BYTES = 16, /* The most that one step covers in a lane, unless it is a span. */
};

/* accesses.c */
void record_access(struct rewriter *rewriter);

/* As many steps as `bytes`, a mask of up to 64, needs. */
void add_access_steps(struct rewriter *rewriter, struct rt_step step, uint64_t bytes);

static inline uint64_t first_bytes(uint64_t count) {
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

/* same_values.c. Returns the bit that is set if the lanes that store to one address, of which there
 * are some, store one value. */
uint32_t watch_stored_values(struct rewriter *rewriter, uint32_t cell);

/* copies.c */
void record_copy(struct rewriter *rewriter);
void record_bulk_copy(struct rewriter *rewriter);
void record_tensor_copy(struct rewriter *rewriter);
void record_remote_store(struct rewriter *rewriter);
void record_group(struct rewriter *rewriter);

/* Without `size`, the step's argument has it. */
void add_span(struct rewriter *rewriter, struct rt_step step, uint64_t site, uint64_t flags,
              const struct operand *size);

/* matrices.c */
void record_matrix_rows(struct rewriter *rewriter);
void record_matrix_tile(struct rewriter *rewriter);
void record_product(struct rewriter *rewriter);

/* meetings.c */
void record_fence(struct rewriter *rewriter);
void record_barrier(struct rewriter *rewriter);
void record_syncwarp(struct rewriter *rewriter);
void record_cluster_barrier(struct rewriter *rewriter);
void record_mbarrier(struct rewriter *rewriter);
void record_grid_control(struct rewriter *rewriter);

/* Leaves it in %rt_w, as the trace has it. */
void load_mbarrier(struct rewriter *rewriter, const struct operand *mbarrier, enum form form);

/* With its ticket and address. Its value is `number` if that is not NULL. */
struct rt_step mbarrier_step(struct rewriter *rewriter, const struct operand *mbarrier,
                             enum form form, enum rt_mbarrier_action action, uint64_t value,
                             const struct operand *number);

/* waits.c. The present statement waits at a barrier. */
void mark_wait(struct rewriter *rewriter, uint64_t site);

/* calls.c */
void record_heap_call(struct rewriter *rewriter);

/* With the stores of its parameters and the loads of its results. */
struct text text_of_call(const struct function *function, const struct statement *call);

#endif
