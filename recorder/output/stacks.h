/* The host stacks of API calls. Capturing one only gives its return addresses and its places in
 * Python an id, which is quick. A thread of its own turns each new stack into frames and writes it,
 * so a stack's record may come later than the records that use its id. */
#ifndef RACETAPE_OUTPUT_STACKS_H
#define RACETAPE_OUTPUT_STACKS_H

#include <stdbool.h>
#include <stdint.h>

bool stacks_start(void);

/* The id of the caller's stack, or 0. */
uint64_t capture_stack(void);

/* Waits until all are written. */
void stacks_finish(void);

/* Finds the calling thread's return addresses. Unwinding takes microseconds, as much as a whole
 * call to CUDA, but a loop calls from the same few stacks. So each thread caches its last ones with
 * the stack slots that held their return addresses, and reuses one whose slots still hold the
 * same. */
enum {
    MAX_STACK_DEPTH = 64,
};

struct unwound {
    /* Innermost first, from the one into the caller; then zeros. */
    uintptr_t addresses[MAX_STACK_DEPTH];
    uint64_t id; /* 0, or what the caller left here when it last had these addresses. */
};

/* It lasts until this thread's next call. */
struct unwound *unwind(void);

#endif
