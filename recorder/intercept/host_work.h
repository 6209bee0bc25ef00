/* Writes the records of all that the host asks of CUDA, apart from launches of kernels. */
#ifndef RACETAPE_INTERCEPT_HOST_WORK_H
#define RACETAPE_INTERCEPT_HOST_WORK_H

#include "racetape/records.h"
#include "recorder/transport/nvidia.h"

#include <cuda.h>

/* What the callbacks within a driver call must know of that call, and what it learns from them.
 * driver_calls.c keeps it. */
struct driver_call {
    CUstream stream; /* Or NULL. In the callbacks' own data, this field moves between releases. */
    bool allocates;  /* For the program. The driver fills its own allocations without a callback. */
    /* Whether these callbacks came, which depends on the parameters and on the release. */
    bool has_reported_copy, has_reported_event;
};

extern _Thread_local struct driver_call driver_call;

/* stream_calls.c records what orders the work of streams: their kinds, events, and waits. */

/* A call may have written or waited in a way that no callback reports. */
void write_unseen(struct rt_unseen unseen);

/* These are about the stream of the present driver call. */
void stream_created(CUcontext context, unsigned flags);
void stream_ending(CUcontext context);
void stream_may_wait_unseen(CUcontext context);
void event_used(Sanitizer_CallbackId id, const Sanitizer_EventData *data);

/* Without a stream, for the whole context. */
void host_waited(CUcontext context, Sanitizer_StreamHandle stream);
void host_waited_for_event(CUevent event);

/* memory_calls.c records allocations, frees, copies and fills. */

/* Any callback of the resource domain. */
void memory_reported(Sanitizer_CallbackId id, const Sanitizer_ResourceMemoryData *data);

void graph_allocating(const Sanitizer_ResourceMemoryData *data);

void copy_starting(const Sanitizer_MemcpyData *data);
void fill_starting(const Sanitizer_MemsetData *data);

/* graph_calls.c records CUDA graphs: the edges of each graph that is instantiated, and its
 * launches, node by node. Reading the edges takes calls to the driver, so it waits until the thread
 * has left its API call. */

/* Any callback of the graph domain. */
void graph_reported(Sanitizer_CallbackId id, const void *data);

/* Whether graph_call_ended has anything to do. */
bool is_graph_call(void);

/* This thread's outermost API call has returned, so the driver holds no lock for it. */
void graph_call_ended(bool failed);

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

void tensor_map_encoded(const struct tiled_encoding *encoding);

/* Before cuTensorMapReplaceAddress, and on the same thread once it has succeeded. */
void tensor_map_moving(const CUtensorMap *map);
void tensor_map_moved(const CUtensorMap *map, const void *address);

#endif
