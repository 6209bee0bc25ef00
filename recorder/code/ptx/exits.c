/* Sends a thread's log where it leaves a function. */
#include "recorder/code/ptx/logging.h"
#include "recorder/code/ptx/walker.h"

static bool is_predictable(const struct rewriter *rewriter) {
    const struct census *census = rewriter->census;
    return rewriter->function->is_kernel && !census->calls_recorded && !census->may_wait &&
           !census->has_meetings && rewriter->wishes->block_step < 2;
}

const char *code_to_leave(const struct rewriter *rewriter, const struct statement *end) {
    bool exits = (end && opcode_is(end, "exit")) ||
                 (rewriter->function->is_kernel && !(end && opcode_is(end, "trap")));
    return exits ? code_to_exit(is_predictable(rewriter)) : code_to_flush();
}

static bool only_returns(const struct block *block) {
    const struct statement *first = block->first;
    while (first < block->end - 1 && !first->opcode)
        first++;
    return opcode_is(first, "ret") && !first->guard.text.start;
}

/* ptxas would have threads that return early wait at the common end for those at a barrier. */
void part_early_return(struct walk *walk, const struct block *block) {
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

void find_meetings(const struct walk *walk) {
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
