#include "recorder/intercept/host_work.h"

#include "recorder/intercept/launch_calls.h"
#include "recorder/output/output.h"
#include "recorder/transport/contexts.h"
#include "recorder/transport/probes/probing.h"

static void write_allocation(const Sanitizer_ResourceMemoryData *data, enum rt_memory memory,
                             Sanitizer_StreamHandle stream) {
    const uint32_t foreign =
        SANITIZER_MEMORY_FLAG_MODULE | SANITIZER_MEMORY_FLAG_CG_RUNTIME | SANITIZER_MEMORY_FLAG_CNP;
    memory = data->flags & SANITIZER_MEMORY_FLAG_MANAGED ? RT_MEMORY_MANAGED : memory;
    bool is_blank = driver_call.allocates && memory == RT_MEMORY_DEVICE && !(data->flags & foreign);
    struct rt_allocation allocation = {
        .address = data->address,
        .size = data->size,
        .memory = memory,
        .stack = stack_of_call(),
        .flags = is_blank ? RT_ALLOCATION_BLANK : 0,
        .stream = (uintptr_t)stream,
    };
    output_record(&(struct rt_record){RT_RECORD_ALLOCATION, .allocation = allocation});
    buffer_added(data->address, data->size);
}

static void write_free(uint64_t address, Sanitizer_StreamHandle stream) {
    struct rt_free freed = {address, stream ? stack_of_call() : 0, (uintptr_t)stream};
    output_record(&(struct rt_record){RT_RECORD_FREE, .free = freed});
    buffer_freed(address);
}

void memory_reported(Sanitizer_CallbackId id, const Sanitizer_ResourceMemoryData *data) {
    switch (id) {
    case SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_ALLOC:
        write_allocation(data, RT_MEMORY_DEVICE, NULL);
        break;
    case SANITIZER_CBID_RESOURCE_MEMORY_ALLOC_ASYNC:
        write_allocation(data, RT_MEMORY_DEVICE, data->hStream);
        break;
    case SANITIZER_CBID_RESOURCE_HOST_MEMORY_ALLOC:
        write_allocation(data, RT_MEMORY_HOST, NULL);
        break;
    case SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_FREE:
    case SANITIZER_CBID_RESOURCE_HOST_MEMORY_FREE:
        write_free(data->address, NULL);
        break;
    case SANITIZER_CBID_RESOURCE_MEMORY_FREE_ASYNC:
        write_free(data->address, data->hStream);
        break;
    default:
        break;
    }
}

void graph_allocating(const Sanitizer_ResourceMemoryData *data) {
    write_allocation(data, RT_MEMORY_DEVICE, NULL);
}

static void write_transfer(struct rt_transfer transfer) {
    transfer.stack = stack_of_call();
    transfer.height = transfer.height ? transfer.height : 1;
    transfer.graph = this_call.place;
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
    if (data->isAsync || this_call.place.launch || !data->srcContext || !data->dstContext ||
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
    driver_call.has_reported_copy = true;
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
