/* Where the branches and calls in a function's section lead. */
#ifndef RACETAPE_CUBIN_JUMPS_H
#define RACETAPE_CUBIN_JUMPS_H

#include "recorder/code/cubin/disassembly.h"

/* `from` and `to` count instructions. Calls within the section are jumps too; returns are not. */
typedef void jump_visitor(void *context, size_t from, size_t to);
void visit_jumps(const struct code *code, jump_visitor *visit, void *context);

#endif
