/* Makes the Nth call of a kind fail. It stands in for the C library's functions in the whole
 * program, so it also counts the calls of SQLite, zstd and the C library itself. */
#ifndef RACETAPE_TESTS_INJECTOR_H
#define RACETAPE_TESTS_INJECTOR_H

#include <stdbool.h>
#include <stdint.h>

enum fault_kind {
    FAULT_NONE,
    FAULT_ALLOCATION, /* Of memory, a mapping or a thread. */
    FAULT_WRITE,      /* Also creating, growing, syncing, closing and renaming. */
    FAULT_REMOVAL,
};

struct fault {
    enum fault_kind kind;
    bool lasts;   /* All later calls fail too. */
    uint64_t nth; /* From 1. With 0, calls are only counted. */
};

/* What the program holds. */
struct holdings {
    int64_t blocks, descriptors, threads;
};

/* No other thread may be running. */
void arm_fault(struct fault fault);

/* Returns how many calls of the kind were made since arm_fault, also by a child that armed it. */
uint64_t disarm_fault(void);

/* The errno value of such a fault. A thread that cannot start gives EAGAIN instead. */
int error_of(enum fault_kind kind);

/* From now on stdout goes through write and close, which the C library's own does not. */
void expose_standard_output(void);

struct holdings current_holdings(void);

#endif
