#include "analyzer/model/stretches.h"

#include <string.h>

static uint64_t larger(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static uint64_t last_cell(const struct rt_step *step) {
    uint64_t last_operand = step->operand_count ? step->operand_cell + step->operand_count - 1 : 0;
    return larger(step->address_cell, larger(larger(step->argument_cell, RT_PATH_CELL),
                                             larger(step->operand_cell, last_operand)));
}

static bool makes_sense(const struct rt_step *step) {
    return larger(last_cell(step), step->stride_cell) < RT_ENTRY_CELLS &&
           step->operand_count <= MAX_STEP_OPERANDS &&
           larger(step->condition_bit, step->same_value_bit) <= RT_PATH_BITS &&
           step->kind <= UINT8_MAX && step->bytes <= UINT16_MAX &&
           rt_fits_signed((int64_t)step->offset, 0, 32) &&
           (step->kind != RT_EVENT_ACCESS || (step->bytes && step->address_cell));
}

void stretches_add(struct stretches *stretches, const struct rt_step *record, uint32_t site) {
    if (!makes_sense(record))
        return;
    struct stretch *stretch = ITEM_OF(stretches->list, stretches->index, record->stretch);
    PUSH(stretch->steps) = (struct stretch_step){
        (uint32_t)record->site,
        site,
        record->lanes ? (uint32_t)record->lanes : UINT32_MAX,
        (uint32_t)record->argument,
        (int32_t)record->offset,
        (uint16_t)record->bytes,
        (uint16_t)record->flags,
        (uint8_t)record->kind,
        (uint8_t)record->condition_bit,
        (uint8_t)record->same_value_bit,
        (uint8_t)record->address_cell,
        (uint8_t)record->stride_cell,
        (uint8_t)record->argument_cell,
        (uint8_t)record->operand_cell,
        (uint8_t)record->operand_count,
    };
    stretch->stride_cells |= record->stride_cell ? 1U << record->stride_cell : 0;
    stretch->cells = (uint32_t)larger(stretch->cells, last_cell(record) + 1);
    stretch->repeats |= (record->flags & RT_STEP_REPEATS) != 0;
    stretch->has_order |= record->kind != RT_EVENT_ACCESS || (record->flags & RT_STEP_SPAN);
    stretches->waits_for_grid |= record->kind == RT_STEP_GRID_WAIT;
    stretches->step_count++;
}

void stretches_release(struct stretches *stretches) {
    FOR_EACH (stretch, stretches->list)
        RELEASE(stretch->steps);
    RELEASE(stretches->list);
    map_release(&stretches->index);
}
