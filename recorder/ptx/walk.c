#include "recorder/ptx/walk.h"

#include "recorder/ptx/graph.h"
#include "recorder/ptx/logging.h"
#include "recorder/ptx/steps.h"

enum {
    /* The driver sets aside 1 KiB of stack for each thread, and must stop the GPU to grow that. */
    KERNEL_LOG_CELLS = 64,
    CALLEE_LOG_CELLS = 32,
};

struct round_end {
    const struct stretch *stretch;
    size_t edit;
};

struct block_notes {
    struct stretch *open; /* At its end. */
    bool is_done;
    bool leads_to_meeting;
};

struct walk {
    struct rewriter *rewriter;
    struct graph graph;
    struct block_notes *notes;
    LIST(struct stretch *) stretches;
    LIST(struct round_end) round_ends;
    bool has_met_loop;
};

/* What a failed attempt must take back. */
struct mark {
    size_t edits, sites, steps;
};

static struct block_notes *notes_of(const struct walk *walk, const struct block *block) {
    return &walk->notes[block - walk->graph.blocks.items];
}

static struct mark set_mark(const struct rewriter *rewriter) {
    return (struct mark){rewriter->edits->list.count, rewriter->planned->sites.count,
                         rewriter->planned->steps.count};
}

static void return_to(struct rewriter *rewriter, struct mark mark) {
    rewriter->edits->list.count = mark.edits;
    rewriter->planned->sites.count = mark.sites;
    rewriter->planned->steps.count = mark.steps;
}

static void move_to(struct rewriter *rewriter, const struct statement *statement, enum side side) {
    rewriter->statement = statement;
    rewriter->around = opcode_is(statement, "call") ? text_of_call(rewriter->function, statement)
                                                    : statement->text;
    rewriter->side = side;
}

static void begin_piece(struct rewriter *rewriter) {
    rewriter->piece = (struct piece){++rewriter->numbering->pieces};
}

static void open_stretch(struct walk *walk, enum stretch_mode mode) {
    struct rewriter *rewriter = walk->rewriter;
    begin_piece(rewriter);
    rewriter->stretch = arena_take(rewriter->arena, 1, sizeof *rewriter->stretch);
    *rewriter->stretch =
        (struct stretch){++rewriter->numbering->stretches, mode, .head = rewriter->piece.number,
                         .length = RT_PATH_CELL + 1, .opening = emit(rewriter, "\n")};
    rewriter->stretch->is_first = !walk->stretches.count && !walk->has_met_loop;
    APPEND(rewriter->arena, walk->stretches, rewriter->stretch);
}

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
    record_under_guard(rewriter, kind);
    if (rewriter->stretch->has_failed)
        refuse_instruction(rewriter->arena, rewriter->statement);
}

/* Before the present statement, if its guard lets that run. */
static size_t emit_guarded(struct rewriter *rewriter, const char *code) {
    const struct statement *statement = rewriter->statement;
    if (!statement->guard.text.start)
        return emit(rewriter, "%s", code);
    struct condition guard =
        begin_condition(rewriter, statement->guard.text, !statement->is_guard_negated);
    size_t edit = emit(rewriter, "%s", code);
    end_condition(rewriter, guard);
    return edit;
}

static bool is_predictable(const struct rewriter *rewriter) {
    const struct census *census = rewriter->census;
    return rewriter->function->is_kernel && !census->calls_recorded && !census->may_wait &&
           !census->has_meetings;
}

static const char *code_to_leave(const struct rewriter *rewriter, const struct statement *end) {
    bool exits = (end && opcode_is(end, "exit")) ||
                 (rewriter->function->is_kernel && !(end && opcode_is(end, "trap")));
    return exits ? code_to_exit(is_predictable(rewriter)) : code_to_flush();
}

static void visit_statement(struct walk *walk, const struct statement *statement) {
    struct rewriter *rewriter = walk->rewriter;
    move_to(rewriter, statement, SIDE_BEFORE);
    enum kind kind = meaning_of(rewriter->arena, statement).kind;
    ptrdiff_t callee = kind == KIND_CALL ? callee_of(rewriter->module, statement) : CALLEE_SILENT;
    if (kind >= KIND_ACCESS || callee == CALLEE_MALLOC || callee == CALLEE_FREE) {
        record_statement(walk, kind);
    } else if (kind == KIND_END) {
        emit_guarded(rewriter, code_to_leave(rewriter, statement));
    } else if (callee == CALLEE_FAILS || (callee >= 0 && rewriter->all[callee].is_recorded)) {
        emit(rewriter, "%s", code_to_flush());
        rewriter->stretch = NULL;
    }
    if (has_destination(statement))
        FOR_EACH_IN (term, statement->operands.items[0].terms)
            if (term->reg)
                term->reg->version++;
}

