/* The code that keeps a function's log: an array in its frame, which recorder/device/runtime.cu
 * empties when it is full, before a call that records, and at the end. */
#ifndef RACETAPE_PTX_LOGGING_H
#define RACETAPE_PTX_LOGGING_H

#include "recorder/code/ptx/stretch.h"

struct log {
    uint32_t cells;
    bool may_fill;
};

const char *code_to_begin_function(struct arena *arena, struct log log);
const char *code_to_flush(void);
const char *code_to_exit(bool is_predictable);

/* Into %rt_v. */
const char *code_to_take_ticket(void);

/* For a folded loop, this comes before its first round, and the entry is opened at a round's end.
 */
const char *code_to_open(struct rewriter *rewriter, const struct stretch *stretch, struct log log);
const char *code_to_end_round(struct rewriter *rewriter, const struct stretch *stretch,
                              struct log log);

#endif
