/* The dependence of a kernel for launches with certain arguments, which is called a variant.
 *
 * Library kernels have paths for many modes, such as a split reduction or a table of pointers, and
 * their arguments have room for more dimensions or tensors than a launch fills. So in general they
 * do not repeat, or too many bits decide. A variant leaves out what the launch does not run or
 * read. It holds for the launches that agree with that one in its own deciding bits.
 *
 * The trace has one table of sites for all launches. It is made for the first, and each variant is
 * fitted to it. */
#ifndef RACETAPE_FLOW_VARIANTS_H
#define RACETAPE_FLOW_VARIANTS_H

#include "recorder/code/flow/program.h"

/* All zero for a kernel without variants. */
struct variant_source {
    struct program program;
    struct site_dependence *sites; /* As the trace has them. */
    bool is_useful; /* The first launch's variant is not just the general dependence. */
};

/* Takes over the program. Returns the dependence that holds for all launches. `first` may be NULL.
 * If the program has failed or memory runs out, `sites` is NULL. */
struct dependence prepare_variants(struct variant_source *source, struct program program,
                                   const struct launch_values *first);

/* Any thread may call it. */
struct dependence find_variant(const struct variant_source *source,
                               const struct launch_values *launch);

bool dependences_equal(const struct dependence *a, const struct dependence *b);

void variant_source_release(struct variant_source *source);

#endif
