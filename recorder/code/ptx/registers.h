/* How many registers a rewritten kernel may have. */
#ifndef RACETAPE_PTX_REGISTERS_H
#define RACETAPE_PTX_REGISTERS_H

#include "recorder/code/ptx/stretch.h"
#include "recorder/code/rewrite/rewrite.h"

/* For the present function, which has a body. */
void limit_registers(const struct rewriting *rewriting, const struct rewriter *rewriter);

/* The directive, perhaps none, by which it keeps its number where it is not recorded. */
const char *plain_tuning(const struct rewriting *rewriting, const struct rewriter *rewriter);

#endif
