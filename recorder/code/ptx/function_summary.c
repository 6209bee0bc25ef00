#include "recorder/code/ptx/function_summary.h"

#include "recorder/code/flow/graph.h"
#include "recorder/code/ptx/value_uses.h"

enum {
    MAX_CALL_DEPTH = 256,
};

static const struct {
    const char *name;
    enum callee callee;
} system_calls[] = {
    {"vprintf", CALLEE_SILENT}, {"cudaGraphSetConditional", CALLEE_SILENT},
    {"malloc", CALLEE_MALLOC},  {"__nv_aligned_device_malloc", CALLEE_MALLOC},
    {"free", CALLEE_FREE},      {"__assertfail", CALLEE_FAILS},
};

const struct term *callee_name(const struct module *module, const struct statement *call) {
    bool has_result = call->operands.count && *call->operands.items[0].text.start == '(';
    return operand_at(module->arena, call, has_result)->terms.items;
}

ptrdiff_t callee_of(const struct module *module, const struct statement *call) {
    const struct term *name = callee_name(module, call);
    if (name->reg) /* ptxas could not tell how much stack the logs need. */
        refuse(module->arena, "its module calls a function through a pointer");
    FOR_EACH (function, module->functions)
        if (function->body && compare_texts(function->name, name->text) == 0)
            return function - module->functions.items;
    for (size_t i = 0; i < COUNT_OF(system_calls); i++)
        if (text_is(name->text, system_calls[i].name))
            return system_calls[i].callee;
    refuse(module->arena, "its module calls " TEXT_FORMAT ", which is not in its PTX",
           TEXT_OF(name->text));
}

static bool is_relaxed_shared_atomic(const struct semantics *semantics) {
    return semantics->space == RT_SPACE_SHARED && semantics->operation >= RT_OP_ATOMIC &&
           !semantics->acquires && !semantics->releases;
}

bool is_block_barrier(const struct statement *statement, const struct semantics *semantics) {
    return semantics->kind == KIND_BARRIER && has_modifier(statement, "sync") &&
           statement->operands.count == 1 && !statement->guard.text.start;
}

struct relaxed_reads {
    const struct function *kernel;
    const struct function_summary *summary;
};

/* `matters` tells whether something that a read could order may follow the block before the next
 * barrier. Returns the same for the block's start. With `weakens`, it also acts on that. */
static bool scan_block(const struct relaxed_reads *reads, uint32_t node, bool matters,
                       bool weakens) {
    const struct basic_block *block = &reads->summary->blocks.items[node];
    for (const struct statement *statement = block->end; statement-- > block->first;) {
        struct semantics *semantics =
            &reads->summary->semantics[statement - reads->kernel->statements.items];
        if (is_relaxed_shared_atomic(semantics))
            semantics->reads_strongly &= matters || !weakens;
        else if (is_block_barrier(statement, semantics))
            matters = false;
        else
            matters |= semantics->kind >= KIND_ACCESS && semantics->kind != KIND_SYNCWARP &&
                       semantics->kind != KIND_COLLECTIVE;
    }
    return matters;
}

static void transfer(const void *reads, const struct flow_edge *edge, uint64_t *matters) {
    *matters = scan_block(reads, edge->to, *matters, false);
}

/* The read of a relaxed shared atomic needs no ticket if only other such atomics follow it up to
 * the block's barrier, since that orders all that the read could. */
static void weaken_relaxed_reads(struct arena *arena, struct relaxed_reads reads) {
    const struct flow_graph *graph = reads.summary->blocks.graph;
    uint64_t *matters = arena_take(arena, flow_fact_words(graph, 1), sizeof *matters);
    flow_solve(graph, (struct flow_problem){FLOW_BACKWARD, 1, transfer, &reads}, matters);
    for (uint32_t rank = 0; rank < graph->reachable_count; rank++)
        scan_block(&reads, graph->order[rank], matters[graph->order[rank]], true);
}

/* Returns whether that has added anything. */
static bool add_uses(struct strong_uses *uses, struct strong_uses more) {
    struct strong_uses old = *uses;
    uses->read_spaces |= more.read_spaces;
    uses->written_spaces |= more.written_spaces;
    uses->has_order |= more.has_order;
    return old.read_spaces != uses->read_spaces || old.written_spaces != uses->written_spaces ||
           old.has_order != uses->has_order;
}

