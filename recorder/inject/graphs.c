#include "recorder/inject/graphs.h"

#include "recorder/inject/allocations.h"
#include "recorder/inject/contexts.h"
#include "recorder/inject/graph_edges.h"
#include "recorder/inject/launches.h"
#include "recorder/inject/output.h"
#include "recorder/inject/transfers.h"
#include "recorder/inject/unseen.h"

#include <stdlib.h>

struct launched_node {
    struct launched_node *next;
    CUgraphNode handle;
};

struct graph_call {
    CUgraphExec instance;
    CUgraph instantiated;
    struct rt_graph_launch launch;
    struct launched_node *nodes;
    bool signals; /* With the host, or through events or values outside the graph. */
};

static _Thread_local struct graph_call call;
static atomic_uint_fast64_t last_launch;

/* Its record comes last, so that it finds its nodes and their edges. */
static void write_graph_launch(void) {
    if (call.signals)
        write_unseen((struct rt_unseen){RT_UNSEEN_WAIT, call.launch.context, call.launch.stream});
    output_record(&(struct rt_record){RT_RECORD_GRAPH_LAUNCH, .graph_launch = call.launch});
    if (call.signals)
        write_unseen((struct rt_unseen){RT_UNSEEN_WAIT});
}

bool is_graph_call(void) {
    return call.instance || call.nodes;
}

void graph_call_ended(bool failed) {
    if (call.instantiated && !failed)
        describe_graph(call.instance, call.instantiated);
    for (struct launched_node *node = call.nodes, *next = NULL; node; node = next) {
        next = node->next;
        describe_node(call.instance, node->handle);
        free(node);
    }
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
    struct launched_node *node = allocate_or_fail(1, sizeof *node);
    if (node) {
        *node = (struct launched_node){call.nodes, data->node};
        call.nodes = node;
    }
    node_starting((struct rt_graph_place){call.launch.id, (uintptr_t)data->node});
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
