/* A node runs after the sources of its edges, and the nodes run in the order of their records.
 *
 * The body of a conditional node begins at a node of its own, which stands for it. Only the runs of
 * its kernels show that it ran. They come in an order that agrees with happens-before, so a run at
 * a node that has already run begins the next iteration of the innermost loop that has not ended.
 */
#include "analyzer/order/builder.h"

enum {
    MAX_BODY_DEPTH = 32, /* A damaged trace may have a body within itself. */
};

/* Here a node's number is 1 + its index, and 0 is none. */
struct graph_edge {
    uint32_t source;
    uint32_t flags; /* enum rt_edge_flag */
};

struct graph_node {
    VECTOR(struct graph_edge) edges;
    uint32_t body;       /* The innermost that holds it. */
    uint32_t body_flags; /* Of the one that begins here. */
};

struct graph {
    VECTOR(struct graph_node) nodes;
    struct map node_index;
    struct chain_clock last_launch; /* An instance never runs twice at once. */
};

struct node_state {
    enum {
        NODE_WAITS,
        NODE_IS_OPEN,
        NODE_HAS_RUN
    } stage;
    uint32_t next_edge;
    VECTOR(const struct operation *) operations;
    const struct launch *run; /* Of a conditional kernel, in this iteration. */
    struct chain_clock clock;
    struct kernel_progress progress;
    bool is_kernel;
    /* The rest is of the body that begins here. */
    VECTOR(uint32_t) members;           /* At any depth. */
    VECTOR(const struct launch *) runs; /* If it is outermost: those still to be added. */
    bool has_left_out_kernel, is_entered, has_ended;
};

