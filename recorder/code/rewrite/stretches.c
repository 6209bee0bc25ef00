#include "recorder/code/rewrite/passes.h"

#include "recorder/code/flow/graph.h"
#include "recorder/code/rewrite/address_tests.h"
#include "recorder/code/rewrite/logging.h"
#include "recorder/code/rewrite/steps.h"

#include <assert.h>

enum {
    /* The driver sets aside 1 KiB of stack for each thread, and must stop the GPU to grow that. */
    KERNEL_LOG_CELLS = 64,
    CALLEE_LOG_CELLS = 32,
};

struct round_end {
    const struct stretch *stretch;
    size_t edit;
};

struct block_state {
    struct stretch *open; /* At its end. */
    bool is_done;         /* As part of a loop. */
    bool has_barrier; /* Or a call, or anything else at which threads may wait for each other. */
};

/* One pass over a function's blocks, in reverse postorder. */
struct pass {
    struct rewriter *rewriter;
    const struct basic_block *blocks;
    const struct flow_graph *graph;
    struct block_state *states;
    uint64_t *barrier_follows; /* For each block. */
    VECTOR(struct stretch *) stretches;
    VECTOR(struct round_end) round_ends;
    bool has_passed_loop;
    struct address_tests *tests;
};

/* What a failed attempt must take back. */
struct checkpoint {
    size_t edits, sites, steps;
};

static struct checkpoint checkpoint_of(const struct rewriter *rewriter) {
    return (struct checkpoint){rewriter->edits->list.count, rewriter->planned->sites.count,
                               rewriter->planned->steps.count};
}

static void roll_back(struct rewriter *rewriter, struct checkpoint checkpoint) {
    rewriter->edits->list.count = checkpoint.edits;
    rewriter->planned->sites.count = checkpoint.sites;
    rewriter->planned->steps.count = checkpoint.steps;
}

static void open_stretch(struct pass *pass, enum stretch_mode mode) {
    struct rewriter *rewriter = pass->rewriter;
    begin_region(rewriter);
    rewriter->stretch = arena_take(rewriter->arena, 1, sizeof *rewriter->stretch);
    *rewriter->stretch =
        (struct stretch){++rewriter->numbering->stretches, mode, .head = rewriter->region.number,
                         .length = RT_PATH_CELL + 1, .opening = emit(rewriter, "\n")};
    rewriter->stretch->is_first = !pass->stretches.count && !pass->has_passed_loop;
    APPEND(rewriter->arena, pass->stretches, rewriter->stretch);
}

/* It goes into the open stretch if it fits, and else into a new one. A loop fails as a whole. */
static void record_in_stretch(struct pass *pass, enum kind kind) {
    struct rewriter *rewriter = pass->rewriter;
    if (rewriter->stretch) {
        struct checkpoint checkpoint = checkpoint_of(rewriter);
        struct stretch before = *rewriter->stretch;
        record_instruction(rewriter, kind);
        if (!rewriter->stretch->has_failed || rewriter->loop)
            return;
        roll_back(rewriter, checkpoint);
        *rewriter->stretch = before;
        rewriter->side = SIDE_BEFORE;
    }
    open_stretch(pass, STRETCH_ACYCLIC);
    record_instruction(pass->rewriter, kind);
    if (pass->rewriter->stretch->has_failed)
        refuse_instruction(rewriter->arena, rewriter->statement);
}

static bool waits_at_barrier(const struct statement *statement, enum kind kind) {
    return (kind == KIND_BARRIER && !has_modifier(statement, "arrive")) ||
           (kind == KIND_CLUSTER_BARRIER && has_modifier(statement, "wait"));
}

