/* The dependence of a kernel that the binary engine records, from its machine code. */
#ifndef RACETAPE_CUBIN_KERNEL_DEPENDENCE_H
#define RACETAPE_CUBIN_KERNEL_DEPENDENCE_H

#include "recorder/code/cubin/disassembly.h"
#include "recorder/code/flow/dependence.h"

/* Also gives the graph's instructions their `pointer` and RT_SITE_DECIDING. They must have been
 * through mark_polls and find_modifiers. `functions` are the graph's, one for each symbol. */
struct dependence find_kernel_dependence(const struct kernel_graph *kernel,
                                         const struct code *functions, size_t count);

#endif
