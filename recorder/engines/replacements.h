/* Has the driver load rewritten modules in the place of the program's, and remembers why not. */
#ifndef RACETAPE_ENGINES_REPLACEMENTS_H
#define RACETAPE_ENGINES_REPLACEMENTS_H

#include "recorder/code/cubin/cubin.h"
#include "recorder/code/rewrite/rewrite.h"

/* `image` is the parameter of a call that is about to load it. What takes its place stays for good,
 * since the driver may read it at any later time. */
void replace_image(const void **image);

/* The same for a call that names a file. */
void replace_file(const char **path);

/* NULL unless it is a rewritten module. */
const struct plan *plan_of_module(const struct cubin *cubin);

/* Why a kernel of another module, which may be NULL, is left to the binary engine. */
const char *reason_for_binary_engine(const struct cubin *cubin, const char *kernel);

bool is_inline_engine_demanded(void);

#endif
