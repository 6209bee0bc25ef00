#include "recorder/code/ptx/idle_reads.h"

#include "recorder/code/ptx/meanings.h"

static bool is_relaxed_shared_atomic(const struct meaning *meaning) {
    return meaning->space == RT_SPACE_SHARED && meaning->operation >= RT_OP_ATOMIC &&
           !meaning->acquires && !meaning->releases;
}

static bool is_block_barrier(const struct statement *statement, const struct meaning *meaning) {
    return meaning->kind == KIND_BARRIER && has_modifier(statement, "sync") &&
           statement->operands.count == 1 && !statement->guard.text.start;
}

/* A flag that another block of the cluster sets reaches beyond the barrier. */
static bool may_have_remote_flags(struct arena *arena, const struct function *kernel) {
    FOR_EACH_IN (statement, kernel->statements) {
        struct meaning meaning = meaning_of(arena, statement);
        if (meaning.kind == KIND_CALL || opcode_is(statement, "mapa"))
            return true;
    }
    return false;
}

/* `matters`: something that the reads could order follows the block. Returns the same for its
 * start.
 */
static bool mark_block(struct arena *arena, const struct block *block, bool matters) {
    for (struct statement *statement = block->end; statement-- > block->first;) {
        struct meaning meaning = meaning_of(arena, statement);
        if (is_relaxed_shared_atomic(&meaning))
            statement->is_idle_read = !matters;
        else if (is_block_barrier(statement, &meaning))
            matters = false;
        else
            matters |= meaning.kind >= KIND_ACCESS && meaning.kind != KIND_SYNCWARP;
    }
    return matters;
}

void mark_idle_reads(struct arena *arena, const struct function *kernel,
                     const struct graph *graph) {
    if (may_have_remote_flags(arena, kernel))
        return;
    bool *matters = arena_take(arena, graph->order.list.count + 1, sizeof *matters); /* By rank. */
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (size_t rank = graph->order.list.count; rank > 0; rank--) {
            const struct block *block = graph->order.list.items[rank - 1];
            bool follows = false;
            FOR_EACH_IN (successor, block->successors)
                follows |= matters[(*successor)->rank];
            bool at_start = mark_block(arena, block, follows);
            has_changed |= at_start != matters[rank];
            matters[rank] = at_start;
        }
    }
}
