/* Finds the calling thread's return addresses. Unwinding takes microseconds, as much as a whole
 * call to CUDA, but a loop calls from the same few stacks. So each thread caches its last ones with
 * the stack slots that held their return addresses, and reuses one whose slots still hold the
 * same. */
#ifndef RACETAPE_OUTPUT_UNWINDING_H
#define RACETAPE_OUTPUT_UNWINDING_H

#include <stdint.h>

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
