/* Adds the recording to each statement of a block. */
#include "recorder/code/ptx/steps.h"
#include "recorder/code/ptx/walker.h"

static void record_under_guard(struct rewriter *rewriter, enum kind kind) {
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
        [KIND_CLUSTER_BARRIER] = record_cluster_barrier,
        [KIND_MBARRIER] = record_mbarrier,
        [KIND_GRID] = record_grid_control,
    };
    const struct statement *statement = rewriter->statement;
    struct condition guard = {0};
    if (statement->guard.text.start)
        guard = begin_condition(rewriter, statement->guard.text, !statement->is_guard_negated);
    rewriter->stretch->others += kind != KIND_ACCESS && kind != KIND_FENCE && kind != KIND_MBARRIER;
    recorders[kind](rewriter);
    rewriter->side = SIDE_AFTER;
    if (guard.end)
        end_condition(rewriter, guard);
}

/* In the open stretch if it fits, and else in a new one. A loop fails as a whole. */
static void record_statement(struct walk *walk, enum kind kind) {
    struct rewriter *rewriter = walk->rewriter;
    if (rewriter->stretch) {
        struct mark mark = set_mark(rewriter);
        struct stretch before = *rewriter->stretch;
        record_under_guard(rewriter, kind);
        if (!rewriter->stretch->has_failed || rewriter->loop)
            return;
        return_to(rewriter, mark);
        *rewriter->stretch = before;
        rewriter->side = SIDE_BEFORE;
    }
    open_stretch(walk, STRETCH_PLAIN);
    record_under_guard(walk->rewriter, kind);
    if (walk->rewriter->stretch->has_failed)
        refuse_instruction(rewriter->arena, rewriter->statement);
}

/* A weak access orders nothing, so one to the other space can go. */
static enum kind kind_to_record(const struct rewriter *rewriter,
                                const struct statement *statement) {
    struct meaning meaning = meaning_of(rewriter->arena, statement);
    enum rt_space only = rewriter->wishes->only_space;
    bool is_weak = meaning.kind == KIND_MATRIX_ROWS || meaning.kind == KIND_MATRIX_TILE ||
                   (meaning.kind == KIND_ACCESS && !meaning.scope);
    return only && is_weak && !(space_of_instruction(statement) & only) ? KIND_HARMLESS
                                                                        : meaning.kind;
}

static void visit_statement(struct walk *walk, const struct statement *statement) {
    struct rewriter *rewriter = walk->rewriter;
    move_to(rewriter, statement, SIDE_BEFORE);
    enum kind kind = kind_to_record(rewriter, statement);
    send_before_wait(rewriter, kind);
    ptrdiff_t callee = kind == KIND_CALL ? callee_of(rewriter->module, statement) : CALLEE_SILENT;
    if (kind >= KIND_ACCESS || callee == CALLEE_MALLOC || callee == CALLEE_FREE) {
        record_statement(walk, kind);
    } else if (kind == KIND_END) {
        emit_guarded(rewriter, code_to_leave(rewriter, statement));
    } else if (callee == CALLEE_FAILS || (callee >= 0 && rewriter->all[callee].is_recorded)) {
        send_log(rewriter);
    }
    if (has_destination(statement))
        FOR_EACH_IN (term, statement->operands.items[0].terms)
            if (term->reg)
                term->reg->version++;
}

void visit_block(struct walk *walk, const struct block *block) {
    for (const struct statement *statement = block->first; statement < block->end; statement++)
        visit_statement(walk, statement);
}