static void visit_block(struct walk *walk, const struct block *block) {
    for (const struct statement *statement = block->first; statement < block->end; statement++)
        visit_statement(walk, statement);
}

static bool only_returns(const struct block *block) {
    const struct statement *first = block->first;
    while (first < block->end - 1 && !first->opcode)
        first++;
    return opcode_is(first, "ret") && !first->guard.text.start;
}

/* ptxas would have threads that return early wait at the common end for those at a barrier. */
static void part_early_return(struct walk *walk, const struct block *block) {
    struct rewriter *rewriter = walk->rewriter;
    if (!rewriter->function->is_kernel || !block->taken || !block->next)
        return;
    const struct block *sides[] = {block->taken, block->next};
    for (size_t i = 0; i < 2; i++) {
        if (!only_returns(sides[i]) || !notes_of(walk, sides[1 - i])->leads_to_meeting)
            continue;
        const char *code = arena_text(rewriter->arena, "%sexit;\n", code_to_leave(rewriter, NULL));
        move_to(rewriter, block->end - 1, i ? SIDE_AFTER : SIDE_BEFORE);
        if (i)
            emit(rewriter, "%s", code);
        else
            emit_guarded(rewriter, code);
    }
}

static bool is_simple(const struct walk *walk, const struct blocks *loop) {
    FOR_EACH_IN (block, loop->list) {
        for (const struct statement *at = (*block)->first; at < (*block)->end; at++) {
            if (opcode_is(at, "call") || opcode_is(at, "brx") || ends_thread_or_call(at))
                return false;
            if (has_destination(at))
                FOR_EACH_IN (term, at->operands.items[0].terms)
                    if (term->reg)
                        term->reg->loop = walk->rewriter->loop;
        }
    }
    return loop->list.count && loop->list.items[0]->first->label.start;
}

/* A later round of a write could release what a fence in an earlier one has gathered. */
static bool fits_mode(const struct stretch *stretch) {
    if (stretch->mode == STRETCH_FOLDED)
        return !stretch->tickets;
    return !stretch->others &&
           (!stretch->strong_writes ||
            (stretch->strong_writes == 1 && !stretch->strong_reads && !stretch->fences));
}

static void end_round(struct walk *walk, size_t edit) {
    if (walk->rewriter->stretch->mode == STRETCH_FOLDED)
        APPEND(walk->rewriter->arena, walk->round_ends, {walk->rewriter->stretch, edit});
}

/* Ends the round on each edge that leaves it, and lets the next begin after the loop's opening. */
static void leave_loop_block(struct walk *walk, const struct blocks *loop,
                             const struct block *block, const char *again) {
    struct rewriter *rewriter = walk->rewriter;
    const struct block *header = loop->list.items[0];
    bool jumps_out = block->taken && (block->taken == header || !is_among(loop, block->taken));
    bool falls_out = block->next && (block->next == header || !is_among(loop, block->next));
    move_to(rewriter, block->end - 1, SIDE_BEFORE);
    if (jumps_out)
        end_round(walk, falls_out ? emit(rewriter, "\n") : emit_guarded(rewriter, "\n"));
    if (block->taken == header)
        add_edit(rewriter->edits, operand(rewriter, 0)->text, SIDE_INSTEAD, again);
    rewriter->side = SIDE_AFTER;
    if (falls_out && !jumps_out)
        end_round(walk, emit(rewriter, "\n"));
    if (block->next == header)
        emit(rewriter, "bra %s;\n", again);
}

static bool try_loop(struct walk *walk, const struct blocks *loop, enum stretch_mode mode) {
    struct rewriter *rewriter = walk->rewriter;
    struct mark mark = set_mark(rewriter);
    const char *again = new_label(rewriter);
    move_to(rewriter, loop->list.items[0]->first, SIDE_AFTER);
    open_stretch(walk, mode);
    emit(rewriter, "%s:\n", again);
    FOR_EACH_IN (block, loop->list) {
        if (block > loop->list.items)
            begin_piece(rewriter);
        visit_block(walk, *block);
    }
    if (rewriter->stretch->has_failed || !fits_mode(rewriter->stretch) ||
        rewriter->planned->steps.count == mark.steps) {
        return_to(rewriter, mark);
        walk->stretches.count--;
        return false;
    }
    for (size_t i = mark.steps; i < rewriter->planned->steps.count; i++) {
        struct rt_step *step = &rewriter->planned->steps.items[i];
        step->stride_cell = stride_cell_of(rewriter->stretch, (uint32_t)step->address_cell);
    }
    FOR_EACH_IN (block, loop->list) {
        leave_loop_block(walk, loop, *block, again);
        notes_of(walk, *block)->is_done = true;
    }
    return true;
}

