#include "format/decode/steps.h"

static uint64_t larger(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static uint64_t last_cell(const struct rt_step *step) {
    uint64_t last_operand = step->operand_count ? step->operand_cell + step->operand_count - 1 : 0;
    return larger(step->address_cell, larger(larger(step->argument_cell, RT_PATH_CELL),
                                             larger(step->operand_cell, last_operand)));
}

static bool is_valid(const struct rt_step *step) {
    return larger(last_cell(step), step->stride_cell) < RT_ENTRY_CELLS &&
           step->operand_count <= MAX_LOGGED_OPERANDS &&
           larger(step->condition_bit, step->same_value_bit) <= RT_PATH_BITS &&
           step->kind <= UINT8_MAX && step->bytes <= UINT16_MAX &&
           rt_fits_signed((int64_t)step->offset, 0, 32) &&
           (step->kind != RT_EVENT_ACCESS || (step->bytes && step->address_cell));
}

/* NULL if memory runs out. */
static struct log_stretch *find_or_add_stretch(struct code_table *table, uint64_t number) {
    if (!map_get(&table->stretch_index, number) &&
        !(TRY_PUSH(table->stretches, (struct log_stretch){0}) &&
          map_try_put(&table->stretch_index, number, (uint32_t)table->stretches.count)))
        return NULL;
    return &table->stretches.items[map_get(&table->stretch_index, number) - 1];
}

static void note_cells(struct log_stretch *stretch, const struct log_step *step) {
    unsigned special = RT_ACCESS_SHARED | RT_STEP_GENERIC | RT_STEP_OPTIONAL | RT_STEP_SPAN;
    bool is_plain = step->kind == RT_EVENT_ACCESS && !(step->flags & special);
    *(is_plain ? &stretch->address_cells : &stretch->other_cells) |= 1U << step->address_cell;
    stretch->other_cells |= 1U << RT_PATH_CELL | 1U << step->stride_cell |
                            1U << step->argument_cell |
                            ((1U << step->operand_count) - 1) << step->operand_cell;
    stretch->stride_cells |= step->stride_cell ? 1U << step->stride_cell : 0;
}

bool code_table_add_step(struct code_table *table, const struct rt_step *record) {
    if (!is_valid(record))
        return true;
    const struct log_step step = {
        .key = (uint32_t)record->site,
        .site = find_site(table, record->site),
        .lanes = record->lanes ? (uint32_t)record->lanes : UINT32_MAX,
        .argument = (uint32_t)record->argument,
        .offset = (int32_t)record->offset,
        .bytes = (uint16_t)record->bytes,
        .flags = (uint16_t)record->flags,
        .kind = (uint8_t)record->kind,
        .condition_bit = (uint8_t)record->condition_bit,
        .same_value_bit = (uint8_t)record->same_value_bit,
        .address_cell = (uint8_t)record->address_cell,
        .stride_cell = (uint8_t)record->stride_cell,
        .argument_cell = (uint8_t)record->argument_cell,
        .operand_cell = (uint8_t)record->operand_cell,
        .operand_count = (uint8_t)record->operand_count,
        .is_for_whole_warp =
            record->kind == RT_STEP_COLLECTIVE && (uint32_t)record->offset == UINT32_MAX,
    };
    struct log_stretch *stretch = find_or_add_stretch(table, record->stretch);
    if (!stretch || !TRY_PUSH(stretch->steps, step))
        return false;
    note_cells(stretch, &step);
    stretch->cells = (uint32_t)larger(stretch->cells, last_cell(record) + 1);
    stretch->repeats |= (record->flags & RT_STEP_REPEATS) != 0;
    stretch->has_collectives |= record->kind == RT_STEP_COLLECTIVE;
    stretch->has_unique_events |= rt_has_ticket((enum rt_event_kind)step.kind) ||
                                  step.kind == RT_EVENT_MALLOC || step.kind == RT_EVENT_FREE;
    stretch->needs_order |=
        (record->kind != RT_EVENT_ACCESS && record->kind != RT_STEP_COLLECTIVE) ||
        (record->flags & RT_STEP_SPAN);
    table->waits_for_grid |= record->kind == RT_STEP_GRID_WAIT;
    table->step_count++;
    return true;
}

void code_table_release(struct code_table *table) {
    FOR_EACH (stretch, table->stretches)
        RELEASE(stretch->steps);
    RELEASE(table->stretches);
    map_release(&table->stretch_index);
    map_release(&table->site_index);
}