static void record_statement(struct pass *pass, const struct statement *statement) {
    struct rewriter *rewriter = pass->rewriter;
    move_to(rewriter, statement, SIDE_BEFORE);
    enum kind kind = kind_to_record(rewriter, statement);
    /* Within a loop that is one stretch, this would cost a packet in each round. */
    if (rewriter->options->shows_waits && !rewriter->loop && waits_at_barrier(statement, kind))
        send_log(rewriter);
    add_address_test(rewriter, pass->tests);
    ptrdiff_t callee = kind == KIND_CALL ? callee_of(rewriter->module, statement) : CALLEE_SILENT;
    if (kind >= KIND_ACCESS || callee == CALLEE_MALLOC || callee == CALLEE_FREE) {
        record_in_stretch(pass, kind);
    } else if (kind == KIND_END) {
        emit_guarded(rewriter, code_to_leave(rewriter, statement));
    } else if (callee == CALLEE_FAILS || (callee >= 0 && rewriter->summaries[callee].is_recorded)) {
        send_log(rewriter);
    }
    if (callee == CALLEE_FAILS || opcode_is(statement, "trap"))
        emit_guarded(rewriter, code_to_linger(rewriter));
    if (has_destination(statement))
        FOR_EACH (term, statement->operands.items[0].terms)
            if (term->reg)
                term->reg->version++;
}

static void record_block(struct pass *pass, const struct basic_block *block) {
    for (const struct statement *statement = block->first; statement < block->end; statement++)
        record_statement(pass, statement);
}

/* Whether it has no way out but branches. It also marks the registers that the loop defines. */
static bool is_simple(const struct pass *pass, const struct flow_loop *loop) {
    for (size_t i = 0; i < loop->count; i++) {
        const struct basic_block *block = &pass->blocks[loop->items[i]];
        for (const struct statement *at = block->first; at < block->end; at++) {
            if (opcode_is(at, "call") || opcode_is(at, "brx") || ends_thread_or_call(at))
                return false;
            if (has_destination(at))
                FOR_EACH (term, at->operands.items[0].terms)
                    if (term->reg)
                        term->reg->loop = pass->rewriter->loop;
        }
    }
    return pass->blocks[loop->items[0]].first->label.start;
}

static bool may_wait(const struct pass *pass, const struct flow_loop *loop) {
    for (size_t i = 0; i < loop->count; i++) {
        const struct basic_block *block = &pass->blocks[loop->items[i]];
        for (const struct statement *at = block->first; at < block->end; at++) {
            const struct semantics *semantics = semantics_at(pass->rewriter, at);
            if (semantics->reads_strongly || semantics->kind == KIND_MBARRIER ||
                waits_at_barrier(at, semantics->kind))
                return true;
        }
    }
    return false;
}

/* A spin may not both write and fence: a later round would release what an earlier one acquired. */
static bool fits_mode(const struct stretch *stretch) {
    if (stretch->mode == STRETCH_FOLDED)
        return !stretch->tickets;
    return !stretch->others &&
           (!stretch->strong_writes ||
            (stretch->strong_writes == 1 && !stretch->strong_reads && !stretch->fences));
}

static void end_round(struct pass *pass, size_t edit) {
    if (pass->rewriter->stretch->mode == STRETCH_FOLDED)
        APPEND(pass->rewriter->arena, pass->round_ends, {pass->rewriter->stretch, edit});
}

static bool leaves_round(const struct flow_loop *loop, uint32_t target) {
    return target != NO_BLOCK && (target == loop->items[0] || !flow_loop_has(loop, target));
}

/* Ends the round on each edge that leaves it, and lets the next begin after the loop's opening. */
static void leave_loop_block(struct pass *pass, const struct flow_loop *loop,
                             const struct basic_block *block, const char *again) {
    struct rewriter *rewriter = pass->rewriter;
    uint32_t header = loop->items[0];
    bool jumps_out = leaves_round(loop, block->taken);
    bool falls_out = leaves_round(loop, block->next);
    move_to(rewriter, block->end - 1, SIDE_BEFORE);
    if (jumps_out)
        end_round(pass, falls_out ? emit(rewriter, "\n") : emit_guarded(rewriter, "\n"));
    if (block->taken == header)
        add_edit(rewriter->edits, operand(rewriter, 0)->text, SIDE_INSTEAD, again);
    rewriter->side = SIDE_AFTER;
    if (falls_out && !jumps_out)
        end_round(pass, emit(rewriter, "\n"));
    if (block->next == header)
        emit(rewriter, "bra %s;\n", again);
}

