/* How many registers a rewritten kernel may have. */
#ifndef RACETAPE_REWRITE_REGISTERS_H
#define RACETAPE_REWRITE_REGISTERS_H

#include "recorder/code/rewrite/rewrite.h"
#include "recorder/code/rewrite/rewriter.h"

/* Sets the limit of the current function, which has a body. */
void limit_registers(const struct rewriting *rewriting, const struct rewriter *rewriter);

/* The directive, perhaps empty, by which uninstrumented code keeps its number of registers. */
const char *directive_to_keep_registers(const struct rewriting *rewriting,
                                        const struct rewriter *rewriter);

#endif
