/* A launch names its nodes by the handles of the graph that was instantiated. Once that is
 * destroyed, it names copies, which tell neither their parameters nor which child graph or body
 * they lie in. So a graph is destroyed only with its last instance. */
#include "recorder/intercept/graphs.h"

#include "recorder/engines/handles.h"
#include "recorder/output/output.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

struct original {
    CUgraph handle;
    unsigned instances;
    bool is_destroyed; /* As far as the program knows. */
};

struct instance {
    CUgraphExec handle;
    struct original *original;
    VECTOR(struct instance_node) nodes; /* In the order of a walk, with those of bodies. */
    struct map index;                   /* From a node's handle to 1 + its index. */
    struct map late_nodes;              /* A set. */
    bool has_children;
};

/* Only the call that adds a conditional node tells its bodies. */
struct conditional {
    bool loops;
    unsigned count;
    CUgraph bodies[];
};

static struct handles instances = {PTHREAD_MUTEX_INITIALIZER};
static struct handles conditionals = {PTHREAD_MUTEX_INITIALIZER};
static pthread_mutex_t originals_lock = PTHREAD_MUTEX_INITIALIZER; /* Guards the items too. */
static struct map originals;
static _Thread_local CUgraph orphan; /* Whose last instance the present call has destroyed. */

static struct original *retain_original(CUgraph graph) {
    pthread_mutex_lock(&originals_lock);
    struct original *original = map_get_item(&originals, (uintptr_t)graph);
    original = original ? original : allocate_or_fail(1, sizeof *original);
    if (original && !map_try_put_item(&originals, (uintptr_t)graph, original)) {
        free(original);
        original = NULL;
    }
    if (original)
        *original = (struct original){graph, original->instances + 1};
    pthread_mutex_unlock(&originals_lock);
    return original;
}

static void release_original(struct original *original) {
    pthread_mutex_lock(&originals_lock);
    if (original && --original->instances == 0) {
        orphan = original->is_destroyed ? original->handle : NULL;
        map_remove(&originals, (uintptr_t)original->handle);
        free(original);
    }
    pthread_mutex_unlock(&originals_lock);
}

/* The call gets an empty graph to destroy. */
void graph_destroying(const Sanitizer_CallbackData *call) {
    CUgraph *graph = (CUgraph *)parameter(call, 0);
    pthread_mutex_lock(&originals_lock);
    struct original *original = map_get_item(&originals, (uintptr_t)*graph);
    if (original && !original->is_destroyed)
        original->is_destroyed = nvidia.cuGraphCreate(graph, 0) == CUDA_SUCCESS;
    pthread_mutex_unlock(&originals_lock);
}

static void release_node(void *item, void *handle) {
    struct instance *instance = item;
    uint32_t number = map_get(&instance->index, (uintptr_t)handle);
    struct instance_node *first = number ? &instance->nodes.items[number - 1] : NULL;
    for (struct instance_node *node = first; node && node <= first + first->descendants; node++) {
        restore_node(instance->handle, node);
        node->handle = NULL;
    }
}

/* Without its handle, an instance's node can no longer be changed. */
void node_destroying(const Sanitizer_CallbackData *call) {
    handles_visit(&instances, release_node, *parameter(call, 0));
}

void instance_destroying(const Sanitizer_CallbackData *call) {
    orphan = NULL;
    forget_instance(*parameter(call, 0));
}

void instance_destroyed(const Sanitizer_CallbackData *call) {
    (void)call;
    if (orphan)
        nvidia.cuGraphDestroy(orphan);
}

static void clear_parameters(struct instance_node *node) {
    RELEASE(node->arguments.bytes);
    RELEASE(node->operations);
    free(node->copy);
    forget_choice(&node->choice);
    node->copy = NULL;
    node->stand_in = NULL;
    node->is_native = node->is_fixed = node->has_run = false;
    node->is_known = node->is_known && node->type == CU_GRAPH_NODE_TYPE_CONDITIONAL;
}

static void release_nodes(struct instance *instance) {
    FOR_EACH (node, instance->nodes)
        clear_parameters(node);
    RELEASE(instance->nodes);
    map_release(&instance->index);
    map_release(&instance->late_nodes);
}

void forget_instance(CUgraphExec handle) {
    struct instance *instance = handles_take(&instances, handle);
    if (instance) {
        release_nodes(instance);
        release_original(instance->original);
    }
    free(instance);
}

static void keep_conditional(const Sanitizer_CallbackData *call, const CUgraphNodeParams *given) {
    if (given->type != CU_GRAPH_NODE_TYPE_CONDITIONAL)
        return;
    CUgraphNode node = *(CUgraphNode *)*parameter(call, 0);
    size_t size = given->conditional.size * sizeof(CUgraph);
    struct conditional *conditional = allocate_or_fail(1, sizeof *conditional + size);
    free(handles_take(&conditionals, node));
    if (!conditional)
        return;
    conditional->loops = given->conditional.type == CU_GRAPH_COND_TYPE_WHILE;
    conditional->count = given->conditional.size;
    memcpy((void *)conditional->bodies, (const void *)given->conditional.phGraph_out, size);
    handles_add(&conditionals, node, conditional);
}