static bool visit_loop(struct walk *walk, struct block *header) {
    struct blocks loop = innermost_loop(walk->rewriter->arena, header);
    walk->rewriter->loop = header;
    bool is_one_stretch = is_simple(walk, &loop) && (try_loop(walk, &loop, STRETCH_FOLDED) ||
                                                     try_loop(walk, &loop, STRETCH_SPIN));
    walk->rewriter->loop = NULL;
    return is_one_stretch;
}

static struct stretch *common_stretch(const struct walk *walk, const struct block *block) {
    struct stretch *common = NULL;
    FOR_EACH_IN (predecessor, block->predecessors) {
        struct stretch *open = notes_of(walk, *predecessor)->open;
        if (block->is_header || !open || (common && common != open))
            return NULL;
        common = open;
    }
    return common;
}

static void find_meetings(const struct walk *walk) {
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (size_t i = walk->graph.order.list.count; i-- > 0;) {
            const struct block *block = walk->graph.order.list.items[i];
            bool *leads = &notes_of(walk, block)->leads_to_meeting;
            bool led = *leads;
            for (const struct statement *at = block->first; at < block->end && !*leads; at++)
                *leads = at->opcode && (has_modifier(at, "sync") || opcode_is(at, "bar") ||
                                        opcode_is(at, "barrier") || opcode_is(at, "call"));
            FOR_EACH_IN (successor, block->successors)
                *leads |= notes_of(walk, *successor)->leads_to_meeting;
            has_changed |= *leads != led;
        }
    }
}

static struct log size_log(const struct walk *walk) {
    struct log log = {0};
    FOR_EACH_IN (stretch, walk->stretches)
        log.cells += (*stretch)->length + (*stretch)->strides;
    FOR_EACH_IN (block, walk->graph.blocks)
        log.may_fill |= block->is_header && log.cells;
    uint32_t most = walk->rewriter->function->is_kernel ? KERNEL_LOG_CELLS : CALLEE_LOG_CELLS;
    return log.may_fill || log.cells > most ? (struct log){most, true} : log;
}

/* Only now is it known how long the entries are. */
static void fill_in(struct walk *walk, size_t beginning) {
    struct rewriter *rewriter = walk->rewriter;
    struct log log = size_log(walk);
    struct edit *edits = rewriter->edits->list.items;
    edits[beginning].text = code_to_begin_function(rewriter->arena, log);
    FOR_EACH_IN (stretch, walk->stretches)
        edits[(*stretch)->opening].text = code_to_open(rewriter, *stretch, log);
    FOR_EACH_IN (end, walk->round_ends)
        edits[end->edit].text = code_to_end_round(rewriter, end->stretch, log);
}

void add_recording(struct rewriter *rewriter) {
    const struct function *function = rewriter->function;
    struct walk walk = {rewriter, rewriter->census->graph};
    walk.notes = arena_take(rewriter->arena, walk.graph.blocks.count, sizeof *walk.notes);
    struct text body = function->scopes.items[0].text;
    size_t beginning =
        add_edit(rewriter->edits, (struct text){body.start, body.start + 1}, SIDE_AFTER, "");
    find_meetings(&walk);
    FOR_EACH_IN (next, walk.graph.order.list) {
        struct block *block = *next;
        if (!notes_of(&walk, block)->is_done && !(block->is_header && visit_loop(&walk, block))) {
            walk.has_met_loop |= block->is_header;
            rewriter->stretch = common_stretch(&walk, block);
            begin_piece(rewriter);
            visit_block(&walk, block);
            notes_of(&walk, block)->open = rewriter->stretch;
        }
        part_early_return(&walk, block);
    }
    /* For code that runs off the end. */
    add_edit(rewriter->edits, (struct text){body.end - 1, body.end}, SIDE_BEFORE,
             code_to_leave(rewriter, NULL));
    fill_in(&walk, beginning);
}
