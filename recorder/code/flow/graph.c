#include "recorder/code/flow/graph.h"

#include "support/vector.h"

#include <assert.h>

/* A node on the stack of the depth-first search. */
struct frame {
    uint32_t node, edges_done;
};

/* The nodes are followed by the outgoing edges, the incoming edges, the order and the stack. */
size_t flow_graph_bytes(size_t node_count, size_t edge_count) {
    return sizeof(struct flow_graph) + 2 * edge_count * sizeof(struct flow_edge) +
           node_count * (sizeof(struct flow_node) + sizeof(uint32_t) + sizeof(struct frame));
}

/* Returns the end of the room that the edges take. */
static void *index_edges(struct flow_graph *graph, struct flow_edges edges) {
    struct flow_node *nodes = graph->nodes;
    struct flow_edge *room = (struct flow_edge *)(nodes + graph->count);
    FOR_EACH (edge, edges) {
        assert(edge->from < graph->count && edge->to < graph->count);
        nodes[edge->from].out.count++;
        nodes[edge->to].in.count++;
    }
    for (struct flow_node *node = nodes; node < nodes + graph->count; node++) {
        node->out.items = room;
        node->in.items = room + node->out.count;
        room = node->in.items + node->in.count;
        node->out.count = node->in.count = 0;
    }
    FOR_EACH (edge, edges) {
        nodes[edge->from].out.items[nodes[edge->from].out.count++] = *edge;
        nodes[edge->to].in.items[nodes[edge->to].in.count++] = *edge;
    }
    return room;
}

/* Leaves the postorder in `order`, and a rank other than 0 in each node that it has reached. */
static void search_depth_first(struct flow_graph *graph, uint32_t entry, struct frame *stack) {
    stack[0].node = entry;
    graph->nodes[entry].rank = 1;
    for (size_t depth = 1; depth;) {
        struct frame *top = &stack[depth - 1];
        const struct flow_edges *out = &graph->nodes[top->node].out;
        if (top->edges_done == out->count) {
            graph->order[graph->reachable_count++] = stack[--depth].node;
            continue;
        }
        uint32_t successor = out->items[top->edges_done++].to;
        if (!graph->nodes[successor].rank++)
            stack[depth++] = (struct frame){successor};
    }
}

static void rank_nodes(struct flow_graph *graph) {
    uint32_t *order = graph->order;
    uint32_t count = graph->reachable_count;
    for (uint32_t low = 0, high = count; low + 1 < high; low++) {
        uint32_t swapped = order[--high];
        order[high] = order[low];
        order[low] = swapped;
    }
    for (uint32_t node = 0; node < graph->count; node++)
        if (!graph->nodes[node].rank)
            order[count++] = node;
    assert(count == graph->count);
    for (uint32_t rank = 0; rank < count; rank++)
        graph->nodes[order[rank]].rank = rank;
}

static bool is_back_edge(const struct flow_graph *graph, const struct flow_edge *edge) {
    return flow_is_reachable(graph, edge->from) &&
           graph->nodes[edge->from].rank >= graph->nodes[edge->to].rank;
}

/* Its nodes lie between the edge's ends in rank, and lead to the edge. */
static void mark_loop(struct flow_graph *graph, const struct flow_edge *back) {
    struct flow_node *nodes = graph->nodes;
    uint32_t last = nodes[back->from].rank;
    nodes[back->to].is_loop_header = nodes[back->from].may_repeat = true;
    for (uint32_t rank = last; rank-- > nodes[back->to].rank;)
        FOR_EACH (edge, nodes[graph->order[rank]].out)
            nodes[edge->from].may_repeat |=
                nodes[edge->to].may_repeat && nodes[edge->to].rank <= last;
}

void flow_graph_init(struct flow_graph *graph, uint32_t node_count, uint32_t entry,
                     struct flow_edges edges) {
    graph->count = node_count;
    graph->order = index_edges(graph, edges);
    if (entry < node_count)
        search_depth_first(graph, entry, (struct frame *)(graph->order + node_count));
    rank_nodes(graph);
    FOR_EACH (edge, edges)
        if (is_back_edge(graph, edge))
            mark_loop(graph, edge);
}

bool flow_loop_has(const struct flow_loop *loop, uint32_t node) {
    for (size_t i = 0; i < loop->count; i++)
        if (loop->items[i] == node)
            return true;
    return false;
}

static int compare_ranks(const void *left, const void *right, void *graph) {
    const struct flow_node *nodes = ((const struct flow_graph *)graph)->nodes;
    return COMPARE(nodes[*(const uint32_t *)left].rank, nodes[*(const uint32_t *)right].rank);
}

/* The members are the nodes that lead to a back edge without passing the header. */
bool flow_innermost_loop(const struct flow_graph *graph, uint32_t header, struct flow_loop *loop) {
    assert(graph->nodes[header].is_loop_header);
    loop->items[0] = header;
    loop->count = 1;
    for (size_t i = 0; i < loop->count; i++) {
        FOR_EACH (edge, graph->nodes[loop->items[i]].in) {
            const struct flow_node *member = &graph->nodes[edge->from];
            if (!(i ? flow_is_reachable(graph, edge->from) : is_back_edge(graph, edge)) ||
                flow_loop_has(loop, edge->from))
                continue;
            if (member->is_loop_header || member->rank < graph->nodes[header].rank ||
                loop->count == FLOW_MAX_LOOP_NODES)
                return false;
            loop->items[loop->count++] = edge->from;
        }
    }
    qsort_r(loop->items, loop->count, sizeof *loop->items, compare_ranks, (void *)graph);
    return true;
}
