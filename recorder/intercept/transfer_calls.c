#include "recorder/intercept/host_work.h"

#include "recorder/host/sections.h"
#include "recorder/intercept/launch_calls.h"
#include "recorder/output/output.h"
#include "recorder/transport/contexts.h"

#include <assert.h>
#include <stddef.h>

static atomic_bool has_synchronous_pointers;

static void write_placed(struct rt_transfer transfer) {
    transfer.stack = stack_of_call();
    transfer.section = current_section();
    transfer.graph = this_call.node;
    driver_call.has_reported_work = true;
    driver_call.addresses[0] = transfer.source;
    driver_call.addresses[1] = transfer.target;
    transfer.height = transfer.height ? transfer.height : 1;
    if (transfer.width)
        write_call(&(struct rt_record){RT_RECORD_TRANSFER, .transfer = transfer});
}

void write_transfer(CUcontext context, struct rt_transfer transfer) {
    struct rt_sync place = present_place(context);
    transfer.context = place.context;
    transfer.stream = place.stream;
    if (!(driver_call.traits & HAS_STREAM))
        transfer.flags |= RT_TRANSFER_SYNCHRONOUS;
    write_placed(transfer);
}

/* A synchronous copy between two contexts stands between the earlier and later work of both. */
static void separate_peers(void) {
    /* NOLINTNEXTLINE(bugprone-sizeof-expression) */
    for (size_t i = 0; i < COUNT_OF(driver_call.peers) && driver_call.peers[i]; i++)
        host_waited(driver_call.peers[i], NULL);
}

static uint64_t flags_of_direction(Sanitizer_MemcpyDirection direction) {
    bool stays = direction == SANITIZER_MEMCPY_DIRECTION_DEVICE_TO_DEVICE;
    return (stays || direction == SANITIZER_MEMCPY_DIRECTION_DEVICE_TO_HOST
                ? RT_TRANSFER_FROM_DEVICE
                : 0) |
           (stays || direction == SANITIZER_MEMCPY_DIRECTION_HOST_TO_DEVICE ? RT_TRANSFER_TO_DEVICE
                                                                            : 0);
}

void copy_starting(const Sanitizer_MemcpyData *data) {
    if (!data->isAsync && !this_call.node.launch && data->srcContext && data->dstContext &&
        data->srcContext != data->dstContext) {
        driver_call.peers[0] = data->srcContext;
        driver_call.peers[1] = data->dstContext;
        driver_call.peers[2] = data->apiContext;
        separate_peers();
    }
    /* Some of a graph's copies are reported both as a node and as a copy. */
    if ((driver_call.traits & DESCRIBES_COPIES) || this_call.has_copied)
        return;
    bool is_linear = data->size && data->height <= 1 && data->depth <= 1;
    this_call.has_copied = this_call.node.launch && (data->size || data->width);
    write_placed((struct rt_transfer){
        .context = context_id(data->apiContext),
        .stream = (uintptr_t)data->hApiStream,
        .flags = (data->isAsync ? 0 : RT_TRANSFER_SYNCHRONOUS) |
                 (data->depth > 1 ? RT_TRANSFER_INEXACT : 0) | flags_of_direction(data->direction),
        .width = is_linear ? data->size : data->width,
        .height = data->height,
        .source = data->srcAddress,
        .source_pitch = data->srcPitch,
        .target = data->dstAddress,
        .target_pitch = data->dstPitch,
    });
}

void fill_starting(const Sanitizer_MemsetData *data) {
    write_placed((struct rt_transfer){
        .context = context_id(data->context),
        .stream = (uintptr_t)data->hStream,
        .flags = RT_TRANSFER_TO_DEVICE | (data->isAsync ? 0 : RT_TRANSFER_SYNCHRONOUS),
        .width = data->width * data->elementSize,
        .height = data->height,
        .target = data->address,
        .target_pitch = data->pitch,
    });
}

/* Programs set it before they let another device write there. */
void pointer_attribute_set(const Sanitizer_CallbackData *call) {
    has_synchronous_pointers = true;
    write_unseen((struct rt_unseen){RT_UNSEEN_WRITER, .address = number_parameter(call, 2)});
}

static bool asks_for_synchrony(uint64_t address) {
    CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_SYNC_MEMOPS;
    unsigned is_set = 0;
    if (has_synchronous_pointers && address)
        nvidia.cuPointerGetAttributes(1, &attribute, (void *[]){&is_set}, address);
    return is_set;
}

