/* Describes a kernel of a rewritten module in the trace: its sites and steps, and its callees'. */
#ifndef RACETAPE_ENGINES_STEP_TABLES_H
#define RACETAPE_ENGINES_STEP_TABLES_H

#include "recorder/code/cubin/cubin.h"
#include "recorder/code/rewrite/rewrite.h"

void write_inline_kernel(const struct plan *plan, const struct cubin *cubin, uint64_t id,
                         const char *name);

#endif
