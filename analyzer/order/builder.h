/* The state while a timeline is built, and the modules that share it. */
#ifndef RACETAPE_ORDER_BUILDER_H
#define RACETAPE_ORDER_BUILDER_H

#include "analyzer/model/regions.h"
#include "analyzer/order/stream_states.h"
#include "analyzer/summary/summary.h"

enum operation_kind {
    OPERATION_WORK,
    OPERATION_CONDITIONAL_KERNEL, /* Its runs are launches of their own. */
    OPERATION_EVENT_RECORD,
    OPERATION_EVENT_WAIT,
    OPERATION_VALUE_WAIT,
};

/* What a stream or a graph's node does next. */
struct operation {
    enum operation_kind kind;
    struct work work;
    const struct rt_record *record;
    struct rt_graph_place place;
    uint64_t stream;
};

/* Ready when zeroed. */
struct graphs {
    VECTOR(struct graph) list;
    struct map index;
    VECTOR(struct operation) waiting; /* For the record of their graph's launch. */
};

/* The values that streams have written. Ready when zeroed. */
struct signals {
    VECTOR(struct signal) list;
    struct map index;    /* By the address. */
    struct ranges bytes; /* Of all in the list. */
    size_t works;        /* How many of the timeline's it has looked at. */
};

/* The last batch of copies. */
struct copy_batch {
    uint64_t stream;
    struct chain_clock before;
    struct ranges read, written;
};

struct timeline_builder {
    const struct summaries *summaries;
    const struct locations *locations;
    struct timeline timeline;
    struct stream_states states;
    struct graphs graphs;
    struct signals signals;
    struct copy_batch batch;
    struct live_regions live;
    struct ranges host_memory;          /* That the GPU can reach. */
    VECTOR(uint32_t) pool_frees;        /* Those that may not have happened yet. */
    VECTOR(const struct launch *) runs; /* Of conditional kernels, by their graph's launch. */
};

/* submissions.c follows the calls. */

struct work work_of_launch(const struct timeline_builder *builder, const struct launch *launch);

/* For any operation but a recorded kernel. It follows `clock`, which then holds it too. */
void apply_operation(struct timeline_builder *builder, const struct operation *operation,
                     struct chain_clock *clock);

/* graphs.c keeps the instances of graphs, and runs their nodes. */

void graphs_add_edge(struct graphs *graphs, const struct rt_graph_edge *edge);

/* Adds the launch's operations, and its conditional runs, as apply_operation does. */
void graphs_launch(struct timeline_builder *builder, const struct rt_graph_launch *launch,
                   const struct launch *const *runs, size_t run_count, struct chain_clock *clock);

void graphs_release(struct graphs *graphs);

/* signals.c finds the write that a stream's wait for a value follows. */

/* The number of that work, or 0 if the trace does not tell. */
uint32_t find_awaited_signal(struct timeline_builder *builder, const struct rt_value_wait *wait);

void signals_release(struct signals *signals);

#endif
