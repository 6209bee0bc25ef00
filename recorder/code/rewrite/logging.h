/* The added code that keeps a function's log. The log is an array in the function's frame, which
 * recorder/device/runtime.cu empties when it is full, before a call of a function that records,
 * and at the function's end. */
#ifndef RACETAPE_REWRITE_LOGGING_H
#define RACETAPE_REWRITE_LOGGING_H

#include "recorder/code/rewrite/rewriter.h"

struct log {
    uint32_t cells;
    bool may_fill; /* Then each entry must first ask for room. */
};

const char *code_to_begin_function(struct arena *arena, struct log log);

/* Adds the code that empties the log, which ends the stretch. */
void send_log(struct rewriter *rewriter);
/* `end` is a ret, exit or trap, or NULL where the function ends without one. */
const char *code_to_leave(const struct rewriter *rewriter, const struct statement *end);

/* Leaves the ticket in %rt_v. */
const char *code_to_take_ticket(void);

/* The log at a place within a stretch: how far it can be read. */
struct open_log {
    const char *end;        /* A register. */
    uint32_t written_bytes; /* Of the open entry, or 0 if that has all its cells. */
};

/* Adds the code after which the log can be read as it is at the current statement. */
struct open_log show_open_log(struct rewriter *rewriter);

/* Has the runtime examine the address in %rt_v, for an access that %rt_y describes. */
const char *code_to_examine(struct arena *arena, struct open_log log, uint64_t site);

/* Before a thread ends its launch by a trap: it gives the other warps time to send their logs. */
/* The next round of a folded loop starts a new entry. After a rare call, this spares the loop from
 * keeping its strides in memory. */
const char *code_to_forget_rounds(struct arena *arena, const struct stretch *stretch);
const char *code_to_linger(struct rewriter *rewriter);

/* Opens an entry. A folded loop is only prepared by this, and opens entries as rounds end. */
const char *code_to_open(struct rewriter *rewriter, const struct stretch *stretch, struct log log);
const char *code_to_end_round(struct rewriter *rewriter, const struct stretch *stretch,
                              struct log log);

#endif
