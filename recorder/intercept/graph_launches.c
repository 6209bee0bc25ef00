#include "recorder/intercept/graphs.h"

#include "recorder/intercept/host_work.h"
#include "recorder/intercept/launch_calls.h"
#include "recorder/output/output.h"

struct graph_call {
    CUgraphExec instance;
    CUgraph instantiated;
    struct rt_graph_launch launch;
    CUcontext context;
    CUstream stream;
    VECTOR(CUgraphNode) late_nodes;
    struct graph_end *end;
    bool may_signal_host;
    bool awaits_copy; /* The present node is one. */
};

static _Thread_local struct graph_call call;
static atomic_uint_fast64_t last_launch;

bool is_graph_call(void) {
    return call.instance;
}

/* The launch's record comes last, so that it finds its nodes and their edges. */
void graph_call_ended(bool failed) {
    if (call.instantiated && !failed)
        describe_instance(call.instance, call.instantiated);
    for (size_t i = call.late_nodes.count; i-- > 0;)
        describe_late_node(call.instance, call.late_nodes.items[i]);
    RELEASE(call.late_nodes);
    if (call.launch.id)
        write_call(&(struct rt_record){RT_RECORD_GRAPH_LAUNCH, .graph_launch = call.launch});
    if (call.may_signal_host)
        write_unseen((struct rt_unseen){RT_UNSEEN_WAIT});
    await_graph_end(call.end, failed ? NULL : call.stream);
    call = (struct graph_call){0};
}

static void graph_launching(const Sanitizer_GraphLaunchData *data) {
    submission_starting();
    if (data->isGraphUpload)
        return;
    call.instance = data->graphExec;
    call.context = data->context;
    call.stream = driver_call.stream ? driver_call.stream : data->stream;
    call.launch = (struct rt_graph_launch){++last_launch, (uintptr_t)data->graphExec,
                                           context_id(data->context), (uintptr_t)data->hStream};
    this_call.place = (struct rt_sync){call.launch.context, call.launch.stream};
    driver_call.has_reported_work = true;
}

static void kernel_node_launching(const Sanitizer_LaunchData *data, struct instance_node *node) {
    bool has_arguments = node->is_known && data->function == function_in_instance(node);
    struct choice choice = take_choice(&node->choice, data);
    uint64_t shared_bytes = node->shape.shared_bytes;
    node->shape = choice.shape;
    node->shape.shared_bytes = choice.shape.shared_bytes = shared_bytes;
    node->has_run = choice.is_shape_whole =
        has_arguments && !node->is_in_body && !may_update_graphs_on_gpu();
    struct rt_launch launch =
        graph_kernel_launching(data, choice, node->is_in_body ? RT_LAUNCH_CONDITIONAL : 0,
                               has_arguments ? &node->arguments : NULL);
    if (node->is_in_body)
        expect_runs(&call.end, &launch, data->gridId);
}

/* The callback lacks a copy's offsets and slices, and is empty for arrays and pageable memory. But
 * after an update it is the surer of the two. */
static void copy_node_launching(const Sanitizer_MemcpyData *data, const CUDA_MEMCPY3D *copy) {
    bool agrees = copy && (!data->dstAddress || data->dstAddress == copy->dstDevice ||
                           data->dstAddress == (uintptr_t)copy->dstHost);
    if (agrees)
        write_copy(call.context, copy);
    this_call.has_copied = agrees;
    copy_starting(data);
    call.awaits_copy = true;
}

static void node_launched(void) {
    if (call.awaits_copy && !this_call.has_copied)
        recording_failed("cannot read a graph's copy node");
    call.awaits_copy = this_call.has_copied = false;
    this_call.node = (struct rt_graph_place){0};
}

static void node_may_meet_outside(void) {
    stream_may_wait_unseen(call.context);
    call.may_signal_host = true;
}

static void node_launching(const Sanitizer_GraphNodeLaunchData *data) {
    struct instance_node unknown = {0};
    node_launched();
    struct instance_node *node = find_instance_node(call.instance, data->node);
    if (!node && !TRY_PUSH(call.late_nodes, data->node))
        report_out_of_memory();
    node = node && node->type == data->nodeType ? node : &unknown;
    this_call.node = (struct rt_graph_place){call.launch.id, (uintptr_t)data->node};
    switch (data->nodeType) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        kernel_node_launching(&data->launchData, node);
        return;
    case CU_GRAPH_NODE_TYPE_MEMSET:
        fill_starting(&data->memsetData);
        return;
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        copy_node_launching(&data->memcpyData, node->copy);
        return;
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        graph_allocating(&data->memAllocData);
        return;
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        graph_freeing(data->memFreeAddress);
        return;
    case CU_GRAPH_NODE_TYPE_HOST:
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL:
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT:
        node_may_meet_outside();
        return;
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT: /* Each has a callback of its own. */
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
    case CU_GRAPH_NODE_TYPE_GRAPH:
    case CU_GRAPH_NODE_TYPE_EMPTY:
        return;
    default:
        write_memory_operations(call.context, node->operations.items, node->operations.count);
        if (!node->is_known)
            recording_failed("cannot read a graph's node of type %d", (int)data->nodeType);
    }
}

void graph_reported(Sanitizer_CallbackId id, const void *data) {
    const Sanitizer_GraphExecData *exec = data;
    const Sanitizer_GraphNodeLaunchData *node = data;
    if (id == SANITIZER_CBID_GRAPHS_GRAPHEXEC_CREATED)
        call = (struct graph_call){exec->graphExec, exec->graph};
    else if (id == SANITIZER_CBID_GRAPHS_GRAPHEXEC_DESTROYING)
        forget_instance(exec->graphExec);
    else if (id == SANITIZER_CBID_GRAPHS_LAUNCH_BEGIN)
        graph_launching(data);
    else if (id == SANITIZER_CBID_GRAPHS_NODE_LAUNCH_BEGIN && !node->isGraphUpload)
        node_launching(node);
    else if (id == SANITIZER_CBID_GRAPHS_LAUNCH_END)
        node_launched();
}