void node_added(const Sanitizer_CallbackData *call) {
    keep_conditional(call, *parameter(call, 4));
}

void node_added_with_edge_data(const Sanitizer_CallbackData *call) {
    keep_conditional(call, *parameter(call, 5));
}

/* Every version of the parameters begins like the first. */
static void set_kernel(struct instance_node *node, const void *parameters) {
    CUDA_KERNEL_NODE_PARAMS_v1 given;
    memcpy(&given, parameters, sizeof given);
    node->function = given.func;
    node->shape = (struct launch_shape){{given.gridDimX, given.gridDimY, given.gridDimZ},
                                        {given.blockDimX, given.blockDimY, given.blockDimZ},
                                        .shared_bytes = given.sharedMemBytes};
    node->is_known = given.func;
    gather_arguments(&node->arguments, given.func,
                     (struct passed_arguments){given.kernelParams, given.extra});
}

static void set_copy(struct instance_node *node, const CUDA_MEMCPY3D *copy) {
    if ((node->copy = allocate_or_fail(1, sizeof *copy)))
        *node->copy = *copy;
}

static void set_operations(struct instance_node *node, const CUstreamBatchMemOpParams *operations,
                           size_t count) {
    node->is_known = true;
    for (size_t i = 0; i < count; i++)
        node->is_known = node->is_known && TRY_PUSH(node->operations, operations[i]);
}

static void read_parameters(struct instance_node *node, CUgraphNode handle) {
    CUDA_KERNEL_NODE_PARAMS kernel = {0};
    CUDA_MEMCPY3D copy = {0};
    CUDA_BATCH_MEM_OP_NODE_PARAMS batch = {0};
    if (node->type == CU_GRAPH_NODE_TYPE_KERNEL &&
        nvidia.cuGraphKernelNodeGetParams_v2(handle, &kernel) == CUDA_SUCCESS)
        set_kernel(node, &kernel);
    else if (node->type == CU_GRAPH_NODE_TYPE_MEMCPY &&
             nvidia.cuGraphMemcpyNodeGetParams(handle, &copy) == CUDA_SUCCESS)
        set_copy(node, &copy);
    else if (node->type == CU_GRAPH_NODE_TYPE_BATCH_MEM_OP &&
             nvidia.cuGraphBatchMemOpNodeGetParams(handle, &batch) == CUDA_SUCCESS)
        set_operations(node, batch.paramArray, batch.count);
}

/* An instance without a handle is only read. */
static void write_edge(const struct instance *instance, struct rt_graph_edge edge) {
    edge.graph = (uintptr_t)instance->handle;
    if (instance->handle)
        output_record(&(struct rt_record){RT_RECORD_GRAPH_EDGE, .graph_edge = edge});
}

static CUgraphNodeType type_of(CUgraphNode node) {
    CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
    nvidia.cuGraphNodeGetType(node, &type);
    return type;
}

/* What a node holds lies between that node and one made up for its end. */
static uint64_t end_of(CUgraphNode node) {
    CUgraphNodeType type = type_of(node);
    return (uintptr_t)node +
           (type == CU_GRAPH_NODE_TYPE_GRAPH || type == CU_GRAPH_NODE_TYPE_CONDITIONAL);
}

static uint64_t flags_of(const CUgraphEdgeData *data) {
    return (data->type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC ? RT_EDGE_PROGRAMMATIC : 0) |
           (data->from_port == CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER ? RT_EDGE_AT_START : 0);
}

/* The nodes between which a graph lies, and the body that holds it. All are 0 for the outermost. */
struct scope {
    uint64_t begin, end, body;
    const struct map *places; /* From its nodes to 1 + their indices, or NULL. */
};

/* Returns the node's `sources`. */
static uint64_t write_edges_into(const struct instance *instance, CUgraphNode node,
                                 struct scope scope) {
    size_t count = 0;
    if (nvidia.cuGraphNodeGetDependencies_v2(node, NULL, NULL, &count) != CUDA_SUCCESS)
        return 0;
    uint64_t hash = 0;
    CUgraphNode *sources = allocate_or_fail(count + 1, sizeof(CUgraphNode));
    CUgraphEdgeData *data = allocate_or_fail(count + 1, sizeof *data);
    if (sources && data &&
        (!count ||
         nvidia.cuGraphNodeGetDependencies_v2(node, sources, data, &count) == CUDA_SUCCESS)) {
        write_edge(instance,
                   (struct rt_graph_edge){0, scope.begin, (uintptr_t)node, 0, scope.body});
        for (size_t i = 0; i < count; i++) {
            write_edge(instance, (struct rt_graph_edge){0, end_of(sources[i]), (uintptr_t)node,
                                                        flags_of(&data[i]), scope.body});
            uint32_t place = scope.places ? map_get(scope.places, (uintptr_t)sources[i]) : 0;
            hash = XXH3_64bits_withSeed(&place, sizeof place, hash);
        }
    }
    free(data);
    free(sources);
    return hash;
}

