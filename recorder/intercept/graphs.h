/* Records CUDA graphs: the edges of each graph that is instantiated, and its launches, node by
 * node. Reading a graph takes calls to the driver, so that waits until the thread has left its API
 * call. */
#ifndef RACETAPE_INTERCEPT_GRAPHS_H
#define RACETAPE_INTERCEPT_GRAPHS_H

#include "racetape/records.h"
#include "recorder/intercept/api_calls.h"
#include "recorder/intercept/launch_calls.h"

/* graph_launches.c follows the callbacks of the graph domain. */

void graph_reported(Sanitizer_CallbackId id, const void *data);

/* Whether graph_call_ended has anything to do. */
bool is_graph_call(void);

/* This thread's outermost API call has returned, so the driver holds no lock for it. */
void graph_call_ended(bool failed);

/* graph_instances.c keeps what a launch's callbacks do not tell of an instance's nodes. The program
 * keeps each instance to one thread. */

struct instance_node {
    CUgraphNodeType type;
    bool is_in_body; /* Of a conditional node. */
    bool is_known;   /* What its type has of the following; or the bodies of a conditional one. */
    size_t descendants; /* Of a child graph. They follow it. */
    CUgraphNode handle; /* NULL once the program has removed it from the graph. */
    uint64_t sources;   /* A hash of their places in its graph, in the order of its edges. */
    CUfunction function;
    struct kernel_arguments arguments;
    struct launch_shape shape;
    CUfunction stand_in; /* That the instance has in place of the function, or NULL. */
    bool is_native;      /* The stand-in does not record. */
    bool is_fixed;       /* The driver has refused to change it. */
    enum {
        NODE_UNASKED,
        NODE_PLAIN,
        NODE_COOPERATIVE
    } kind;
    bool has_run;         /* In the instance's last launch. */
    struct choice choice; /* For the present launch, if it has a kernel. */
    CUDA_MEMCPY3D *copy;
    VECTOR(CUstreamBatchMemOpParams) operations;
};

static inline CUfunction function_in_instance(const struct instance_node *node) {
    return node->stand_in ? node->stand_in : node->function;
}

/* Writes the edges, and reads the nodes. */
void describe_instance(CUgraphExec handle, CUgraph graph);
void forget_instance(CUgraphExec handle);

/* NULL if describe_instance has not seen it. */
struct instance_node *find_instance_node(CUgraphExec handle, CUgraphNode node);
struct instance_node *instance_nodes(CUgraphExec handle, size_t *count);

/* Writes the edges into such a node, if it can. */
void describe_late_node(CUgraphExec handle, CUgraphNode node);

call_handler node_added, node_added_with_edge_data, node_destroying, graph_destroying,
    instance_destroying, instance_destroyed;
call_handler instance_updated, kernel_node_set, copy_node_set, operations_node_set, child_node_set,
    node_set;

/* graph_requests.c: on entry to the call that launches the instance, with the quiescence lock. */
void graph_launch_requested(struct context *context, CUgraphExec instance);

/* Gives the node the program's function back if its stand-in does not record. */
void restore_node(CUgraphExec instance, struct instance_node *node);

/* graph_loops.c gives each run of a kernel in a conditional body a launch record of its own. */

struct graph_end;

/* For the kernel that this thread has just launched. It makes `end` if that is NULL. */
void expect_runs(struct graph_end **end, const struct rt_launch *launch, uint64_t grid_id);

/* After the graph's launch call. Without a stream, that has failed. It accepts NULL. */
void await_graph_end(struct graph_end *end, CUstream stream);

#endif
