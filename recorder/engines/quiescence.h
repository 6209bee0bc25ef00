/* Lets a thread change a context's code while nothing runs there.
 *
 * The driver would wait for running kernels, and those may wait for a launch that is yet to come.
 * So the waiting is done here, and given up after a while. Meanwhile the gate holds back the calls
 * of other threads that start work or load code. */
#ifndef RACETAPE_ENGINES_QUIESCENCE_H
#define RACETAPE_ENGINES_QUIESCENCE_H

#include "recorder/transport/contexts.h"

/* Around each such call. They nest. */
void gate_enter(void);
void gate_leave(void);

/* A stream is about to be captured, or is no longer. Its capture may spread to any context. */
void count_captures(int change);
bool is_capturing(void);

struct patience {
    double silent_seconds; /* For which the context may send no packet. */
    double seconds;
};

/* For a thread that has entered. False if the context has not come to rest in time, and during a
 * capture. After true, gate_open follows. */
bool gate_close(struct context *context, struct patience patience);
void gate_open(void);

#endif