static void add_statement(const struct module *module, const struct statement *statement,
                          enum kind kind, struct function_summary *summary) {
    if (opcode_is(statement, "alloca"))
        refuse(module->arena, "its module uses alloca, and logs could overflow its stack");
    summary->has_ticketed_barriers |= kind == KIND_MBARRIER || kind == KIND_CLUSTER_BARRIER;
    summary->has_barriers |= kind == KIND_BARRIER || summary->has_ticketed_barriers;
    summary->has_textures |= kind == KIND_TEXTURE;
    summary->waits_for_grid |= opcode_is(statement, "griddepcontrol.wait");
    summary->triggers_grid |= opcode_is(statement, "griddepcontrol.launch_dependents");
    ptrdiff_t callee = kind == KIND_CALL ? callee_of(module, statement) : CALLEE_SILENT;
    summary->is_recorded |= kind >= KIND_ACCESS || opcode_is(statement, "exit") ||
                            callee == CALLEE_MALLOC || callee == CALLEE_FREE;
    if (callee >= 0)
        APPEND(module->arena, summary->callees, (size_t)callee);
}

/* Without its callees. */
static struct function_summary summarize_function(const struct module *module,
                                                  const struct function *function) {
    size_t count = function->statements.count;
    struct function_summary summary = {find_blocks(module->arena, function),
                                       arena_take(module->arena, count, sizeof *summary.semantics),
                                       .is_recorded = function->is_kernel && function->body};
    /* A flag that another block of the cluster sets orders more than this block's barrier does. */
    bool may_have_remote_flags = false;
    for (size_t i = 0; i < count; i++) {
        const struct statement *statement = &function->statements.items[i];
        enum kind kind = (summary.semantics[i] = semantics_of(module->arena, statement)).kind;
        add_statement(module, statement, kind, &summary);
        may_have_remote_flags |= kind == KIND_CALL || opcode_is(statement, "mapa");
    }
    summary.value_uses = find_value_uses(module->arena, function, &summary.blocks);
    if (function->is_kernel && !may_have_remote_flags)
        weaken_relaxed_reads(module->arena, (struct relaxed_reads){function, &summary});
    for (const struct semantics *at = summary.semantics; at < summary.semantics + count; at++) {
        add_uses(&summary.uses, (struct strong_uses){at->reads_strongly ? at->space : 0U,
                                                     at->writes_strongly ? at->space : 0U,
                                                     at->releases || at->acquires});
        summary.may_wait |= at->reads_strongly && at->space != RT_SPACE_SHARED;
    }
    return summary;
}

enum progress {
    NOT_STARTED,
    IN_PROGRESS,
    DONE,
};

/* NOLINTBEGIN(misc-no-recursion): as deep as MAX_CALL_DEPTH. */
static void add_callees(const struct arena *arena, struct function_summary *all,
                        enum progress *progress, size_t index, unsigned depth) {
    struct function_summary *summary = &all[index];
    if (progress[index] == IN_PROGRESS || depth == MAX_CALL_DEPTH)
        refuse(arena, "its module is recursive, and logs could overflow its stack");
    if (progress[index] == DONE)
        return;
    progress[index] = IN_PROGRESS;
    FOR_EACH (callee, summary->callees) {
        add_callees(arena, all, progress, *callee, depth + 1);
        add_uses(&summary->uses, all[*callee].uses);
        summary->may_wait |= all[*callee].may_wait;
        summary->has_barriers |= all[*callee].has_barriers;
        summary->waits_for_grid |= all[*callee].waits_for_grid;
        summary->triggers_grid |= all[*callee].triggers_grid;
        summary->calls_recorded |= all[*callee].is_recorded;
    }
    summary->is_recorded |= summary->calls_recorded;
    progress[index] = DONE;
}

static void pass_uses_to_callees(struct function_summary *all, size_t index) {
    FOR_EACH (callee, all[index].callees)
        if (add_uses(&all[*callee].uses, all[index].uses))
            pass_uses_to_callees(all, *callee);
}
/* NOLINTEND(misc-no-recursion) */

const struct function_summary *summarize_module(const struct module *module) {
    size_t count = module->functions.count;
    struct function_summary *all = arena_take(module->arena, count, sizeof *all);
    enum progress *progress = arena_take(module->arena, count, sizeof *progress);
    for (size_t i = 0; i < count; i++)
        all[i] = summarize_function(module, &module->functions.items[i]);
    for (size_t i = 0; i < count; i++)
        add_callees(module->arena, all, progress, i, 0);
    for (size_t i = 0; i < count; i++)
        pass_uses_to_callees(all, i);
    return all;
}
