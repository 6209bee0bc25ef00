/* Describes a kernel of the inline engine in the trace, from its module's plan: its sites and
 * steps, and those of its callees. */
#ifndef RACETAPE_ENGINES_STEP_TABLES_H
#define RACETAPE_ENGINES_STEP_TABLES_H

#include "recorder/code/cubin/cubin.h"
#include "recorder/code/rewrite/rewrite.h"

void write_inline_kernel(const struct plan *plan, const struct cubin *cubin, uint64_t id,
                         const char *name);

#endif
