#include "recorder/code/rewrite/steps.h"

#include <assert.h>

void add_access_steps(struct rewriter *rewriter, struct rt_step step, uint64_t bytes) {
    for (; bytes; bytes >>= UNIT_BYTES, step.offset += UNIT_BYTES)
        if ((step.bytes = bytes & first_bytes(UNIT_BYTES)))
            add_step(rewriter, step);
}

void add_span(struct rewriter *rewriter, struct rt_step step, uint64_t site, uint64_t flags,
              const struct operand *size) {
    step.site = site;
    step.flags |= flags | RT_STEP_SPAN;
    step.bytes = first_bytes(UNIT_BYTES);
    if (size && size->is_number)
        step.argument = (uint64_t)size->number;
    else if (size)
        step.argument_cell = cell_of_number(rewriter, size);
    add_step(rewriter, step);
}

static void record_heap_call(struct rewriter *rewriter) {
    const struct statement *call = rewriter->statement;
    struct call_sequence sequence = sequence_of_call(rewriter->function, call);
    bool frees = callee_of(rewriter->module, call) == CALLEE_FREE;
    if (sequence.first == call || call->guard.text.start)
        refuse_instruction(rewriter->arena, call);
    if (!frees && sequence.end == call + 1)
        return;
    struct rt_step step = {.site = add_site(rewriter, (struct rt_site){.operation = RT_OP_CALL}),
                           .kind = frees ? RT_EVENT_FREE : RT_EVENT_MALLOC,
                           .operand_cell = new_cell(rewriter, FORM_GLOBAL, false),
                           .operand_count = frees ? 1 : 2};
    load_wide(rewriter, "%rt_v", operand_at(rewriter->arena, sequence.first, 1)->terms.items[0]);
    if (!frees) {
        store_cell(rewriter, new_cell(rewriter, FORM_GLOBAL, false));
        rewriter->side = SIDE_AFTER;
        load_wide(rewriter, "%rt_v", operand_at(rewriter->arena, call + 1, 0)->terms.items[0]);
    }
    store_cell(rewriter, (uint32_t)step.operand_cell);
    add_step(rewriter, step);
}

static void record_grid_control(struct rewriter *rewriter) {
    bool waits = has_modifier(rewriter->statement, "wait");
    add_step(rewriter, (struct rt_step){.kind = waits ? RT_STEP_GRID_WAIT : RT_STEP_GRID_TRIGGER});
}

void record_instruction(struct rewriter *rewriter, enum kind kind) {
    static void (*const recorders[KIND_COUNT])(struct rewriter *) = {
        [KIND_CALL] = record_heap_call,
        [KIND_ACCESS] = record_access,
        [KIND_MATRIX_ROWS] = record_matrix_rows,
        [KIND_MATRIX_TILE] = record_matrix_tile,
        [KIND_PRODUCT] = record_product,
        [KIND_COPY] = record_copy,
        [KIND_BULK_COPY] = record_bulk_copy,
        [KIND_TENSOR_COPY] = record_tensor_copy,
        [KIND_REMOTE_STORE] = record_remote_store,
        [KIND_GROUP] = record_group,
        [KIND_FENCE] = record_fence,
        [KIND_BARRIER] = record_barrier,
        [KIND_SYNCWARP] = record_syncwarp,
        [KIND_COLLECTIVE] = record_collective,
        [KIND_CLUSTER_BARRIER] = record_cluster_barrier,
        [KIND_MBARRIER] = record_mbarrier,
        [KIND_GRID] = record_grid_control,
    };
    const struct statement *statement = rewriter->statement;
    struct condition guard = {0};
    if (statement->guard.text.start)
        guard = begin_condition(rewriter, statement->guard.text, !statement->is_guard_negated);
    rewriter->stretch->others += kind != KIND_ACCESS && kind != KIND_FENCE &&
                                 kind != KIND_MBARRIER && kind != KIND_COLLECTIVE;
    assert(recorders[kind]);
    recorders[kind](rewriter);
    rewriter->side = SIDE_AFTER;
    if (guard.end)
        end_condition(rewriter, guard);
}
