/* After Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm". */
#include "recorder/code/flow/dominance.h"

struct search {
    struct budget *budget;
    const struct flow_graph *graph;
    struct dominance *nodes; /* One with a size has a parent. */
    size_t *passed_in;       /* The last turn that has climbed through the node. */
    size_t turn;
};

void spend(struct budget *budget, size_t steps) {
    if (steps > budget->steps)
        refuse(budget->arena, "its control flow is too tangled");
    budget->steps -= steps;
}

/* All nodes that this turn has passed lie below `known`, so many edges need few steps. */
static uint32_t common_dominator(struct search *search, uint32_t known, uint32_t other) {
    const struct flow_node *nodes = search->graph->nodes;
    while (known != other && search->passed_in[other] != search->turn) {
        uint32_t *lower = nodes[known].rank > nodes[other].rank ? &known : &other;
        search->passed_in[*lower] = search->turn;
        *lower = search->nodes[*lower].parent;
        spend(search->budget, 1);
    }
    return known;
}

/* Returns whether it has changed. */
static bool update_parent(struct search *search, uint32_t node) {
    uint32_t parent = UINT32_MAX;
    search->turn++;
    FOR_EACH (edge, search->graph->nodes[node].in)
        if (search->nodes[edge->from].size)
            parent =
                parent == UINT32_MAX ? edge->from : common_dominator(search, parent, edge->from);
    bool has_changed = !search->nodes[node].size || search->nodes[node].parent != parent;
    search->nodes[node] = (struct dominance){parent, .size = 1};
    return has_changed;
}

static void number_tree(const struct search *search) {
    const struct flow_graph *graph = search->graph;
    struct dominance *nodes = search->nodes;
    for (uint32_t rank = graph->reachable_count; rank-- > 1;) {
        struct dominance *node = &nodes[graph->order[rank]];
        nodes[node->parent].size += node->size;
    }
    uint32_t *taken = arena_take(search->budget->arena, graph->count, sizeof *taken);
    for (uint32_t rank = 1; rank < graph->reachable_count; rank++) {
        struct dominance *node = &nodes[graph->order[rank]];
        node->position = nodes[node->parent].position + 1 + taken[node->parent];
        taken[node->parent] += node->size;
    }
}

static void add_to_frontiers(const struct search *search, uint32_t join) {
    struct dominance *nodes = search->nodes;
    FOR_EACH (edge, search->graph->nodes[join].in) {
        for (uint32_t at = edge->from; nodes[at].size && at != nodes[join].parent;
             at = nodes[at].parent) {
            number_list *frontier = &nodes[at].frontier;
            if (frontier->count && frontier->items[frontier->count - 1] == join)
                break;
            spend(search->budget, 1);
            APPEND(search->budget->arena, *frontier, join);
        }
    }
}

struct dominance *find_dominance(struct budget *budget, const struct flow_graph *graph) {
    struct search search = {budget, graph,
                            arena_take(budget->arena, graph->count, sizeof *search.nodes),
                            arena_take(budget->arena, graph->count, sizeof *search.passed_in)};
    search.nodes[graph->order[0]] = (struct dominance){graph->order[0], .size = 1};
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        spend(budget, graph->reachable_count);
        for (uint32_t rank = 1; rank < graph->reachable_count; rank++)
            has_changed |= update_parent(&search, graph->order[rank]);
    }
    number_tree(&search);
    for (uint32_t rank = 1; rank < graph->reachable_count; rank++)
        add_to_frontiers(&search, graph->order[rank]);
    return search.nodes;
}
