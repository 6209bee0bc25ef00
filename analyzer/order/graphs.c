#include "analyzer/order/graphs.h"

struct node_run {
    const struct work *work; /* NULL if it touches no memory. */
    uint32_t sources_done;
    bool is_early;
    struct chain_clock clock, early;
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
            chain_clock_join(&runs[edge->to].early, &run->clock);
    }
    if (run->work && run->work->launch)
        timeline_add_kernel(timeline, *run->work, run->is_early ? &run->early : NULL, &run->clock);
    else if (run->work)
        timeline_add(timeline, *run->work, &run->clock);
    FOR_EACH (edge, node->edges) {
        chain_clock_join(&runs[edge->to].clock, &run->clock);
        if (!edge->is_programmatic)
            chain_clock_join(&runs[edge->to].early, &run->clock);
    }
}

static void run_nodes(struct timeline *timeline, const struct graph *graph, struct node_run *runs,
                      struct chain_clock *clock) {
    VECTOR(uint32_t) ready = {0};
    for (uint32_t i = (uint32_t)graph->nodes.count; i-- > 0;) {
        if (graph->nodes.items[i].sources == 0) {
            chain_clock_join(&runs[i].clock, clock);
            PUSH(ready) = i;
        }
    }
    while (ready.count) {
        uint32_t i = ready.items[--ready.count];
        run_node(timeline, &graph->nodes.items[i], &runs[i], runs);
        chain_clock_join(clock, &runs[i].clock);
        FOR_EACH (edge, graph->nodes.items[i].edges)
            if (++runs[edge->to].sources_done == graph->nodes.items[edge->to].sources)
                PUSH(ready) = edge->to;
    }
    RELEASE(ready);
}

/* Without edges, only the driver's own streams tell whether there were branches. */
static void run_in_turn(struct graphs *graphs, struct timeline *timeline, uint64_t launch,
                        struct chain_clock *clock) {
    const struct node_work *first = NULL;
    FOR_EACH (node, graphs->waiting) {
        if (node->place.launch != launch)
            continue;
        first = first ? first : node;
        if (node->work.launch && node->stream != first->stream)
            timeline->gaps[node->work.launch->index] |= GAP_UNSEEN_ORDER;
        timeline_add(timeline, node->work, clock);
    }
}

void graphs_launch(struct graphs *graphs, struct timeline *timeline,
                   const struct submission *launch, struct chain_clock *clock) {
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
    chain_clock_join(clock, &graph->last_launch);
    if (all_known)
        run_nodes(timeline, graph, runs, clock);
    else
        run_in_turn(graphs, timeline, id, clock);
    chain_clock_join(&graph->last_launch, clock);

    for (size_t i = 0; i < graph->nodes.count; i++) {
        RELEASE(runs[i].clock.of);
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
