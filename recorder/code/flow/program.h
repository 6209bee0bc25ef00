/* A kernel in a form that is the same for PTX and for machine code, and the analysis that finds its
 * dependence (dependence.h) from that.
 *
 * A program is a list of operations, which a thread runs from the first. They work on variables of
 * 64 bits, which may be assigned many times: registers of all kinds, predicates, temporaries, and
 * slots of local memory that no other access can reach. A lowering copies a callee into each call.
 *
 * An operation need not say what an instruction computes, only from what: OP_COMPUTE is always
 * right for arithmetic, and OP_VARYING for any result. The exact operations let pointers move, and
 * keep the unused bits of arguments from deciding. A kernel with an instruction whose effects are
 * not known gets no program. */
#ifndef RACETAPE_FLOW_PROGRAM_H
#define RACETAPE_FLOW_PROGRAM_H

#include "recorder/code/flow/dependence.h"

/* The sources are called a, b and c. */
enum operation_kind {
    OP_CONSTANT, /* `number` */
    OP_ARGUMENT, /* The `bits` that start at byte `number` of the arguments. */
    /* Of byte `number` in `memory`. In the arguments, an index that is added to it stays within the
     * next `bytes`. Only there need the number be right. */
    OP_ADDRESS,
    OP_COPY,
    /* a, which the code declares to be an address in `memory`. Unless that is generic or global, it
     * may be converted on the way. */
    OP_POINTER,
    OP_ADD, /* a + b */
    OP_SUBTRACT,
    /* Out of the 32-bit sum a + b. With it and OP_ADD, a pointer may be added to in halves:
     * low = a + b, carry = CARRY(a, b), high = (c + d) + carry, with the terms in any order. */
    OP_CARRY,
    OP_PAIR,        /* a + (b << 32), of two 32-bit values. */
    OP_SHIFT_RIGHT, /* a >> `number`, with zeros. The high half of a pair, if that is 32. */
    OP_SHIFT_LEFT,  /* a << `number` */
    OP_MULTIPLY,    /* a * b */
    OP_AND,
    OP_OR,
    OP_SELECT,  /* c ? a : b */
    OP_EQUAL,   /* Any function of whether a equals b. */
    OP_COMPUTE, /* Any function of the sources, the thread's place and the launch's shape. */
    /* Any function of b and c in the threads that a names, as a mask does. They may be at any
     * exchange with the same `number`. It needs an OP_EVENT too. Where all are at one instruction,
     * OP_COMPUTE will do. */
    OP_EXCHANGE,
    OP_VARYING, /* May differ between launches: a clock, a texel, an atomic's or a strong load's. */

    /* These two access `bytes` at a + `number` in `memory`. Without a, the address is not known,
     * and an OP_EVENT must name what decides it. An atomic is a store of an OP_VARYING. */
    OP_LOAD,
    OP_STORE, /* Of b, or of data that may vary if there is none. */
    OP_EVENT, /* The trace shows whether it runs, and its sources: a barrier, a mask, a size. */

    OP_LABEL, /* `number` is from new_label_number. It has no guard. */
    OP_JUMP,  /* To the label `number`. A computed jump is a row of guarded ones. */
    OP_EXIT,  /* As at the end of the list. */

    OP_PHI, /* Only in ssa.h. */
};

/* What an OP_EQUAL or OP_COMPUTE computes, where the lowering knows. */
enum function_kind {
    FUNCTION_UNKNOWN,
    /* Of a with b. `number` has the outcomes that give 1. If there is a c, equality gives that. */
    FUNCTION_COMPARE,
    FUNCTION_LOGIC, /* Of each bit. `number` is the same function of the TABLE_OF each source. */
    /* Each nibble of `number` picks one of the eight bytes of a and b, or with 8 added its sign. */
    FUNCTION_PERMUTE,
    FUNCTION_EXTENT, /* Of the grid along axis `number`, or of the block along `number` - 3. */
    FUNCTION_INDEX,  /* Within that extent. */
    FUNCTION_FETCH,  /* From memory, another thread or the loader, so it may be an address. */
};

enum {
    IF_LESS = 1,
    IF_EQUAL = 2,
    IF_GREATER = 4,
    COMPARES_SIGNED_WORDS = 8, /* Of 32 bits. */
    TABLE_OF_A = 0xf0,
    TABLE_OF_B = 0xcc,
    TABLE_OF_C = 0xaa,
};

/* An access to the first four is an event. */
enum memory_kind {
    MEMORY_GENERIC,
    MEMORY_GLOBAL,
    MEMORY_SHARED,
    MEMORY_VARIABLES, /* The module's in global memory, unless they are managed. For OP_ADDRESS. */
    MEMORY_CONSTANT,  /* Its variables in constant memory, and the tables of CUDA's mathematics. */
    MEMORY_LOCAL,
    MEMORY_ARGUMENTS,
};

/* Of those tables. They lie in global memory, but nothing writes them. */
#define MATH_TABLE_PREFIX "__cudart_"

enum {
    MOST_SOURCES = 3,
};

/* Variables are numbered from 1, and 0 stands for none. At first, each holds anything that fits its
 * widest assignment. */
struct operation {
    uint8_t kind;
    uint8_t bits; /* The result is cut to so many. 0 stands for 64. */
    uint8_t memory;
    bool is_guard_negated;
    uint32_t guard; /* Unless this variable is true, nothing happens. */
    uint32_t result, sources[MOST_SOURCES];
    uint32_t site; /* Of an access: 1 + an index that the lowering chooses, or 0. */
    uint32_t bytes;
    uint8_t function;
    bool is_through_map; /* An access without events: each launch's record names its tensor. */
    uint64_t number;
};

/* What is assumed of a dense routine of a library. Each includes the one before. */
enum trust {
    TRUST_NOTHING,
    /* What varies changes only which thread does what, and when: waits, tickets, semaphores. An
     * index reaches no scalar in shared memory, and no pointer in the arguments. */
    TRUST_TIMING,
    TRUST_STAGING, /* What it brings from global into shared memory decides nothing. */
};

/* Empty when zeroed. A lowering may start with any count of variables and labels. */
struct program {
    VECTOR(struct operation) operations;
    uint32_t variables, labels, sites; /* The highest numbers. */
    uint32_t argument_bytes;
    enum trust trust;
    bool has_failed; /* It has outgrown memory or its limit, or the lowering has given up. */
};

static inline uint32_t new_variable(struct program *program) {
    return ++program->variables;
}

static inline uint32_t new_label_number(struct program *program) {
    return ++program->labels;
}

void add_operation(struct program *program, struct operation operation);

/* Gives the operation a new variable as its result, and returns that. */
uint32_t add_value(struct program *program, struct operation operation);

struct site_dependence {
    uint32_t pointer; /* As in struct rt_site. */
    bool is_deciding;
    bool may_be_global; /* Else the rest is zero. */
};

/* `sites` has room for the program's. If the program has failed or memory runs out, all results are
 * zero. The caller releases the dependence, and the program's operations. */
struct dependence find_dependence(const struct program *program, struct site_dependence *sites);

struct launch_values {
    const uint8_t *arguments;
    size_t argument_bytes;
    const uint64_t *grid, *block; /* Three of each. */
};

/* The same for one launch, and for all others that agree with it as the result says. */
struct dependence find_launch_dependence(const struct program *program,
                                         const struct launch_values *launch,
                                         struct site_dependence *sites);

#endif