/* A flag of the context or of an allocation makes the host wait in all such calls. */
void transferred_synchronously(const Sanitizer_CallbackData *call) {
    separate_peers();
    unsigned flags = 0;
    nvidia.cuCtxGetFlags(&flags);
    if ((flags & CU_CTX_SYNC_MEMOPS) || asks_for_synchrony(driver_call.addresses[0]) ||
        asks_for_synchrony(driver_call.addresses[1]))
        write_call(&(struct rt_record){RT_RECORD_SYNC, .sync = present_place(call->context)});
}

/* One side of a copy in three dimensions, as the driver's structs have it. */
struct operand {
    CUmemorytype type;
    const void *host;
    CUdeviceptr device;
    CUarray array;
    uint64_t x_bytes, y, z;
    uint64_t pitch, rows;
};

struct side {
    uint64_t address, pitch, slice_pitch;
    bool is_on_device;
};

static struct side side_of(struct operand operand) {
    uint64_t base = operand.type == CU_MEMORYTYPE_HOST ? (uintptr_t)operand.host : operand.device;
    if (operand.type == CU_MEMORYTYPE_ARRAY) {
        struct array_layout layout = layout_of_array(operand.array);
        base = layout.address;
        operand.pitch = layout.row_bytes;
        operand.rows = layout.rows;
    }
    return (struct side){
        base + (operand.z * operand.rows + operand.y) * operand.pitch + operand.x_bytes,
        operand.pitch, operand.pitch * operand.rows,
        operand.type == CU_MEMORYTYPE_DEVICE || operand.type == CU_MEMORYTYPE_ARRAY};
}

static void write_between(CUcontext context, struct operand from, struct operand to,
                          CUextent3D bytes, uint64_t flags) {
    if (!bytes.height || !bytes.depth)
        return;
    struct side source = side_of(from);
    struct side target = side_of(to);
    flags |= (source.is_on_device ? RT_TRANSFER_FROM_DEVICE : 0) |
             (target.is_on_device ? RT_TRANSFER_TO_DEVICE : 0);
    write_transfer(context, (struct rt_transfer){.flags = flags,
                                                 .width = bytes.width,
                                                 .height = bytes.height,
                                                 .source = source.address,
                                                 .source_pitch = source.pitch,
                                                 .target = target.address,
                                                 .target_pitch = target.pitch,
                                                 .depth = bytes.depth,
                                                 .source_slice_pitch = source.slice_pitch,
                                                 .target_slice_pitch = target.slice_pitch});
}

#define OPERAND(copy, side, ...)                                                                   \
    (struct operand) {                                                                             \
        (copy)->side##MemoryType, (copy)->side##Host, (copy)->side##Device, (copy)->side##Array,   \
            (copy)->side##XInBytes, (copy)->side##Y, .pitch = (copy)->side##Pitch, __VA_ARGS__     \
    }

void write_copy(CUcontext context, const CUDA_MEMCPY3D *copy) {
    write_between(context, OPERAND(copy, src, .z = copy->srcZ, .rows = copy->srcHeight),
                  OPERAND(copy, dst, .z = copy->dstZ, .rows = copy->dstHeight),
                  (CUextent3D){copy->WidthInBytes, copy->Height, copy->Depth}, 0);
}

static void copy_ended(const Sanitizer_CallbackData *call) {
    if (!(driver_call.traits & HAS_STREAM))
        transferred_synchronously(call);
}

void copied_2d(const Sanitizer_CallbackData *call) {
    const CUDA_MEMCPY2D *copy = *parameter(call, 0);
    write_between(call->context, OPERAND(copy, src, .rows = 0), OPERAND(copy, dst, .rows = 0),
                  (CUextent3D){copy->WidthInBytes, copy->Height, 1}, 0);
    copy_ended(call);
}

static_assert(offsetof(CUDA_MEMCPY3D, Depth) == offsetof(CUDA_MEMCPY3D_PEER, Depth),
              "a copy between peers has its contexts where others have reserved fields");

void copied_3d(const Sanitizer_CallbackData *call) {
    write_copy(call->context, *parameter(call, 0));
    copy_ended(call);
}

static struct operand linear(uint64_t address) {
    return (struct operand){CU_MEMORYTYPE_UNIFIED, .device = address};
}

/* An offset follows the array among the parameters. */
static struct operand array_at(const Sanitizer_CallbackData *call, size_t index) {
    return (struct operand){CU_MEMORYTYPE_ARRAY, .array = *parameter(call, index),
                            .x_bytes = number_parameter(call, index + 1)};
}

static void write_row(const Sanitizer_CallbackData *call, struct operand from, struct operand to,
                      size_t size_index) {
    write_between(call->context, from, to, (CUextent3D){number_parameter(call, size_index), 1, 1},
                  0);
    copy_ended(call);
}

void copied_to_array(const Sanitizer_CallbackData *call) {
    write_row(call, linear(number_parameter(call, 2)), array_at(call, 0), 3);
}

