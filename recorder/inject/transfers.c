#include "recorder/inject/transfers.h"

#include "recorder/inject/contexts.h"
#include "recorder/inject/launches.h"
#include "recorder/inject/output.h"
#include "recorder/inject/streams.h"
#include "recorder/inject/unseen.h"

static void write_transfer(struct rt_transfer transfer) {
    transfer.stack = stack_of_call();
    transfer.height = transfer.height ? transfer.height : 1;
    transfer.graph = place_in_graph();
    /* Some of a graph's copies are reported both as a node and as a copy. */
    static _Thread_local struct rt_graph_place last;
    if (!transfer.width ||
        (last.launch && last.launch == transfer.graph.launch && last.node == transfer.graph.node))
        return;
    last = transfer.graph;
    output_record(&(struct rt_record){RT_RECORD_TRANSFER, .transfer = transfer});
}

/* A synchronous copy between two contexts stands between the earlier and later work of both. */
static void separate_peers(const Sanitizer_MemcpyData *data) {
    if (data->isAsync || place_in_graph().launch || !data->srcContext || !data->dstContext ||
        data->srcContext == data->dstContext)
        return;
    host_waited(data->srcContext, NULL);
    host_waited(data->dstContext, NULL);
    host_waited(data->apiContext, NULL);
}

void copy_starting(const Sanitizer_MemcpyData *data) {
    bool is_linear = data->size && data->height <= 1 && data->depth <= 1;
    struct rt_transfer transfer = {
        .context = context_id(data->apiContext),
        .stream = (uintptr_t)data->hApiStream,
        .flags = (data->isAsync ? 0 : RT_TRANSFER_SYNCHRONOUS) |
                 (data->depth > 1 ? RT_TRANSFER_INEXACT : 0),
        .width = is_linear ? data->size : data->width,
        .height = data->height,
        .source = data->srcAddress,
        .source_pitch = data->srcPitch,
        .target = data->dstAddress,
        .target_pitch = data->dstPitch,
    };
    effect_reported(EFFECT_COPY);
    separate_peers(data);
    write_transfer(transfer);
    separate_peers(data);
}

void fill_starting(const Sanitizer_MemsetData *data) {
    struct rt_transfer transfer = {
        .context = context_id(data->context),
        .stream = (uintptr_t)data->hStream,
        .flags = data->isAsync ? 0 : RT_TRANSFER_SYNCHRONOUS,
        .width = data->width * data->elementSize,
        .height = data->height,
        .target = data->address,
        .target_pitch = data->pitch,
    };
    write_transfer(transfer);
}
