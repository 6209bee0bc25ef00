#include "recorder/intercept/host_work.h"

#include "recorder/engines/handles.h"
#include "recorder/intercept/launch_calls.h"
#include "recorder/output/output.h"
#include "recorder/transport/contexts.h"
#include "support/vector.h"

#include <stdlib.h>

struct instance {
    CUgraphExec handle;
    struct map nodes; /* The set of those that are described. */
    bool has_children;
};

/* The program keeps each instance to one thread. */
static struct handles instances = {PTHREAD_MUTEX_INITIALIZER};

static void forget_graph(CUgraphExec handle) {
    struct instance *instance = handles_take(&instances, handle);
    if (instance)
        map_release(&instance->nodes);
    free(instance);
}

static void write_edge(const struct instance *instance, uint64_t from, uint64_t to,
                       const CUgraphEdgeData *data) {
    bool is_programmatic = data && data->type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
    struct rt_graph_edge edge = {(uintptr_t)instance->handle, from, to,
                                 is_programmatic ? RT_EDGE_PROGRAMMATIC : 0};
    output_record(&(struct rt_record){RT_RECORD_GRAPH_EDGE, .graph_edge = edge});
}

static CUgraph child_of(CUgraphNode node) {
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    CUgraph child = NULL;
    if (nvidia.cuGraphNodeGetType(node, &type) == CUDA_SUCCESS && type == CU_GRAPH_NODE_TYPE_GRAPH)
        nvidia.cuGraphChildGraphNodeGetGraph(node, &child);
    return child;
}

/* A child graph's nodes lie between its own node and one made up for its end. */
static uint64_t end_of(CUgraphNode node) {
    return (uintptr_t)node + (child_of(node) != NULL);
}

