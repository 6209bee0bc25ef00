/* What a register of a function may hold before an instruction, as far as that follows from the
 * numbers in the code. It traces moves, sums, bit operations and spills back through the graph. */
#ifndef RACETAPE_CUBIN_VALUES_H
#define RACETAPE_CUBIN_VALUES_H

#include "recorder/code/cubin/disassembly.h"
#include "recorder/code/cubin/effects.h"
#include "support/vector.h"

enum {
    MOST_VALUES = 4,
};

/* The uniform instructions are these plus UNIFORM_OPCODES. */
enum opcode {
    OPCODE_MOV = 0x002,
    OPCODE_SEL = 0x007,
    OPCODE_IADD3 = 0x010,
    OPCODE_LEA = 0x011,
    OPCODE_LOP3 = 0x012,
    OPCODE_PRMT = 0x016,
    OPCODE_IMAD = 0x024,
    OPCODE_IMAD_WIDE = 0x025,
    OPCODE_HFMA2 = 0x031,
    OPCODE_HFMA2_MMA = 0x035,
    OPCODE_VIADD = 0x036,
    UNIFORM_OPCODES = 0x080,
    OPCODE_UIADD3_64 = 0x097,
    OPCODE_R2UR = 0x0ca,
};

struct value {
    uint32_t number;    /* The part that is known; all else counts as 0. */
    bool is_exact;      /* There is no other. */
    bool in_parameters; /* The address of the kernel's parameters is added to it. */
};

/* Where there would be more, only the first one's number stays, and is not exact. */
struct values {
    struct value items[MOST_VALUES];
    size_t count;
};

/* Its user sets the first two members and zeroes the rest, which is filled at the first question.
 */
struct evaluator {
    const struct code *code;
    bool is_coarse; /* Sums leave out terms of less than 16 bits. */
    struct flow_graph *graph;
    struct traced_result *results;
    uint32_t *searched; /* For each instruction, the last search that has reached it. */
    uint32_t pass, search;
    bool has_changed;
    VECTOR(uint32_t) pending;
};

void evaluator_release(struct evaluator *evaluator);

/* At least one. If memory runs out, nothing is known. */
struct values values_before(struct evaluator *evaluator, size_t instruction, unsigned reg);

/* Where in its bank an operand may lie: exact places, or one that is not. */
struct values offsets_of_constant(struct evaluator *evaluator, size_t instruction,
                                  struct constant_operand operand);

/* A thread at an instruction. */
struct position {
    size_t index;
    unsigned guard; /* One that is known to hold there. */
};

/* Moves back to the one instruction that surely gives the register its value on all paths, or
 * returns false. The other two functions pass over instructions that are not known. */
bool find_only_definition(struct evaluator *evaluator, struct position *position, unsigned reg);

/* False unless the register has one exact number. */
bool number_before(struct evaluator *evaluator, size_t instruction, unsigned reg, uint32_t *number);

#endif
