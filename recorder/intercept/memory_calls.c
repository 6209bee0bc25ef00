#include "recorder/intercept/host_work.h"

#include "recorder/allocators/allocators.h"
#include "recorder/engines/handles.h"
#include "recorder/host/sections.h"
#include "recorder/intercept/launch_calls.h"
#include "recorder/output/output.h"
#include "recorder/transport/contexts.h"
#include "recorder/transport/pages.h"
#include "recorder/transport/probes/probing.h"
#include "support/vector.h"

#include <stdlib.h>

#define FIRST_ARRAY_ADDRESS (UINT64_C(1) << 58)

enum {
    WIDEST_ELEMENT = 16,
};

/* From the address of a mapping to its physical memory's handle. The allocation is reported only
 * once the program has given access to it. A mapping keeps its handle from being reused. */
static struct handles mappings = {PTHREAD_MUTEX_INITIALIZER};
static struct handles arrays = {PTHREAD_MUTEX_INITIALIZER}; /* Those that a copy has used. */

/* An allocation that ends with its context, unlike a mapping or one from a memory pool. */
struct owned_memory {
    uint64_t address;
    CUcontext context;
};

static struct handles owned = {PTHREAD_MUTEX_INITIALIZER}; /* By their addresses. */

static const void *as_handle(uint64_t address) {
    return (const void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

static uint64_t flags_of(const Sanitizer_ResourceMemoryData *data, enum rt_memory memory) {
    const uint32_t foreign =
        SANITIZER_MEMORY_FLAG_MODULE | SANITIZER_MEMORY_FLAG_CG_RUNTIME | SANITIZER_MEMORY_FLAG_CNP;
    bool is_new = (driver_call.traits & ALLOCATES) || this_call.node.launch;
    if ((data->flags & foreign) || !(is_new || (driver_call.traits & IMPORTS)))
        return 0;
    return RT_ALLOCATION_REQUESTED |
           (is_new && memory == RT_MEMORY_DEVICE ? RT_ALLOCATION_BLANK : 0) |
           (driver_call.traits & REGISTERS ? RT_ALLOCATION_REGISTERED : 0);
}

static void add_owned(struct owned_memory memory) {
    struct owned_memory *kept = allocate_or_fail(1, sizeof *kept);
    free(handles_take(&owned, as_handle(memory.address)));
    if (kept)
        *kept = memory;
    if (kept && !handles_add(&owned, as_handle(memory.address), kept))
        free(kept);
}

static void write_allocation(const Sanitizer_ResourceMemoryData *data, enum rt_memory memory,
                             uint64_t stream, struct rt_graph_place node) {
    memory = data->flags & SANITIZER_MEMORY_FLAG_MANAGED ? RT_MEMORY_MANAGED : memory;
    allocators_follow_callers();
    struct rt_allocation allocation = {
        .address = data->address,
        .size = data->size,
        .memory = memory,
        .stack = stack_of_call(),
        .flags = this_call.node.launch && !node.launch ? 0 : flags_of(data, memory),
        .stream = stream,
        .graph = node,
        .context = context_id(data->context),
        .physical = (uintptr_t)handles_find(&mappings, as_handle(data->address)),
        .section = current_section(),
    };
    write_call(&(struct rt_record){RT_RECORD_ALLOCATION, .allocation = allocation});
    if (allocation.flags && allocation.context && !stream && !node.launch)
        add_owned((struct owned_memory){data->address, data->context});
    buffer_added(data->address, data->size);
    pages_mapped(data->address, data->size);
}

static void write_free(struct rt_free freed) {
    free(handles_take(&owned, as_handle(freed.address)));
    freed.section = current_section();
    write_call(&(struct rt_record){RT_RECORD_FREE, .free = freed});
    buffer_freed(freed.address);
}

/* What the driver frees of its own accord has no stack, and is no wait that a program can rely on.
 */
static void write_free_on_host(uint64_t address, uint64_t size) {
    pages_unmapped(address, size);
    bool is_requested = driver_call.traits & (FREES_AND_WAITS | UNMAPS);
    handles_take(&mappings, as_handle(address));
    write_free(
        (struct rt_free){address, is_requested ? stack_of_call() : 0,
                         .flags = driver_call.traits & FREES_AND_WAITS ? 0 : RT_FREE_WITHOUT_WAIT});
}

struct ending {
    CUcontext context;
    VECTOR(uint64_t) addresses;
};

static void gather_ending(void *item, void *argument) {
    const struct owned_memory *memory = item;
    struct ending *ending = argument;
    if (memory->context == ending->context && !TRY_PUSH(ending->addresses, memory->address))
        report_out_of_memory();
}

void context_memory_ending(CUcontext context) {
    struct ending ending = {context};
    if (!(driver_call.traits & KEEPS_MEMORY))
        handles_visit(&owned, gather_ending, &ending);
    FOR_EACH (address, ending.addresses)
        write_free((struct rt_free){*address, .flags = RT_FREE_WITHOUT_WAIT});
    RELEASE(ending.addresses);
}

void memory_reported(Sanitizer_CallbackId id, const Sanitizer_ResourceMemoryData *data) {
    const struct rt_graph_place no_node = {0};
    switch (id) {
    case SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_ALLOC:
    case SANITIZER_CBID_RESOURCE_MEMPOOL_IMPORT_POINTER:
        write_allocation(data, RT_MEMORY_DEVICE, 0, no_node);
        break;
    case SANITIZER_CBID_RESOURCE_MEMORY_ALLOC_ASYNC:
        write_allocation(data, RT_MEMORY_DEVICE, (uintptr_t)data->hStream, no_node);
        break;
    case SANITIZER_CBID_RESOURCE_HOST_MEMORY_ALLOC:
        write_allocation(data, RT_MEMORY_HOST, 0, no_node);
        break;
    case SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_FREE:
    case SANITIZER_CBID_RESOURCE_HOST_MEMORY_FREE:
        write_free_on_host(data->address, data->size);
        break;
    case SANITIZER_CBID_RESOURCE_MEMORY_FREE_ASYNC:
        write_free((struct rt_free){data->address, stack_of_call(), (uintptr_t)data->hStream});
        break;
    default:
        break;
    }
}

void graph_allocating(const Sanitizer_ResourceMemoryData *data) {
    write_allocation(data, RT_MEMORY_DEVICE, this_call.place.stream, this_call.node);
}

void graph_freeing(uint64_t address) {
    write_free(
        (struct rt_free){address, stack_of_call(), this_call.place.stream, 0, this_call.node});
}

void memory_mapped(const Sanitizer_CallbackData *call) {
    handles_add(&mappings, *parameter(call, 0), *parameter(call, 3));
}

void memory_shared(const Sanitizer_CallbackData *call) {
    (void)call;
    write_unseen((struct rt_unseen){RT_UNSEEN_PEER});
}

void memory_exported(const Sanitizer_CallbackData *call) {
    write_unseen((struct rt_unseen){RT_UNSEEN_WRITER, .address = number_parameter(call, 1)});
    memory_shared(call);
}

static uint64_t channel_bytes(CUarray_format format) {
    switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8:
        return 1;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
        return 2;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT:
        return 4;
    default:
        return 0;
    }
}

/* The array becomes a variable, so that reports can name it. */
static struct array_layout describe_array(CUarray array) {
    static atomic_uint_fast64_t next_address = FIRST_ARRAY_ADDRESS;
    CUDA_ARRAY3D_DESCRIPTOR shape = {0};
    nvidia.cuArray3DGetDescriptor_v2(&shape, array);
    uint64_t element_bytes = channel_bytes(shape.Format) * shape.NumChannels;
    uint64_t row_bytes = shape.Width * (element_bytes ? element_bytes : WIDEST_ELEMENT);
    uint64_t rows = shape.Height ? shape.Height : 1;
    uint64_t size = row_bytes * rows * (shape.Depth ? shape.Depth : 1);
    uint64_t address = atomic_fetch_add(&next_address, size);
    write_call(&(struct rt_record){RT_RECORD_VARIABLE,
                                   .variable = {0, "CUDA array", RT_SPACE_GLOBAL, address, size}});
    return (struct array_layout){address, row_bytes, rows, element_bytes};
}

struct array_layout layout_of_array(CUarray array) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* So that it is described once. */
    pthread_mutex_lock(&lock);
    struct array_layout *layout = handles_find(&arrays, array);
    if (!layout && (layout = allocate_or_fail(1, sizeof *layout))) {
        *layout = describe_array(array);
        handles_add(&arrays, array, layout);
    }
    pthread_mutex_unlock(&lock);
    return layout ? *layout : (struct array_layout){0};
}

/* Like cudaFree, it waits for the device. */
void array_destroyed(const Sanitizer_CallbackData *call) {
    free(handles_take(&arrays, *parameter(call, 0)));
    host_waited(call->context, NULL);
}
