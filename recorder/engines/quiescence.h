/* The quiescence lock lets a thread change a context's code while nothing runs there. It is a
 * read-write lock, and is used only if launches may run natively. Each API call that starts work or
 * loads code holds it shared. To change code, such a call takes it exclusively, and waits until the
 * context is idle.
 *
 * The driver would wait for running kernels by itself, but those may wait for a launch that is yet
 * to come. So the waiting is done here, and given up after a while. */
#ifndef RACETAPE_ENGINES_QUIESCENCE_H
#define RACETAPE_ENGINES_QUIESCENCE_H

#include "recorder/transport/contexts.h"

/* Around each such call. They nest. */
void quiescence_enter(void);
void quiescence_leave(void);

/* A stream is about to be captured, or is no longer. Its capture may spread to any context. */
void count_captures(int change);
bool is_capturing(void);

enum urgency {
    ONLY_IF_IDLE,
    IF_AFFORDABLE, /* While changes of code have taken a small share of the program's time. */
    REQUIRED,
};

/* For a thread that has entered. False if the context is not idle in time, and during a capture.
 * After true, end_code_change follows. */
bool begin_code_change(struct context *context, enum urgency urgency);
void end_code_change(void);

#endif
