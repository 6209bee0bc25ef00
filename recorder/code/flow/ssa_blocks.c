#include "recorder/code/flow/ssa.h"

#include <assert.h>

typedef VECTOR(struct flow_edge) edge_list;

static bool diverts(const struct operation *operation) {
    return operation->kind == OP_JUMP || operation->kind == OP_EXIT;
}

/* Returns the block of each label. */
static const uint32_t *cut_into_blocks(struct ssa *ssa) {
    struct arena *arena = ssa->budget.arena;
    const struct operation *operations = ssa->program->operations.items;
    uint32_t *labelled = arena_take(arena, (size_t)ssa->program->labels + 1, sizeof *labelled);
    APPEND(arena, ssa->blocks, {0});
    for (uint32_t i = 0; i < ssa->program->operations.count; i++) {
        bool is_label = operations[i].kind == OP_LABEL;
        if (!i || diverts(&operations[i - 1]) || (is_label && operations[i - 1].kind != OP_LABEL))
            APPEND(arena, ssa->blocks, {i});
        ssa->blocks.items[ssa->blocks.count - 1].end = i + 1;
        assert(!is_label || operations[i].number <= ssa->program->labels);
        if (is_label)
            labelled[operations[i].number] = (uint32_t)ssa->blocks.count - 1;
    }
    APPEND(arena, ssa->blocks, {0});
    return labelled;
}

static edge_list list_edges(const struct ssa *ssa, const uint32_t *labelled) {
    struct arena *arena = ssa->budget.arena;
    uint32_t exit = (uint32_t)ssa->blocks.count - 1;
    edge_list edges = {0};
    APPEND(arena, edges, {ENTRY_BLOCK, ENTRY_BLOCK + 1});
    for (uint32_t from = ENTRY_BLOCK + 1; from < exit; from++) {
        const struct operation *last =
            &ssa->program->operations.items[ssa->blocks.items[from].end - 1];
        if (last->kind == OP_JUMP &&
            (last->number > ssa->program->labels || !labelled[last->number]))
            refuse(arena, "it jumps to no label");
        if (diverts(last))
            APPEND(arena, edges, {from, last->kind == OP_JUMP ? labelled[last->number] : exit});
        if (!diverts(last) || last->guard)
            APPEND(arena, edges, {from, from + 1});
    }
    return edges;
}

static struct flow_graph *make_graph(const struct ssa *ssa, uint32_t entry, edge_list edges) {
    struct flow_graph *graph =
        arena_take(ssa->budget.arena, 1, flow_graph_bytes(ssa->blocks.count, edges.count));
    flow_graph_init(graph, (uint32_t)ssa->blocks.count, entry,
                    (struct flow_edges){edges.items, edges.count});
    return graph;
}

/* Blocks from which no path ends get an edge to the exit, so that their branches count too. */
static const struct flow_graph *reverse_graph(const struct ssa *ssa, edge_list edges) {
    uint32_t exit = (uint32_t)ssa->blocks.count - 1;
    KEEP_IF(edge, edges, flow_is_reachable(ssa->graph, edge->from));
    FOR_EACH (edge, edges)
        *edge = (struct flow_edge){edge->to, edge->from};
    const struct flow_graph *reversed = make_graph(ssa, exit, edges);
    size_t count = edges.count;
    for (uint32_t block = 0; block < exit; block++)
        if (flow_is_reachable(ssa->graph, block) && !flow_is_reachable(reversed, block))
            APPEND(ssa->budget.arena, edges, {exit, block});
    return edges.count == count ? reversed : make_graph(ssa, exit, edges);
}

void find_ssa_blocks(struct ssa *ssa) {
    edge_list edges = list_edges(ssa, cut_into_blocks(ssa));
    ssa->graph = make_graph(ssa, ENTRY_BLOCK, edges);
    ssa->dominance = find_dominance(&ssa->budget, ssa->graph);
    ssa->control = find_dominance(&ssa->budget, reverse_graph(ssa, edges));
}
