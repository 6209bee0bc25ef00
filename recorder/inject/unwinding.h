/* The calling thread's return addresses, quickly if it has lately come the same way. */
#ifndef RACETAPE_INJECT_UNWINDING_H
#define RACETAPE_INJECT_UNWINDING_H

#include <stdint.h>

enum {
    MAX_STACK_DEPTH = 64,
};

/* Innermost first, from the one into the caller; then zeros. */
void unwind(uintptr_t addresses[MAX_STACK_DEPTH]);

#endif
