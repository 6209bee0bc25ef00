/* The dependence of a kernel that the binary engine records, from its machine code. */
#ifndef RACETAPE_CUBIN_KERNEL_DEPENDENCE_H
#define RACETAPE_CUBIN_KERNEL_DEPENDENCE_H

#include "recorder/code/cubin/disassembly.h"
#include "recorder/code/flow/variants.h"

/* For the name of a dense routine, an extended pattern for the path of its library; else NULL. */
const char *library_of_routine(const char *kernel);

/* As prepare_variants, but it keeps only useful ones. It also gives the graph's instructions their
 * `pointer` and RT_SITE_DECIDING; they must have been through mark_polls and find_modifiers.
 * `functions` are the graph's, one for each symbol of the cubin. A dense routine is trusted only if
 * its library has launched it. */
struct dependence find_kernel_dependence(const struct kernel_graph *kernel,
                                         const struct code *functions, size_t entry,
                                         bool is_from_library, const struct launch_values *first,
                                         struct variant_source *variants);

#endif
