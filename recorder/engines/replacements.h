/* Has the driver load rewritten modules in place of the program's. A replacement is the cubin that
 * ptxas has made of one rewritten PTX text, or the reason why there is none. It is kept for the
 * life of the process, since the driver may read it at any later time.
 *
 * NVIDIA does not promise that the driver takes a replaced parameter. So each replacement has a
 * marker, a variable named after its hash, and a module counts as rewritten only if it arrives with
 * one. */
#ifndef RACETAPE_ENGINES_REPLACEMENTS_H
#define RACETAPE_ENGINES_REPLACEMENTS_H

#include "recorder/code/cubin/cubin.h"
#include "recorder/code/images/ptx_source.h"
#include "recorder/code/rewrite/rewrite.h"

/* For an extracted kernel, whose text it takes over. Returns NULL and sets `cubin`, or else the
 * reason why there is none. */
const char *replace_kernel(struct ptx_source *source, const void **cubin, size_t *size);

/* NULL unless it is a rewritten module. */
const struct plan *plan_of_module(const struct cubin *cubin);

/* Why a kernel of another module, which may be NULL, is left to the binary engine. */
const char *reason_for_binary_engine(const struct cubin *cubin, const char *kernel);

bool is_inline_engine_demanded(void);

/* Whether a plain kernel is left to the binary engine until it is worth compiling. */
bool may_spare_plain_kernels(void);

#endif