struct graph_run {
    struct timeline_builder *builder;
    const struct graph *graph;
    struct node_state *states;       /* By the node's number. */
    const struct chain_clock *start; /* Of the graph. */
    size_t memory_events;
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

static uint32_t number_of(struct graph *graph, uint64_t handle) {
    if (handle)
        (void)ITEM_OF(graph->nodes, graph->node_index, handle);
    return handle ? map_get(&graph->node_index, handle) : 0;
}

void graphs_add_edge(struct graphs *graphs, const struct rt_graph_edge *edge) {
    struct graph *graph = graph_of(graphs, edge->graph);
    if (!edge->to) {
        clear_graph(graph);
        return;
    }
    uint32_t target = number_of(graph, edge->to);
    uint32_t source = number_of(graph, edge->from);
    uint32_t body = number_of(graph, edge->body);
    struct graph_node *node = &graph->nodes.items[target - 1];
    node->body = body;
    node->body_flags |= edge->flags & (RT_EDGE_BODY_LOOPS | RT_EDGE_BODY_HAS_KERNELS);
    if (source)
        PUSH(node->edges) =
            (struct graph_edge){source, edge->flags & (RT_EDGE_PROGRAMMATIC | RT_EDGE_AT_START)};
}

static const struct graph_node *node_at(const struct graph_run *run, uint32_t number) {
    assert(number >= 1 && number <= run->graph->nodes.count);
    return &run->graph->nodes.items[number - 1];
}

/* From the innermost outwards. */
#define FOR_EACH_BODY(each, run, number)                                                           \
    for (uint32_t each = node_at(run, number)->body, each##_depth = 0;                             \
         (each) && each##_depth++ < MAX_BODY_DEPTH; (each) = node_at(run, each)->body)

/* A body without recorded kernels is taken to have run. */
static bool is_skipped(const struct graph_run *run, uint32_t number) {
    FOR_EACH_BODY (body, run, number) {
        const struct node_state *state = &run->states[body];
        if ((node_at(run, body)->body_flags & RT_EDGE_BODY_HAS_KERNELS) && !state->is_entered &&
            !state->has_left_out_kernel)
            return true;
    }
    return false;
}

/* Sets the node's clock, and returns whether it may start from `early`. */
static bool follow_edges(struct graph_run *run, uint32_t number, struct early_clock *early) {
    const struct graph_node *node = node_at(run, number);
    struct chain_clock *clock = &run->states[number].clock;
    bool is_early = false;
    chain_clock_join(clock, run->start);
    chain_clock_join(&early->clock, run->start);
    FOR_EACH (edge, node->edges) {
        const struct node_state *source = &run->states[edge->source];
        uint32_t left_body = node_at(run, edge->source)->body;
        if (left_body != node->body && edge->source != node->body)
            run->states[left_body].has_ended = true;
        const struct early_clock end = {source->clock};
        const struct early_clock *point =
            edge->flags && source->is_kernel ? progress_at(&source->progress, edge->flags) : &end;
        bool is_programmatic = edge->flags & RT_EDGE_PROGRAMMATIC;
        early_clock_join(early, point);
        chain_clock_join(clock, is_programmatic ? &source->clock : &point->clock);
        is_early |= is_programmatic;
    }
    return is_early;
}

static void add_operation(struct graph_run *run, struct operation operation,
                          const struct early_clock *early, struct node_state *state) {
    operation.work.memory_events = (uint32_t)run->memory_events;
    state->is_kernel = operation.kind == OPERATION_WORK && operation.work.launch;
    if (state->is_kernel)
        timeline_add_kernel(&run->builder->timeline, operation.work, early, &state->clock,
                            &state->progress);
    else
        apply_operation(run->builder, &operation, &state->clock);
}

static void run_node(struct graph_run *run, uint32_t number) {
    struct node_state *state = &run->states[number];
    struct early_clock early = {0};
    bool is_early = follow_edges(run, number, &early);
    state->is_kernel = false;
    if (state->run)
        add_operation(run, (struct operation){.work = work_of_launch(run->builder, state->run)},
                      is_early ? &early : NULL, state);
    else if (!is_skipped(run, number))
        FOR_EACH (operation, state->operations)
            add_operation(run, **operation, is_early ? &early : NULL, state);
    state->run = NULL;
    state->stage = NODE_HAS_RUN;
    RELEASE(early.clock.of);
}

/* Runs the node, after all before it that have not run. */
static void run_up_to(struct graph_run *run, uint32_t last) {
    VECTOR(uint32_t) open = {0};
    for (uint32_t next = last; next || open.count;) {
        if (next && run->states[next].stage == NODE_WAITS) {
            run->states[next].stage = NODE_IS_OPEN;
            run->states[next].next_edge = 0;
            PUSH(open) = next;
        }
        next = 0;
        uint32_t top = open.count ? open.items[open.count - 1] : 0;
        if (top && run->states[top].next_edge < node_at(run, top)->edges.count)
            next = node_at(run, top)->edges.items[run->states[top].next_edge++].source;
        else if (top)
            run_node(run, open.items[--open.count]);
    }
    RELEASE(open);
}

static void begin_iteration(struct graph_run *run, uint32_t loop) {
    struct node_state *begin = &run->states[loop];
    FOR_EACH (member, begin->members)
        run_up_to(run, *member);
    FOR_EACH (member, begin->members) {
        struct node_state *state = &run->states[*member];
        chain_clock_join(&begin->clock, &state->clock);
        state->stage = NODE_WAITS;
        state->is_entered = state->has_ended = false;
    }
}

static uint32_t innermost_open_loop(const struct graph_run *run, uint32_t number) {
    FOR_EACH_BODY (body, run, number)
        if ((node_at(run, body)->body_flags & RT_EDGE_BODY_LOOPS) && !run->states[body].has_ended)
            return body;
    return 0;
}

static void add_run(struct graph_run *run, const struct launch *launch) {
    uint32_t number = map_get(&run->graph->node_index, launch->config->graph_node);
    struct node_state *state = &run->states[number];
    uint32_t loop = innermost_open_loop(run, number);
    if (state->stage != NODE_WAITS && loop)
        begin_iteration(run, loop);
    if (state->stage != NODE_WAITS)
        return;
    FOR_EACH_BODY (body, run, number)
        run->states[body].is_entered = true;
    state->run = launch;
    run_up_to(run, number);
    run->builder->timeline.gaps[launch->index] &= ~(uint32_t)GAP_CONDITIONAL_GRAPH;
}

static uint32_t outermost_body(const struct graph_run *run, uint32_t number) {
    uint32_t outermost = 0;
    FOR_EACH_BODY (body, run, number)
        outermost = body;
    return outermost;
}

/* False if an operation has no node. */
static bool assign_operations(struct graph_run *run, uint64_t launch) {
    FOR_EACH (operation, run->builder->graphs.waiting) {
        if (operation->place.launch != launch)
            continue;
        uint32_t number = map_get(&run->graph->node_index, operation->place.node);
        if (!number)
            return false;
        PUSH(run->states[number].operations) = operation;
        FOR_EACH_BODY (body, run, number)
            run->states[body].has_left_out_kernel |= operation->work.kind == WORK_LEFT_OUT;
    }
    return true;
}

static void assign_runs(struct graph_run *run, const struct launch *const *runs, size_t count) {
    for (uint32_t number = 1; count && number <= run->graph->nodes.count; number++)
        FOR_EACH_BODY (body, run, number)
            PUSH(run->states[body].members) = number;
    for (size_t i = 0; i < count; i++) {
        uint32_t number = map_get(&run->graph->node_index, runs[i]->config->graph_node);
        if (number && outermost_body(run, number))
            PUSH(run->states[outermost_body(run, number)].runs) = runs[i];
    }
}

static void run_nodes(struct graph_run *run, uint64_t launch, struct chain_clock *end) {
    FOR_EACH (operation, run->builder->graphs.waiting) {
        if (operation->place.launch != launch)
            continue;
        uint32_t number = map_get(&run->graph->node_index, operation->place.node);
        struct node_state *body = &run->states[outermost_body(run, number)];
        run->memory_events = operation->work.memory_events;
        if (body == run->states)
            run_up_to(run, number);
        FOR_EACH (each, body->runs)
            add_run(run, *each);
        body->runs.count = 0;
    }
    for (uint32_t number = 1; number <= run->graph->nodes.count; number++) {
        run_up_to(run, number);
        chain_clock_join(end, &run->states[number].clock);
    }
}

/* Without edges, only the driver's own streams tell whether there were branches. */
static void run_in_turn(struct timeline_builder *builder, uint64_t launch,
                        struct chain_clock *clock) {
    const struct operation *first = NULL;
    FOR_EACH (operation, builder->graphs.waiting) {
        if (operation->place.launch != launch)
            continue;
        first = first ? first : operation;
        if (operation->work.launch && operation->stream != first->stream)
            builder->timeline.gaps[operation->work.launch->index] |= GAP_UNSEEN_ORDER;
        apply_operation(builder, operation, clock);
    }
}

void graphs_launch(struct timeline_builder *builder, const struct rt_graph_launch *launch,
                   const struct launch *const *runs, size_t run_count, struct chain_clock *clock) {
    struct graph *graph = graph_of(&builder->graphs, launch->graph);
    struct graph_run run = {builder, graph, zeroed(graph->nodes.count + 1, sizeof *run.states),
                            clock, builder->live.events};
    chain_clock_join(clock, &graph->last_launch);
    if (assign_operations(&run, launch->id)) {
        assign_runs(&run, runs, run_count);
        run_nodes(&run, launch->id, &graph->last_launch);
        chain_clock_join(clock, &graph->last_launch);
    } else {
        run_in_turn(builder, launch->id, clock);
    }
    chain_clock_join(&graph->last_launch, clock);
    for (struct node_state *state = run.states; state <= run.states + graph->nodes.count; state++) {
        RELEASE(state->operations);
        RELEASE(state->clock.of);
        progress_release(&state->progress);
        RELEASE(state->members);
        RELEASE(state->runs);
    }
    discard(run.states);
    KEEP_IF(operation, builder->graphs.waiting, operation->place.launch != launch->id);
}

void graphs_release(struct graphs *graphs) {
    FOR_EACH (graph, graphs->list)
        clear_graph(graph);
    RELEASE(graphs->list);
    RELEASE(graphs->waiting);
    map_release(&graphs->index);
}
