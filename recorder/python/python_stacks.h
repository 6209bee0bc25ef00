/* The Python stack of a call. On a thread of autograd it goes on with that of the thread which
 * waits in backward(). */
#ifndef RACETAPE_PYTHON_PYTHON_STACKS_H
#define RACETAPE_PYTHON_PYTHON_STACKS_H

#include "recorder/python/cpython.h"

enum {
    MAX_PYTHON_DEPTH = 96,
};

struct python_stack {
    size_t depth;
    const struct python_place *places[MAX_PYTHON_DEPTH]; /* Innermost first. They last. */
};

/* Until then, and without a known interpreter, there are no stacks. */
void python_stacks_start(void);

/* Quickly tells this thread's stack from all others. It is 0 if there is none. */
uint64_t key_of_python_stack(bool is_autograd);

/* The stack whose key this thread has just taken. The caller frees it. NULL if memory runs out. */
struct python_stack *read_python_stack(void);

#endif
