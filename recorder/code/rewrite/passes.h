/* The passes that rewrite.c runs on each function. */
#ifndef RACETAPE_REWRITE_PASSES_H
#define RACETAPE_REWRITE_PASSES_H

#include "recorder/code/rewrite/rewrite.h"
#include "recorder/code/rewrite/rewriter.h"

/* Partitions a function's basic blocks into stretches, and adds the recording to each statement.
 *
 * A block continues the stretch that is open on all edges into it. An innermost loop is tried as
 * one folded stretch, then as a spin, and is otherwise recorded block by block.
 *
 * With a timeout, a thread sends its log before it may wait, since the host cannot reach the log
 * of a hung thread. */
void add_recording(struct rewriter *rewriter);

/* These two add to the plan what needs no code. The first follows add_recording. */
void plan_grid_order(const struct rewriter *rewriter);
void plan_constant_reads(struct rewriter *rewriter);

/* Adds a kernel's dependence to the plan, once all functions have their sites. */
void plan_dependence(const struct rewriting *rewriting, const struct module *module,
                     const struct function_summary *summaries, struct plan *plan, size_t kernel);

/* Uninstrumented clones of functions, which run the launches and blocks that are left out of a
 * recording at native speed. A clone is named with CLONE_PREFIX, and calls only clones.
 * `directives` go before its body. */
void add_clone(const struct rewriter *rewriter, const char *directives);

/* Has the function itself call those clones. */
void call_clones(const struct rewriter *rewriter);

/* Sends the blocks outside the sample to a second body, which shares the variables of the first.
 * Call it after add_recording. */
void add_unsampled_body(struct rewriter *rewriter);

/* Sets how many registers the current function may have. It must have a body. */
void limit_registers(const struct rewriting *rewriting, const struct rewriter *rewriter);

/* The directive, perhaps empty, by which uninstrumented code keeps its number of registers. */
const char *directive_to_keep_registers(const struct rewriting *rewriting,
                                        const struct rewriter *rewriter);

/* Lets an extracted kernel use the variables of the module that it came from. */
void bind_variables(const struct module *module, struct edits *edits);

/* nvlink lays out several shared variables in another order and alignment than ptxas, and so
 * changes what an overrun hits. So a module that is linked gets one array in their place, in which
 * they lie as ptxas would have put them. The first returns false if that is not known. */
bool plan_shared_layout(const struct module *module, struct plan *plan);
void merge_shared_variables(const struct module *module, const struct shared_layout *layout,
                            struct edits *edits);

#endif
