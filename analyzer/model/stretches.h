/* What the entries in the logs of an inline kernel stand for. See racetape-trace(5). */
#ifndef RACETAPE_MODEL_STRETCHES_H
#define RACETAPE_MODEL_STRETCHES_H

#include "analyzer/base/memory.h"
#include "racetape/logs.h"
#include "racetape/records.h"

enum {
    MAX_STEP_OPERANDS = RT_TENSOR_COORDINATES + RT_TENSOR_DIMENSIONS,
};

/* What all accesses of a step have in common. */
enum step_trait {
    STEP_ONLY_SHARED = 1, /* And its site touches no other memory. */
    STEP_READS_GLOBAL = 2,
};

/* Its cells and bits are within their limits. */
struct stretch_step {
    uint32_t key, site; /* `site` is an index into the kernel's, or UINT32_MAX. */
    uint32_t lanes;
    uint32_t argument;
    int32_t offset;
    uint16_t bytes, flags;
    uint8_t kind, condition_bit, same_value_bit;
    uint8_t address_cell, stride_cell, argument_cell, operand_cell, operand_count;

    /* Zero before find_step_traits. A passage is a series of STEP_ONLY_SHARED steps. */
    uint8_t traits;
    uint32_t passage_steps; /* From this one on. */
    uint32_t passage_cells; /* That those read, as a mask. */
};

struct stretch {
    VECTOR(struct stretch_step) steps;
    uint32_t stride_cells; /* As a mask. Those that an entry lacks are 0. */
    uint32_t cells;        /* That an entry must have. */
    bool repeats;
    bool has_order; /* Then its rounds cannot be told as runs. */
};

struct stretches {
    VECTOR(struct stretch) list;
    struct map index; /* From a number to 1 + an index. */
    uint64_t step_count;
    bool waits_for_grid;
};

/* Leaves out a step that makes no sense, so that the count does not add up. */
void stretches_add(struct stretches *stretches, const struct rt_step *record, uint32_t site);
void stretches_release(struct stretches *stretches);

#endif
