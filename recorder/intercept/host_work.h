/* Writes the records of all that the host asks of CUDA, apart from launches of kernels. */
#ifndef RACETAPE_INTERCEPT_HOST_WORK_H
#define RACETAPE_INTERCEPT_HOST_WORK_H

#include "racetape/records.h"
#include "recorder/intercept/api_calls.h"
#include "recorder/intercept/kernel_arguments.h"
#include "recorder/transport/nvidia.h"

#include <cuda.h>

enum call_trait {
    HAS_STREAM = 1 << 0,  /* Its rule's parameter. Other calls use the default stream. */
    IS_FAST = 1 << 1,     /* As HANDLING_FAST. */
    IS_CAPTURED = 1 << 2, /* In a stream that is being captured, it only adds a node. */
    /* For the program. The driver fills its own allocations without a callback. */
    ALLOCATES = 1 << 3,
    REGISTERS = 1 << 4,
    IMPORTS = 1 << 5,
    FREES_AND_WAITS = 1 << 6,
    UNMAPS = 1 << 7,
    /* Its parameters tell more than the callback of its copy does, if there is one. */
    DESCRIBES_COPIES = 1 << 8,
    DESTROYS_STREAM = 1 << 9,
    IS_UNKNOWN = 1 << 10,
    KEEPS_MEMORY = 1 << 11, /* It ends a context whose memory belongs to another. */
};

/* What the callbacks within a driver call must know of that call, and what it learns from them.
 * driver_calls.c keeps it. */
struct driver_call {
    unsigned traits;
    CUstream stream; /* Or NULL. In the callbacks' own data, this field moves between releases. */
    /* Whether these callbacks came, which depends on the parameters and on the release. */
    bool has_reported_work, has_reported_event;
    uint64_t addresses[2]; /* The two sides of its last transfer. */
    CUcontext peers[3];    /* Of a synchronous copy between two contexts. */
};

extern _Thread_local struct driver_call driver_call;

/* The rule for a call, whose role is its traits. */
const struct call_rule *rule_of_driver_call(Sanitizer_CallbackId id, const char *name);

/* Every record that gives the GPU work, orders it, or changes its memory goes through here. */
void write_call(const struct rt_record *record);

/* stream_calls.c records what orders the work of streams: their kinds, events, and waits. */

/* The present call's stream, or that of the graph whose node is being launched. The stream is 0 if
 * it is unknown; an event then counts for the whole context, which can only add order. */
struct rt_sync present_place(CUcontext context);

/* A call may have written or waited in a way that no callback reports. */
void write_unseen(struct rt_unseen unseen);

/* The stream, or the present node, may wait for what the trace does not show. */
void stream_may_wait_unseen(CUcontext context);

/* Of the present call's stream. */
void legacy_stream_created(CUcontext context);
void stream_ending(CUcontext context);

void event_used(Sanitizer_CallbackId id, const Sanitizer_EventData *data);

/* Without a stream, for the whole context. */
void host_waited(CUcontext context, Sanitizer_StreamHandle stream);

void write_memory_operations(CUcontext context, const CUstreamBatchMemOpParams *operations,
                             size_t count);

call_handler stream_created, green_stream_created, stream_used, stream_met_outside, context_ordered;
call_handler event_queried, events_timed, event_exported, event_imported;
call_handler value_written, value_awaited, memory_operations_queued;

/* memory_calls.c records allocations and frees. */

/* Any callback of the resource domain. */
void memory_reported(Sanitizer_CallbackId id, const Sanitizer_ResourceMemoryData *data);
void graph_allocating(const Sanitizer_ResourceMemoryData *data);
void graph_freeing(uint64_t address);

/* No callback reports the frees of a context's end. */
void context_memory_ending(CUcontext context);

/* A CUDA array is opaque, so it gets addresses of its own that no memory has. */
struct array_layout {
    uint64_t address, row_bytes, rows;
    uint64_t element_bytes; /* 0 if it is unknown. */
};

struct array_layout layout_of_array(CUarray array);

call_handler memory_mapped, memory_exported, memory_shared, array_destroyed;

/* transfer_calls.c records copies and fills. */

void copy_starting(const Sanitizer_MemcpyData *data);
void fill_starting(const Sanitizer_MemsetData *data);

/* These are in the present place. */
void write_transfer(CUcontext context, struct rt_transfer transfer);
void write_copy(CUcontext context, const CUDA_MEMCPY3D *copy);

call_handler copied_2d, copied_3d, copied_to_array, copied_from_array, copied_between_arrays;
call_handler copied_batch, copied_3d_batch, decompressed_batch, discarded_batch;
call_handler transferred_synchronously, pointer_attribute_set;

/* Tensor maps are opaque, so tensor_map_calls.c describes each when the driver encodes it. A copy
 * on the GPU names its map by a fingerprint of the bits. */

/* The parameters of cuTensorMapEncodeTiled, as far as they matter. */
struct tiled_encoding {
    const CUtensorMap *map;
    CUtensorMapDataType type;
    cuuint32_t rank;
    const void *address;
    const cuuint64_t *sizes, *strides;
    const cuuint32_t *box, *steps;
    CUtensorMapInterleave interleave;
    CUtensorMapSwizzle swizzle;
};

call_handler tensor_map_encoded;

/* Before cuTensorMapReplaceAddress, and on the same thread once it has succeeded. */
call_handler tensor_map_moving, tensor_map_moved;

/* No callback tells of the copies that closed code makes through a map. This describes the map that
 * lies at `offset` in the arguments of a launch, if the layout of maps is the known one. */
void write_tensor_argument(uint64_t launch, const struct kernel_arguments *arguments,
                           uint32_t offset, bool is_indexed);

#endif