static void walk_graph(struct instance *instance, CUgraph graph, struct scope scope,
                       uint64_t outer_body);

static bool has_kernels_from(const struct instance *instance, size_t first) {
    while (first < instance->nodes.count &&
           instance->nodes.items[first].type != CU_GRAPH_NODE_TYPE_KERNEL)
        first++;
    return first < instance->nodes.count;
}

/* At most one of a node's bodies runs, so they may as well follow one another. Each lies between
 * two nodes that are made up from its graph's handle. Returns the last of those. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the program has nested its graphs. */
static uint64_t walk_bodies(struct instance *instance, const struct conditional *conditional,
                            uint64_t previous, uint64_t outer_body) {
    for (unsigned i = 0; i < conditional->count; i++) {
        uint64_t begin = (uintptr_t)conditional->bodies[i];
        size_t first = instance->nodes.count;
        walk_graph(instance, conditional->bodies[i], (struct scope){begin, begin + 1, begin},
                   outer_body);
        uint64_t flags = (conditional->loops ? RT_EDGE_BODY_LOOPS : 0) |
                         (has_kernels_from(instance, first) ? RT_EDGE_BODY_HAS_KERNELS : 0);
        write_edge(instance, (struct rt_graph_edge){0, previous, begin, flags, outer_body});
        write_edge(instance, (struct rt_graph_edge){0, begin, begin + 1, 0, outer_body});
        previous = begin + 1;
    }
    return previous;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void walk_node(struct instance *instance, CUgraphNode handle, struct scope scope) {
    struct instance_node node = {type_of(handle), scope.body != 0, .handle = handle};
    const struct conditional *conditional =
        node.type == CU_GRAPH_NODE_TYPE_CONDITIONAL ? handles_find(&conditionals, handle) : NULL;
    node.is_known = conditional;
    size_t index = instance->nodes.count;
    if (!TRY_PUSH(instance->nodes, node) ||
        !map_try_put(&instance->index, (uintptr_t)handle, (uint32_t)index + 1)) {
        report_out_of_memory();
        return;
    }
    read_parameters(&instance->nodes.items[index], handle);
    instance->nodes.items[index].sources = write_edges_into(instance, handle, scope);
    uint64_t last = (uintptr_t)handle;
    uint64_t end = end_of(handle);
    CUgraph child = NULL;
    if (conditional)
        last = walk_bodies(instance, conditional, last, scope.body);
    else if (node.type == CU_GRAPH_NODE_TYPE_GRAPH &&
             nvidia.cuGraphChildGraphNodeGetGraph(handle, &child) == CUDA_SUCCESS)
        walk_graph(instance, child, (struct scope){last, end, scope.body}, scope.body);
    if (end != (uintptr_t)handle) {
        instance->has_children = true;
        instance->nodes.items[index].descendants = instance->nodes.count - index - 1;
        write_edge(instance, (struct rt_graph_edge){0, last, end, 0, scope.body});
    }
}

/* `outer_body` holds the scope's end. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void walk_graph(struct instance *instance, CUgraph graph, struct scope scope,
                       uint64_t outer_body) {
    size_t count = 0;
    nvidia.cuGraphGetNodes(graph, NULL, &count);
    CUgraphNode *nodes = allocate_or_fail(count + 1, sizeof(CUgraphNode));
    if (!count || !nodes || nvidia.cuGraphGetNodes(graph, nodes, &count) != CUDA_SUCCESS)
        count = 0;
    struct map places = {0};
    scope.places = &places;
    for (size_t i = 0; i < count; i++)
        if (!map_try_put(&places, (uintptr_t)nodes[i], (uint32_t)i + 1))
            report_out_of_memory();
    for (size_t i = 0; i < count; i++) {
        walk_node(instance, nodes[i], scope);
        if (scope.end)
            write_edge(instance,
                       (struct rt_graph_edge){0, end_of(nodes[i]), scope.end, 0, outer_body});
    }
    map_release(&places);
    free(nodes);
}

void describe_instance(CUgraphExec handle, CUgraph graph) {
    forget_instance(handle);
    struct instance *instance = allocate_or_fail(1, sizeof *instance);
    if (!instance)
        return;
    *instance = (struct instance){handle, retain_original(graph)};
    write_edge(instance, (struct rt_graph_edge){0});
    walk_graph(instance, graph, (struct scope){0}, 0);
    handles_add(&instances, handle, instance);
}

struct instance_node *find_instance_node(CUgraphExec handle, CUgraphNode node) {
    struct instance *instance = handles_find(&instances, handle);
    uint32_t number = instance ? map_get(&instance->index, (uintptr_t)node) : 0;
    return number ? &instance->nodes.items[number - 1] : NULL;
}

struct instance_node *instance_nodes(CUgraphExec handle, size_t *count) {
    struct instance *instance = handles_find(&instances, handle);
    *count = instance ? instance->nodes.count : 0;
    return instance ? instance->nodes.items : NULL;
}

/* Such a node is a copy of one that the program has removed from the graph. */
void describe_late_node(CUgraphExec handle, CUgraphNode node) {
    struct instance *instance = handles_find(&instances, handle);
    if (instance && !instance->has_children && !map_get(&instance->late_nodes, (uintptr_t)node) &&
        map_try_put(&instance->late_nodes, (uintptr_t)node, 1))
        write_edges_into(instance, node, (struct scope){0});
}

/* The driver pairs the nodes of an update by their places in the two graphs, which the order of
 * their creation nearly always tells. Where their edges show that it does not, a kernel could get
 * the arguments of another. */
static void update_nodes(struct instance_node *nodes, size_t count, CUgraph graph) {
    struct instance update = {0};
    walk_graph(&update, graph, (struct scope){0}, 0);
    bool has_same_edges = update.nodes.count == count;
    for (size_t i = 0; has_same_edges && i < count; i++)
        has_same_edges = update.nodes.items[i].sources == nodes[i].sources;
    for (size_t i = 0; i < count; i++) {
        clear_parameters(&nodes[i]);
        if (update.nodes.count == count && update.nodes.items[i].type == nodes[i].type &&
            (has_same_edges || nodes[i].type != CU_GRAPH_NODE_TYPE_KERNEL)) {
            struct instance_node old = nodes[i];
            nodes[i] = update.nodes.items[i];
            nodes[i].handle = old.handle;
            nodes[i].sources = old.sources;
            nodes[i].is_in_body = old.is_in_body;
            nodes[i].descendants = old.descendants;
            update.nodes.items[i] = old;
        }
    }
    release_nodes(&update);
}

void instance_updated(const Sanitizer_CallbackData *call) {
    struct instance *instance = handles_find(&instances, *parameter(call, 0));
    if (instance)
        update_nodes(instance->nodes.items, instance->nodes.count, *parameter(call, 1));
}

static void update_node(const Sanitizer_CallbackData *call, const CUgraphNodeParams *given) {
    struct instance_node *node = find_instance_node(*parameter(call, 0), *parameter(call, 1));
    if (!node)
        return;
    clear_parameters(node);
    if (given->type == CU_GRAPH_NODE_TYPE_KERNEL)
        set_kernel(node, &given->kernel);
    else if (given->type == CU_GRAPH_NODE_TYPE_MEMCPY)
        set_copy(node, &given->memcpy.copyParams);
    else if (given->type == CU_GRAPH_NODE_TYPE_BATCH_MEM_OP)
        set_operations(node, given->memOp.paramArray, given->memOp.count);
    else if (given->type == CU_GRAPH_NODE_TYPE_GRAPH)
        update_nodes(node + 1, node->descendants, given->graph.graph);
}

void node_set(const Sanitizer_CallbackData *call) {
    update_node(call, *parameter(call, 2));
}

void kernel_node_set(const Sanitizer_CallbackData *call) {
    CUgraphNodeParams given = {CU_GRAPH_NODE_TYPE_KERNEL};
    memcpy(&given.kernel, *parameter(call, 2), sizeof(CUDA_KERNEL_NODE_PARAMS_v1));
    update_node(call, &given);
}

void copy_node_set(const Sanitizer_CallbackData *call) {
    const CUDA_MEMCPY3D *given = *parameter(call, 2);
    update_node(call, &(CUgraphNodeParams){CU_GRAPH_NODE_TYPE_MEMCPY, .memcpy.copyParams = *given});
}

void operations_node_set(const Sanitizer_CallbackData *call) {
    const CUDA_BATCH_MEM_OP_NODE_PARAMS *given = *parameter(call, 2);
    update_node(call, &(CUgraphNodeParams){CU_GRAPH_NODE_TYPE_BATCH_MEM_OP,
                                           .memOp = {NULL, given->count, given->paramArray}});
}

void child_node_set(const Sanitizer_CallbackData *call) {
    update_node(call,
                &(CUgraphNodeParams){CU_GRAPH_NODE_TYPE_GRAPH, .graph = {*parameter(call, 2)}});
}
