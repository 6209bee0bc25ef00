/* What a register of a function may hold before an instruction, as far as that follows from the
 * numbers in the code. It traces moves, sums and bit operations back through the graph. */
#ifndef RACETAPE_CUBIN_VALUES_H
#define RACETAPE_CUBIN_VALUES_H

#include "recorder/code/cubin/disassembly.h"
#include "support/vector.h"

enum {
    MOST_VALUES = 4,
    UNIFORM_REGISTERS = 0x100, /* Added to the number of one. */
};

struct value {
    uint32_t number;    /* The part that is known; all else counts as 0. */
    bool is_exact;      /* There is no other. */
    bool in_parameters; /* The address of the kernel's parameters is added to it. */
};

/* Where there would be more, only the first stays, and is not exact. */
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

/* False unless the register has one exact number. */
bool number_before(struct evaluator *evaluator, size_t instruction, unsigned reg, uint32_t *number);

#endif
