/* Makes one stretch of an innermost loop, folded or as a spin. */
#include "recorder/code/ptx/values.h"
#include "recorder/code/ptx/walker.h"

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
    send_before_loop(rewriter, loop);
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

bool visit_loop(struct walk *walk, struct block *header) {
    struct blocks loop = innermost_loop(walk->rewriter->arena, header);
    walk->rewriter->loop = header;
    bool is_one_stretch = is_simple(walk, &loop) && (try_loop(walk, &loop, STRETCH_FOLDED) ||
                                                     try_loop(walk, &loop, STRETCH_SPIN));
    walk->rewriter->loop = NULL;
    return is_one_stretch;
}
