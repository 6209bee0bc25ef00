#include "recorder/inject/graph_edges.h"

#include "recorder/inject/handles.h"
#include "recorder/inject/output.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

struct instance {
    CUgraphExec handle; /* First, since the tree is sorted by it. */
    void *nodes;        /* A tree of those that are described. */
    bool has_children;
};

/* The program keeps each instance to one thread. */
static struct handles instances = {PTHREAD_MUTEX_INITIALIZER};

static int compare_nodes(const void *left, const void *right) {
    return memcmp(&left, &right, sizeof left);
}

static void keep_node(void *node) {
    (void)node;
}

void forget_graph(CUgraphExec instance) {
    struct instance *known = handles_take(&instances, instance);
    if (known)
        tdestroy(known->nodes, keep_node);
    free(known);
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
    tsearch(node, &instance->nodes, compare_nodes);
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

void describe_graph(CUgraphExec instance, CUgraph graph) {
    forget_graph(instance);
    struct instance *known = allocate_or_fail(1, sizeof *known);
    if (!known)
        return;
    known->handle = instance;
    write_edge(known, 0, 0, NULL);
    write_graph(known, graph, NULL);
    handles_add(&instances, known);
}

void describe_node(CUgraphExec instance, CUgraphNode node) {
    struct instance *known = handles_find(&instances, instance);
    /* A copy does not tell which child graph it is part of. */
    if (known && !known->has_children && !tfind(node, &known->nodes, compare_nodes))
        write_node(known, node, NULL);
}
