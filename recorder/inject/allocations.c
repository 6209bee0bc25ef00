#include "recorder/inject/allocations.h"

#include "recorder/inject/launches.h"
#include "recorder/inject/output.h"
#include "recorder/probes/buffers.h"

static _Thread_local bool is_requested;

void allocations_are_requested(bool requested) {
    is_requested = requested;
}

static void write_allocation(const Sanitizer_ResourceMemoryData *data, enum rt_memory memory,
                             Sanitizer_StreamHandle stream) {
    const uint32_t foreign =
        SANITIZER_MEMORY_FLAG_MODULE | SANITIZER_MEMORY_FLAG_CG_RUNTIME | SANITIZER_MEMORY_FLAG_CNP;
    memory = data->flags & SANITIZER_MEMORY_FLAG_MANAGED ? RT_MEMORY_MANAGED : memory;
    bool is_blank = is_requested && memory == RT_MEMORY_DEVICE && !(data->flags & foreign);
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
