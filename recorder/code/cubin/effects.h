/* Exactly which registers and predicates a machine instruction reads and writes, and how its
 * results follow from its sources. tests/cubin/effects.sh holds this against nvdisasm. */
#ifndef RACETAPE_CUBIN_EFFECTS_H
#define RACETAPE_CUBIN_EFFECTS_H

#include "recorder/code/cubin/instruction.h"

/* Architectures. */
enum {
    TURING = 75,
    AMPERE = 80,
    HOPPER = 90,
};

/* Registers of all kinds share one numbering. Each of these is added to the numbers of its kind. */
enum {
    UNIFORM_REGISTERS = 0x100,
    PREDICATES = 0x200,
    UNIFORM_PREDICATES = 0x208,
    ALL_REGISTERS = 0x210,
};

enum operand_kind {
    OPERAND_NONE, /* Also a result that is discarded. */
    OPERAND_REGISTER,
    OPERAND_NUMBER,   /* Also the zero register and the true predicate. */
    OPERAND_CONSTANT, /* In constant memory. */
};

struct operand {
    uint8_t kind;
    uint8_t words; /* Of 32 bits, in consecutive registers. */
    uint8_t bank;
    bool is_negated; /* Meaningful for a predicate and for a term of a sum. */
    uint32_t number; /* Or the first register, or the offset in the bank. */
};

static inline bool is_number(const struct operand *operand, uint32_t number) {
    return operand->kind == OPERAND_NUMBER && operand->number == number;
}

/* The sum of its parts. */
struct address {
    struct operand base, uniform;
    int32_t offset;
    uint8_t shift; /* Of the base, to the left. */
    uint8_t space; /* enum rt_space */
};

/* The sources are called a, b and c, the conditions x, y and z, and the flags p and q. */
enum effect {
    EFFECT_UNKNOWN,
    EFFECT_COMPUTE,  /* The results are some function of the sources and conditions. */
    EFFECT_VARY,     /* They depend on timing, or on where the warp runs. */
    EFFECT_MULTIPLY, /* Matrices. */
    EFFECT_MOVE,     /* b */
    EFFECT_SELECT,   /* x ? a : b */
    EFFECT_ADD,      /* a + b + c, with the carries x and y in, and p and q out. */
    EFFECT_SCALE,    /* (a shifted) + b + x */
    EFFECT_PRODUCT,  /* a * b + c + x */
    EFFECT_LOGIC,
    EFFECT_PREDICATE_LOGIC,
    EFFECT_SHIFT,
    EFFECT_PERMUTE,
    EFFECT_COMPARE,
    EFFECT_PACK,   /* a, with predicates in some of its bits. */
    EFFECT_UNPACK, /* The reverse. */
    EFFECT_READ_SPECIAL,
    EFFECT_READ_CONSTANT, /* b, at an offset of a. */
    EFFECT_EXCHANGE,      /* Between the lanes of a warp. */
    EFFECT_BARRIER,
    EFFECT_READ_BARRIER, /* What the last one has reduced. */
    EFFECT_LOAD,
    EFFECT_STORE,
    EFFECT_ATOMIC,
    EFFECT_COPY, /* From the first address to the second. */
    EFFECT_MBARRIER,
    EFFECT_TENSOR_COPY, /* Through the map at a. */
    EFFECT_BRANCH,
    EFFECT_COMPUTED_BRANCH,
    EFFECT_CALL,
    EFFECT_RETURN,
    EFFECT_EXIT,
};

struct effects {
    enum effect kind;
    struct operand guard, sources[4], conditions[3];
    struct address addresses[2];
    struct operand policy; /* Of the caches. */
    struct operand result, flags[2];
    unsigned bytes;                           /* Of an access, or of a load of constants. */
    unsigned first_predicate, predicate_mask; /* Those that are packed or unpacked. */
};

/* Of an unknown instruction or architecture, the rest is zero. */
struct effects effects_of(const struct instruction *instruction);

#endif
