/* The decoded instructions of a function's section, without the padding at its end. */
#ifndef RACETAPE_CUBIN_DISASSEMBLY_H
#define RACETAPE_CUBIN_DISASSEMBLY_H

#include "recorder/code/cubin/cubin.h"
#include "recorder/code/cubin/instruction.h"

struct code {
    const struct cubin *cubin;
    struct symbol function;
    struct instruction *instructions; /* The caller frees it. */
    size_t count;
    uint64_t pc; /* Of the first one, once the caller has found it. */
};

/* `function` is a symbol's index. `instructions` is NULL if it has no code or memory runs out. */
struct code decode_function(const struct cubin *cubin, size_t function);

bool has_barrier_arrive(const struct cubin *cubin);

#endif