/* The edges into a node. With `parent`, that is also one from the node that holds its graph. */
static void write_node(struct instance *instance, CUgraphNode node, CUgraphNode parent) {
    size_t count = 0;
    map_try_put(&instance->nodes, (uintptr_t)node, 1);
    if (nvidia.cuGraphNodeGetDependencies_v2(node, NULL, NULL, &count) != CUDA_SUCCESS)
        return;
    CUgraphNode *sources = allocate_or_fail(count + 1, sizeof(CUgraphNode));
    CUgraphEdgeData *data = allocate_or_fail(count + 1, sizeof *data);
    if (sources && data &&
        (!count ||
         nvidia.cuGraphNodeGetDependencies_v2(node, sources, data, &count) == CUDA_SUCCESS)) {
        write_edge(instance, (uintptr_t)parent, (uintptr_t)node, NULL);
        for (size_t i = 0; i < count; i++)
            write_edge(instance, end_of(sources[i]), (uintptr_t)node, &data[i]);
    }
    free(data);
    free(sources);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the program has nested its graphs. */
static void write_graph(struct instance *instance, CUgraph graph, CUgraphNode parent) {
    size_t count = 0;
    nvidia.cuGraphGetNodes(graph, NULL, &count);
    CUgraphNode *nodes = allocate_or_fail(count + 1, sizeof(CUgraphNode));
    if (!count || !nodes || nvidia.cuGraphGetNodes(graph, nodes, &count) != CUDA_SUCCESS)
        count = 0;
    for (size_t i = 0; i < count; i++) {
        CUgraph child = child_of(nodes[i]);
        write_node(instance, nodes[i], parent);
        if (child) {
            instance->has_children = true;
            write_edge(instance, (uintptr_t)nodes[i], end_of(nodes[i]), NULL);
            write_graph(instance, child, nodes[i]);
        }
        if (parent)
            write_edge(instance, end_of(nodes[i]), end_of(parent), NULL);
    }
    free(nodes);
}

static void describe_graph(CUgraphExec handle, CUgraph graph) {
    forget_graph(handle);
    struct instance *instance = allocate_or_fail(1, sizeof *instance);
    if (!instance)
        return;
    instance->handle = handle;
    write_edge(instance, 0, 0, NULL);
    write_graph(instance, graph, NULL);
    handles_add(&instances, handle, instance);
}

/* Once the program has destroyed a graph, its instance launches copies of the nodes. This describes
 * a node that describe_graph has not seen, if it can. */
static void describe_node(CUgraphExec handle, CUgraphNode node) {
    struct instance *instance = handles_find(&instances, handle);
    /* A copy does not tell which child graph it is part of. */
    if (instance && !instance->has_children && !map_get(&instance->nodes, (uintptr_t)node))
        write_node(instance, node, NULL);
}

struct graph_call {
    CUgraphExec instance;
    CUgraph instantiated;
    struct rt_graph_launch launch;
    VECTOR(CUgraphNode) nodes; /* Those that it has launched. */
    bool signals;              /* With the host, or through events or values outside the graph. */
};

static _Thread_local struct graph_call call;
static atomic_uint_fast64_t last_launch;

/* This comes after the launch's nodes and edges, so that a reader already has them. */
static void write_graph_launch(void) {
    if (call.signals)
        write_unseen((struct rt_unseen){RT_UNSEEN_WAIT, call.launch.context, call.launch.stream});
    output_record(&(struct rt_record){RT_RECORD_GRAPH_LAUNCH, .graph_launch = call.launch});
    if (call.signals)
        write_unseen((struct rt_unseen){RT_UNSEEN_WAIT});
}

bool is_graph_call(void) {
    return call.instance || call.nodes.count;
}

void graph_call_ended(bool failed) {
    if (call.instantiated && !failed)
        describe_graph(call.instance, call.instantiated);
    for (size_t i = call.nodes.count; i-- > 0;)
        describe_node(call.instance, call.nodes.items[i]);
    RELEASE(call.nodes);
    if (call.launch.id)
        write_graph_launch();
    call = (struct graph_call){0};
}

static void graph_launching(const Sanitizer_GraphLaunchData *data) {
    submission_starting();
    if (data->isGraphUpload)
        return;
    call.instance = data->graphExec;
    call.launch = (struct rt_graph_launch){++last_launch, (uintptr_t)data->graphExec,
                                           context_id(data->context), (uintptr_t)data->hStream};
}

static void node_launching(const Sanitizer_GraphNodeLaunchData *data) {
    if (!TRY_PUSH(call.nodes, data->node))
        report_out_of_memory();
    this_call.place = (struct rt_graph_place){call.launch.id, (uintptr_t)data->node};
    switch (data->nodeType) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        graph_kernel_launching(&data->launchData);
        break;
    case CU_GRAPH_NODE_TYPE_MEMSET:
        fill_starting(&data->memsetData);
        break;
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        graph_allocating(&data->memAllocData);
        break;
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        copy_starting(&data->memcpyData);
        break;
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
    case CU_GRAPH_NODE_TYPE_GRAPH:
    case CU_GRAPH_NODE_TYPE_EMPTY:
        break;
    case CU_GRAPH_NODE_TYPE_HOST:
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        call.signals = true;
        break;
    default:
        call.signals = true;
        write_unseen((struct rt_unseen){RT_UNSEEN_WRITES});
    }
}

void graph_reported(Sanitizer_CallbackId id, const void *data) {
    const Sanitizer_GraphExecData *exec = data;
    const Sanitizer_GraphNodeLaunchData *node = data;
    if (id == SANITIZER_CBID_GRAPHS_GRAPHEXEC_CREATED)
        call = (struct graph_call){exec->graphExec, exec->graph};
    else if (id == SANITIZER_CBID_GRAPHS_GRAPHEXEC_DESTROYING)
        forget_graph(exec->graphExec);
    else if (id == SANITIZER_CBID_GRAPHS_LAUNCH_BEGIN)
        graph_launching(data);
    else if (id == SANITIZER_CBID_GRAPHS_NODE_LAUNCH_BEGIN && !node->isGraphUpload)
        node_launching(node);
}
