#include "recorder/code/ptx/walk.h"

#include "recorder/code/ptx/logging.h"
#include "recorder/code/ptx/walker.h"

enum {
    /* The driver sets aside 1 KiB of stack for each thread, and must stop the GPU to grow that. */
    KERNEL_LOG_CELLS = 64,
    CALLEE_LOG_CELLS = 32,
};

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
