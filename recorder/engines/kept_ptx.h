/* What the binary engine learns from the PTX that a cubin has kept, if it has. */
#ifndef RACETAPE_ENGINES_KEPT_PTX_H
#define RACETAPE_ENGINES_KEPT_PTX_H

#include "recorder/code/cubin/analyses.h"

/* Empty when zeroed. It is read from the cubin once it is needed. */
struct kept_ptx {
    bool is_open, is_parsed;
    struct ptx_lines lines;
    uint32_t *value_uses; /* For each line. NULL if the text could not be parsed. */
};

/* Adds to the flags and scopes of the function's instructions. */
void consult_ptx(struct kept_ptx *ptx, struct code *code);

const struct ptx_lines *kept_ptx_lines(struct kept_ptx *ptx, const struct cubin *cubin);
void kept_ptx_release(struct kept_ptx *ptx);

#endif
