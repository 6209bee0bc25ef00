/* Gives recorder/code/flow/triggers.h a kernel's statements as its nodes. */
#include "recorder/code/rewrite/passes.h"

#include "recorder/code/flow/triggers.h"

/* A callee's wait counts as certain, since -G makes a function of each intrinsic. */
static unsigned role_of_call(const struct rewriter *rewriter, const struct statement *call) {
    ptrdiff_t index = callee_of(rewriter->module, call);
    const struct function_summary *callee =
        index >= 0 ? &rewriter->summaries[index] : &(struct function_summary){0};
    return (callee->waits_for_grid ? ROLE_WAITS : 0U) |
           (callee->triggers_grid ? ROLE_TRIGGERS : 0U) |
           (callee->has_barriers || callee->may_wait ? ROLE_SYNCHRONIZES : 0U);
}

static unsigned role_of(const struct rewriter *rewriter, const struct statement *statement) {
    const struct semantics *semantics = semantics_at(rewriter, statement);
    switch (semantics->kind) {
    case KIND_GRID:
        return has_modifier(statement, "wait") ? ROLE_WAITS : ROLE_TRIGGERS;
    case KIND_CALL:
        return role_of_call(rewriter, statement);
    case KIND_END:
        return opcode_is(statement, "trap") ? 0U : ROLE_ENDS;
    case KIND_BARRIER:
        return is_block_barrier(statement, semantics) ? ROLE_JOINS_BLOCK : ROLE_SYNCHRONIZES;
    case KIND_MBARRIER:
    case KIND_CLUSTER_BARRIER:
        return ROLE_SYNCHRONIZES;
    default:
        return semantics->reads_strongly ? ROLE_SYNCHRONIZES : 0U;
    }
}

static struct flow_graph *graph_of_statements(const struct rewriter *rewriter) {
    const struct basic_blocks *blocks = &rewriter->summary->blocks;
    const struct statement *statements = rewriter->function->statements.items;
    VECTOR(struct flow_edge) edges = {0};
    for (uint32_t node = 0; node < blocks->count; node++) {
        uint32_t last = (uint32_t)(blocks->items[node].end - statements) - 1;
        for (uint32_t at = (uint32_t)(blocks->items[node].first - statements); at < last; at++)
            APPEND(rewriter->arena, edges, {at, at + 1});
        FOR_EACH (edge, blocks->graph->nodes[node].out)
            APPEND(rewriter->arena, edges,
                   {last, (uint32_t)(blocks->items[edge->to].first - statements), edge->kind});
    }
    uint32_t count = (uint32_t)rewriter->function->statements.count;
    struct flow_graph *graph = arena_take(rewriter->arena, 1, flow_graph_bytes(count, edges.count));
    flow_graph_init(graph, count, 0, (struct flow_edges){edges.items, edges.count});
    return graph;
}

void plan_grid_order(const struct rewriter *rewriter) {
    struct function_plan *planned = rewriter->planned;
    planned->kernel_flags = RT_KERNEL_HAS_GRID_FLAGS | RT_KERNEL_MAY_SKIP_WAIT;
    if (!planned->is_kernel || !(planned->waits_for_grid || planned->triggers_grid))
        return;
    const struct flow_graph *graph = graph_of_statements(rewriter);
    const struct statement *statements = rewriter->function->statements.items;
    uint8_t *roles = arena_take(rewriter->arena, graph->count, 1);
    uint64_t *flags = arena_take(rewriter->arena, flow_fact_words(graph, 1), sizeof *flags);
    for (uint32_t i = 0; i < graph->count; i++)
        roles[i] = (uint8_t)(role_of(rewriter, &statements[i]) |
                             (statements[i].guard.text.start ? ROLE_MAY_BE_SKIPPED : 0U));
    planned->kernel_flags = find_triggers(graph, roles, flags);
    FOR_EACH (site, planned->sites)
        site->site.flags |= flags[site->offset];
    if (planned->triggers_grid)
        planned->flags_in_callees = RT_SITE_MAYBE_BESIDE_TRIGGER;
}
