#include "analyzer/order/graphs.h"

#include "analyzer/order/prologues.h"

struct node_run {
    const struct work *work; /* NULL if it touches no memory. */
    uint32_t sources_done;
    bool is_early;
    struct knowledge knowledge, early;
};

static void clear_graph(struct graph *graph) {
    FOR_EACH (node, graph->nodes)
        RELEASE(node->edges);
    RELEASE(graph->nodes);
    RELEASE(graph->last_launch.of);
    map_release(&graph->node_index);
}

static struct graph *graph_of(struct graphs *graphs, uint64_t handle) {
    return ITEM_OF(graphs->list, graphs->index, handle);
}

static struct graph_node *node_of(struct graph *graph, uint64_t handle) {
    return ITEM_OF(graph->nodes, graph->node_index, handle);
}

void graphs_add_edge(struct graphs *graphs, const struct rt_graph_edge *edge) {
    struct graph *graph = graph_of(graphs, edge->graph);
    if (!edge->to) {
        clear_graph(graph);
        return;
    }
    node_of(graph, edge->to)->sources += edge->from != 0;
    if (!edge->from)
        return;
    struct graph_node *source = node_of(graph, edge->from);
    PUSH(source->edges) = (struct graph_edge){map_get(&graph->node_index, edge->to) - 1,
                                              edge->flags & RT_EDGE_PROGRAMMATIC};
}

static void run_node(struct timeline *timeline, const struct graph_node *node, struct node_run *run,
                     struct node_run *runs) {
    FOR_EACH (edge, node->edges) {
        runs[edge->to].is_early |= edge->is_programmatic;
        if (edge->is_programmatic)
            learn(&runs[edge->to].early, &run->knowledge);
    }
    if (run->work && run->work->launch)
        add_kernel_work(timeline, *run->work, run->is_early ? &run->early : NULL, &run->knowledge);
    else if (run->work)
        timeline_add(timeline, *run->work, &run->knowledge);
    FOR_EACH (edge, node->edges) {
        learn(&runs[edge->to].knowledge, &run->knowledge);
        if (!edge->is_programmatic)
            learn(&runs[edge->to].early, &run->knowledge);
    }
}

static void run_nodes(struct timeline *timeline, const struct graph *graph, struct node_run *runs,
                      struct knowledge *knowledge) {
    VECTOR(uint32_t) ready = {0};
    for (uint32_t i = (uint32_t)graph->nodes.count; i-- > 0;) {
        if (graph->nodes.items[i].sources == 0) {
            learn(&runs[i].knowledge, knowledge);
            PUSH(ready) = i;
        }
    }
    while (ready.count) {
        uint32_t i = ready.items[--ready.count];
        run_node(timeline, &graph->nodes.items[i], &runs[i], runs);
        learn(knowledge, &runs[i].knowledge);
        FOR_EACH (edge, graph->nodes.items[i].edges)
            if (++runs[edge->to].sources_done == graph->nodes.items[edge->to].sources)
                PUSH(ready) = edge->to;
    }
    RELEASE(ready);
}

/* Without edges, only the driver's own streams tell whether there were branches. */
static void run_in_turn(struct graphs *graphs, struct timeline *timeline, uint64_t launch,
                        struct knowledge *knowledge) {
    const struct node_work *first = NULL;
    FOR_EACH (node, graphs->waiting) {
        if (node->place.launch != launch)
            continue;
        first = first ? first : node;
        if (node->work.launch && node->stream != first->stream)
            node->work.launch->gaps |= GAP_UNSEEN_ORDER;
        timeline_add(timeline, node->work, knowledge);
    }
}

void graphs_launch(struct graphs *graphs, struct timeline *timeline,
                   const struct submission *launch, struct knowledge *knowledge) {
    uint64_t id = launch->record.graph_launch.id;
    struct graph *graph = graph_of(graphs, launch->record.graph_launch.graph);
    struct node_run *runs = zeroed(graph->nodes.count, sizeof *runs);
    bool all_known = true;
    FOR_EACH (node, graphs->waiting) {
        if (node->place.launch != id)
            continue;
        size_t place = map_get(&graph->node_index, node->place.node);
        node->work.memory_events = launch->memory_events;
        all_known &= place && !runs[place - 1].work;
        if (place)
            runs[place - 1].work = &node->work;
    }
    learn(knowledge, &graph->last_launch);
    if (all_known)
        run_nodes(timeline, graph, runs, knowledge);
    else
        run_in_turn(graphs, timeline, id, knowledge);
    learn(&graph->last_launch, knowledge);

    for (size_t i = 0; i < graph->nodes.count; i++) {
        RELEASE(runs[i].knowledge.of);
        RELEASE(runs[i].early.of);
    }
    discard(runs);
    size_t kept = 0;
    FOR_EACH (node, graphs->waiting)
        if (node->place.launch != id)
            graphs->waiting.items[kept++] = *node;
    graphs->waiting.count = kept;
}

void graphs_release(struct graphs *graphs) {
    FOR_EACH (graph, graphs->list)
        clear_graph(graph);
    RELEASE(graphs->list);
    RELEASE(graphs->waiting);
    map_release(&graphs->index);
}