static bool try_loop(struct pass *pass, const struct flow_loop *loop, enum stretch_mode mode) {
    struct rewriter *rewriter = pass->rewriter;
    struct checkpoint checkpoint = checkpoint_of(rewriter);
    const char *again = new_label(rewriter);
    move_to(rewriter, pass->blocks[loop->items[0]].first, SIDE_AFTER);
    if (rewriter->options->shows_waits && may_wait(pass, loop))
        send_log(rewriter);
    open_stretch(pass, mode);
    emit(rewriter, "%s:\n", again);
    for (size_t i = 0; i < loop->count; i++) {
        if (i > 0)
            begin_region(rewriter);
        record_block(pass, &pass->blocks[loop->items[i]]);
    }
    if (rewriter->stretch->has_failed || !fits_mode(rewriter->stretch) ||
        rewriter->planned->steps.count == checkpoint.steps) {
        roll_back(rewriter, checkpoint);
        pass->stretches.count--;
        return false;
    }
    for (size_t i = checkpoint.steps; i < rewriter->planned->steps.count; i++) {
        struct rt_step *step = &rewriter->planned->steps.items[i];
        step->stride_cell = stride_cell_of(rewriter->stretch, (uint32_t)step->address_cell);
    }
    for (size_t i = 0; i < loop->count; i++) {
        leave_loop_block(pass, loop, &pass->blocks[loop->items[i]], again);
        pass->states[loop->items[i]].is_done = true;
    }
    return true;
}

/* False if the header's loop cannot be one stretch. */
static bool record_loop(struct pass *pass, uint32_t header) {
    struct flow_loop loop;
    pass->rewriter->loop = &pass->blocks[header];
    bool is_one_stretch =
        flow_innermost_loop(pass->graph, header, &loop) && is_simple(pass, &loop) &&
        (try_loop(pass, &loop, STRETCH_FOLDED) || try_loop(pass, &loop, STRETCH_SPIN));
    pass->rewriter->loop = NULL;
    return is_one_stretch;
}

/* The stretch that is open on every edge into the block, or NULL. */
static struct stretch *common_stretch(const struct pass *pass, uint32_t node) {
    struct stretch *common = NULL;
    FOR_EACH (edge, pass->graph->nodes[node].in) {
        struct stretch *open = pass->states[edge->from].open;
        if (!flow_is_reachable(pass->graph, edge->from))
            continue;
        if (pass->graph->nodes[node].is_loop_header || !open || (common && common != open))
            return NULL;
        common = open;
    }
    return common;
}

static bool has_barrier(const struct basic_block *block) {
    for (const struct statement *at = block->first; at < block->end; at++)
        if (at->opcode && (has_modifier(at, "sync") || opcode_is(at, "bar") ||
                           opcode_is(at, "barrier") || opcode_is(at, "call")))
            return true;
    return false;
}

static void transfer(const void *states, const struct flow_edge *edge, uint64_t *barrier_follows) {
    *barrier_follows |= ((const struct block_state *)states)[edge->to].has_barrier;
}

static void find_barriers(struct pass *pass) {
    for (uint32_t node = 0; node < pass->graph->count; node++)
        pass->states[node].has_barrier = has_barrier(&pass->blocks[node]);
    pass->barrier_follows =
        arena_take(pass->rewriter->arena, flow_fact_words(pass->graph, 1), sizeof(uint64_t));
    flow_solve(pass->graph, (struct flow_problem){FLOW_BACKWARD, 1, transfer, pass->states},
               pass->barrier_follows);
}

static bool only_returns(const struct basic_block *block) {
    const struct statement *first = block->first;
    while (first < block->end - 1 && !first->opcode)
        first++;
    return opcode_is(first, "ret") && !first->guard.text.start;
}

