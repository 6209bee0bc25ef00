#include "recorder/code/ptx/walker.h"

#include "recorder/code/ptx/logging.h"
#include "recorder/code/ptx/steps.h"

struct block_notes *notes_of(const struct walk *walk, const struct block *block) {
    return &walk->notes[block - walk->graph.blocks.items];
}

struct mark set_mark(const struct rewriter *rewriter) {
    return (struct mark){rewriter->edits->list.count, rewriter->planned->sites.count,
                         rewriter->planned->steps.count};
}

void return_to(struct rewriter *rewriter, struct mark mark) {
    rewriter->edits->list.count = mark.edits;
    rewriter->planned->sites.count = mark.sites;
    rewriter->planned->steps.count = mark.steps;
}

void move_to(struct rewriter *rewriter, const struct statement *statement, enum side side) {
    rewriter->statement = statement;
    rewriter->around = opcode_is(statement, "call") ? text_of_call(rewriter->function, statement)
                                                    : statement->text;
    rewriter->side = side;
}

void begin_piece(struct rewriter *rewriter) {
    rewriter->piece = (struct piece){++rewriter->numbering->pieces};
}

void open_stretch(struct walk *walk, enum stretch_mode mode) {
    struct rewriter *rewriter = walk->rewriter;
    begin_piece(rewriter);
    rewriter->stretch = arena_take(rewriter->arena, 1, sizeof *rewriter->stretch);
    *rewriter->stretch =
        (struct stretch){++rewriter->numbering->stretches, mode, .head = rewriter->piece.number,
                         .length = RT_PATH_CELL + 1, .opening = emit(rewriter, "\n")};
    rewriter->stretch->is_first = !walk->stretches.count && !walk->has_met_loop;
    APPEND(rewriter->arena, walk->stretches, rewriter->stretch);
}

size_t emit_guarded(struct rewriter *rewriter, const char *code) {
    const struct statement *statement = rewriter->statement;
    if (!statement->guard.text.start)
        return emit(rewriter, "%s", code);
    struct condition guard =
        begin_condition(rewriter, statement->guard.text, !statement->is_guard_negated);
    size_t edit = emit(rewriter, "%s", code);
    end_condition(rewriter, guard);
    return edit;
}

void send_log(struct rewriter *rewriter) {
    emit(rewriter, "%s", code_to_flush());
    rewriter->stretch = NULL;
}