void copied_from_array(const Sanitizer_CallbackData *call) {
    write_row(call, array_at(call, 1), linear(number_parameter(call, 0)), 3);
}

void copied_between_arrays(const Sanitizer_CallbackData *call) {
    write_row(call, array_at(call, 2), array_at(call, 0), 4);
}

static uint64_t flags_in_batch(size_t index, CUmemcpySrcAccessOrder order) {
    return RT_TRANSFER_BATCHED | (index ? RT_TRANSFER_CONTINUES_BATCH : 0) |
           (order == CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL ? RT_TRANSFER_READS_IN_CALL : 0);
}

void copied_batch(const Sanitizer_CallbackData *call) {
    const CUdeviceptr *targets = *parameter(call, 0);
    const CUdeviceptr *sources = *parameter(call, 1);
    const size_t *sizes = *parameter(call, 2);
    const CUmemcpyAttributes *attributes = *parameter(call, 4);
    const size_t *firsts = *parameter(call, 5); /* Of the copies that each attribute is for. */
    for (size_t i = 0, attribute = 0; i < number_parameter(call, 3); i++) {
        while (attribute + 1 < number_parameter(call, 6) && firsts[attribute + 1] <= i)
            attribute++;
        write_between(call->context, linear(sources[i]), linear(targets[i]),
                      (CUextent3D){sizes[i], 1, 1},
                      flags_in_batch(i, attributes[attribute].srcAccessOrder));
    }
}

/* These count in the elements of an array, if there is one. */
static struct operand batch_operand(const CUmemcpy3DOperand *side, CUextent3D extent,
                                    uint64_t element_bytes) {
    if (side->type == CU_MEMCPY_OPERAND_TYPE_ARRAY)
        return (struct operand){CU_MEMORYTYPE_ARRAY, .array = side->op.array.array,
                                side->op.array.offset.x * element_bytes, side->op.array.offset.y,
                                side->op.array.offset.z};
    struct operand operand = linear(side->op.ptr.ptr);
    operand.pitch =
        (side->op.ptr.rowLength ? side->op.ptr.rowLength : extent.width) * element_bytes;
    operand.rows = side->op.ptr.layerHeight ? side->op.ptr.layerHeight : extent.height;
    return operand;
}

void copied_3d_batch(const Sanitizer_CallbackData *call) {
    const CUDA_MEMCPY3D_BATCH_OP *copy = *parameter(call, 1);
    for (size_t i = 0; i < number_parameter(call, 0); i++, copy++) {
        const CUmemcpy3DOperand *typed =
            copy->src.type == CU_MEMCPY_OPERAND_TYPE_ARRAY ? &copy->src : &copy->dst;
        uint64_t element_bytes = typed->type == CU_MEMCPY_OPERAND_TYPE_ARRAY
                                     ? layout_of_array(typed->op.array.array).element_bytes
                                     : 1;
        if (!element_bytes)
            recording_failed("the program copies an array of a format that racetape does not know");
        write_between(call->context, batch_operand(&copy->src, copy->extent, element_bytes),
                      batch_operand(&copy->dst, copy->extent, element_bytes),
                      (CUextent3D){copy->extent.width * element_bytes, copy->extent.height,
                                   copy->extent.depth},
                      flags_in_batch(i, copy->srcAccessOrder));
    }
}

static void write_in_batch(const Sanitizer_CallbackData *call, size_t index, uint64_t source,
                           uint64_t target, uint64_t size) {
    write_transfer(
        call->context,
        (struct rt_transfer){.flags = flags_in_batch(index, CU_MEMCPY_SRC_ACCESS_ORDER_STREAM),
                             .width = size,
                             .source = source,
                             .target = target});
}

void decompressed_batch(const Sanitizer_CallbackData *call) {
    const CUmemDecompressParams *job = *parameter(call, 0);
    for (size_t i = 0; i < number_parameter(call, 1); i++, job++) {
        write_in_batch(call, i, (uintptr_t)job->src, 0, job->srcNumBytes);
        write_in_batch(call, 1, 0, (uintptr_t)job->dst, job->dstNumBytes);
        write_in_batch(call, 1, 0, (uintptr_t)job->dstActBytes, sizeof *job->dstActBytes);
    }
    write_unseen((struct rt_unseen){RT_UNSEEN_WRITES}); /* The size of a result is only a hint. */
}

/* What is discarded loses its value, as if it were written. */
void discarded_batch(const Sanitizer_CallbackData *call) {
    const CUdeviceptr *addresses = *parameter(call, 0);
    const size_t *sizes = *parameter(call, 1);
    for (size_t i = 0; i < number_parameter(call, 2); i++)
        write_in_batch(call, i, 0, addresses[i], sizes[i]);
}