/* Gives threads that return early an exit of their own. At the common one, ptxas would have them
 * wait for threads that wait at a barrier. */
static void split_early_return(struct pass *pass, const struct basic_block *block) {
    struct rewriter *rewriter = pass->rewriter;
    if (!rewriter->function->is_kernel || block->taken == NO_BLOCK || block->next == NO_BLOCK)
        return;
    const uint32_t sides[] = {block->taken, block->next};
    for (size_t i = 0; i < 2; i++) {
        uint32_t other = sides[1 - i];
        if (!only_returns(&pass->blocks[sides[i]]) ||
            !(pass->states[other].has_barrier || pass->barrier_follows[other]))
            continue;
        const char *code = arena_text(rewriter->arena, "%sexit;\n", code_to_leave(rewriter, NULL));
        move_to(rewriter, block->end - 1, i ? SIDE_AFTER : SIDE_BEFORE);
        if (i)
            emit(rewriter, "%s", code);
        else
            emit_guarded(rewriter, code);
    }
}

static struct log size_log(const struct pass *pass) {
    struct log log = {0};
    FOR_EACH (stretch, pass->stretches) {
        assert(!(*stretch)->has_failed);
        assert((*stretch)->length + (*stretch)->strides <= RT_ENTRY_CELLS);
        log.cells += (*stretch)->length + (*stretch)->strides;
    }
    for (uint32_t node = 0; node < pass->graph->count; node++)
        log.may_fill |= pass->graph->nodes[node].is_loop_header && log.cells;
    uint32_t most = pass->rewriter->function->is_kernel ? KERNEL_LOG_CELLS : CALLEE_LOG_CELLS;
    return log.may_fill || log.cells > most ? (struct log){most, true} : log;
}

/* Writes the code that depends on the lengths of the entries, into the edits kept for it. */
static void fill_in(struct pass *pass, size_t beginning) {
    struct rewriter *rewriter = pass->rewriter;
    struct log log = size_log(pass);
    struct edit *edits = rewriter->edits->list.items;
    edits[beginning].text =
        arena_text(rewriter->arena, "%s%s", code_to_begin_function(rewriter->arena, log),
                   code_to_date_launch(rewriter->arena, pass->tests));
    FOR_EACH (stretch, pass->stretches)
        edits[(*stretch)->opening].text = code_to_open(rewriter, *stretch, log);
    FOR_EACH (end, pass->round_ends)
        edits[end->edit].text = code_to_end_round(rewriter, end->stretch, log);
}

void add_recording(struct rewriter *rewriter) {
    const struct basic_blocks *blocks = &rewriter->summary->blocks;
    const struct flow_graph *graph = blocks->graph;
    struct pass pass = {rewriter, blocks->items, graph,
                        arena_take(rewriter->arena, graph->count, sizeof *pass.states)};
    size_t beginning = emit_prologue(rewriter, "");
    find_barriers(&pass);
    pass.tests = plan_address_tests(rewriter);
    for (uint32_t rank = 0; rank < graph->reachable_count; rank++) {
        uint32_t node = graph->order[rank];
        bool is_header = graph->nodes[node].is_loop_header;
        if (!pass.states[node].is_done && !(is_header && record_loop(&pass, node))) {
            pass.has_passed_loop |= is_header;
            rewriter->stretch = common_stretch(&pass, node);
            begin_region(rewriter);
            record_block(&pass, &pass.blocks[node]);
            pass.states[node].open = rewriter->stretch;
        }
        split_early_return(&pass, &pass.blocks[node]);
    }
    /* For code that runs off the end. */
    const char *end = rewriter->function->scopes.items[0].text.end;
    add_edit(rewriter->edits, (struct text){end - 1, end}, SIDE_BEFORE,
             code_to_leave(rewriter, NULL));
    fill_in(&pass, beginning);
    finish_address_tests(rewriter, pass.tests);
}
