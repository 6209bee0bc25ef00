/* Every entry point of the driver, by what it does to memory and to the order of work. A test holds
 * the table against cuda.h. */
#include "recorder/intercept/api_calls.h"

#include "recorder/config/selection/selection.h"
#include "recorder/engines/engine.h"
#include "recorder/host/watch.h"
#include "recorder/intercept/graphs.h"
#include "recorder/intercept/host_work.h"
#include "recorder/intercept/launch_calls.h"
#include "recorder/output/output.h"
#include "recorder/repeats/changes.h"

#include <stdio.h>
#include <string.h>

_Thread_local struct driver_call driver_call;

/* The driver goes on with what it finds in the parameter, though NVIDIA does not promise that. */
static void image_loading(const Sanitizer_CallbackData *call) {
    engines_image_loading((const void **)parameter(call, 1), "");
}

/* The call's options for the driver's compiler become those of ptxas. */
static void load_with_options(const Sanitizer_CallbackData *call, size_t count_at,
                              size_t names_at) {
    const CUjit_option *names = *parameter(call, names_at);
    void *const *values = *parameter(call, names_at + 1);
    unsigned count = names && values ? *(const unsigned *)parameter(call, count_at) : 0;
    char line[128] = "";
    for (unsigned i = 0; i < count; i++) {
        unsigned value = (unsigned)(uintptr_t)values[i];
        size_t used = strlen(line);
        if (names[i] == CU_JIT_MAX_REGISTERS && value)
            snprintf(line + used, sizeof line - used, " -maxrregcount %u", value);
        else if (names[i] == CU_JIT_OPTIMIZATION_LEVEL && value < 3)
            snprintf(line + used, sizeof line - used, " -O %u", value);
        else if (names[i] == CU_JIT_CACHE_MODE && value != CU_JIT_CACHE_OPTION_NONE)
            snprintf(line + used, sizeof line - used, " -dlcm %s",
                     value == CU_JIT_CACHE_OPTION_CG ? "cg" : "ca");
    }
    engines_image_loading((const void **)parameter(call, 1), line);
}

static void module_loading(const Sanitizer_CallbackData *call) {
    load_with_options(call, 2, 3);
}

static void library_loading(const Sanitizer_CallbackData *call) {
    load_with_options(call, 4, 2);
}

static void file_loading(const Sanitizer_CallbackData *call) {
    engines_file_loading((const char **)parameter(call, 1));
}

static void device_pointer_asked(const Sanitizer_CallbackData *call) {
    watch_in_all_kernels(*parameter(call, 1));
}

static void unknown_work_submitted(const Sanitizer_CallbackData *call) {
    if (!driver_call.has_reported_work)
        recording_failed("the program calls %s, which needs a newer racetape", call->functionName);
}

/* With any default stream; and also in any version. A row that reads parameters which may differ
 * in a later version names its versions. */
#define EXACTLY(names) "cu@(" names ")?(_ptsz|_ptds)"
#define ANY(names) "cu@(" names ")?(_v[0-9])?(_ptsz|_ptds)"

#define QUEUES (HAS_STREAM | IS_CAPTURED)

/* clang-format off */
static const struct call_rule calls[] = {
    /* Code and launches. The callbacks tell the rest. */
    {ANY("ModuleLoadData|ModuleLoadFatBinary"), .entered = image_loading},
    {EXACTLY("ModuleLoadDataEx"), .entered = module_loading},
    {EXACTLY("LibraryLoadData"), .entered = library_loading},
    {EXACTLY("ModuleLoad"), .entered = file_loading},
    {EXACTLY("LaunchKernel"), IS_FAST, .entered = plain_launch_entered},
    {EXACTLY("LaunchCooperativeKernel"), IS_FAST, .entered = cooperative_launch_entered},
    {EXACTLY("LaunchKernelEx"), IS_FAST, .entered = configured_launch_entered},
    {ANY("Launch|LaunchGrid|LaunchGridAsync|LaunchCooperativeKernelMultiDevice")},
    {EXACTLY("TensorMapEncodeTiled"), 0, 0, tensor_map_encoded},
    {EXACTLY("TensorMapReplaceAddress"), 0, 0, tensor_map_moved, tensor_map_moving},

    /* Streams and events. */
    {ANY("StreamCreate|StreamCreateWithPriority"), 0, 0, stream_created},
    {ANY("GreenCtxStreamCreate"), 0, 0, green_stream_created},
    {ANY("StreamDestroy"), HAS_STREAM | IS_FAST | DESTROYS_STREAM, 0},
    {ANY("StreamWaitEvent"), HAS_STREAM | IS_FAST, 0},
    {ANY("EventRecord|EventRecordWithFlags"), HAS_STREAM | IS_FAST, 1},
    {ANY("EventQuery"), 0, 0, event_queried},
    {ANY("EventElapsedTime"), 0, 0, events_timed},
    {ANY("?(Green)Ctx@(Record|Wait)Event"), 0, 0, context_ordered},
    {ANY("IpcGetEventHandle"), 0, 0, event_exported},
    {ANY("IpcOpenEventHandle"), 0, 0, event_imported},
    {ANY("EventCreate|@(Ctx|Stream|Event)Synchronize|StreamQuery|CtxDestroy|CtxDetach|"
         "DevicePrimaryCtxRe@(set|lease)")},
    {ANY("StreamWriteValue@(32|64)"), QUEUES, 0, value_written},
    {ANY("StreamWaitValue@(32|64)"), QUEUES, 0, value_awaited},
    {ANY("StreamBatchMemOp"), QUEUES, 0, memory_operations_queued},
    /* These may wait for something outside CUDA, or signal to it. */
    {ANY("LaunchHostFunc|StreamAddCallback"), QUEUES, 0, stream_met_outside},
    {ANY("Graphics@(Map|Unmap)Resources"), QUEUES, 2, stream_met_outside},
    {ANY("@(Signal|Wait)ExternalSemaphoresAsync"), QUEUES, 3, stream_met_outside},
    /* These change no data, but in the legacy stream they order the other streams. */
    {ANY("StreamAttachMemAsync"), QUEUES, 0, stream_used},
    {ANY("GraphUpload"), QUEUES, 1, stream_used},
    {ANY("MemMapArrayAsync"), QUEUES, 2, stream_used},
    {EXACTLY("MemPrefetchAsync"), QUEUES, 3, stream_used},
    {EXACTLY("MemPrefetchAsync_v2"), QUEUES, 4, stream_used},
    {EXACTLY("MemPrefetchBatchAsync"), QUEUES, 7, stream_used},

    /* Memory. */
    {ANY("MemAlloc?(Pitch|Async|FromPoolAsync|Host|Managed)|MemHostAlloc"), ALLOCATES},
    {ANY("MemHostRegister"), ALLOCATES | REGISTERS},
    {ANY("MemHostGetDevicePointer"), 0, 0, device_pointer_asked},
    {ANY("MemFree?(Host)|MemHostUnregister|IpcCloseMemHandle|@(Module|Library)Unload"), FREES_AND_WAITS},
    {ANY("ArrayDestroy"), 0, 0, array_destroyed},
    {ANY("MemMap"), 0, 0, memory_mapped},
    {ANY("MemUnmap"), UNMAPS},
    {ANY("GreenCtxDestroy"), KEEPS_MEMORY},
    {ANY("MemFreeAsync|MemSetAccess")},
    {ANY("IpcGetMemHandle|MemPoolExportPointer|MemGetHandleForAddressRange"), 0, 0, memory_exported},
    {ANY("PointerSetAttribute"), 0, 0, pointer_attribute_set},
    {ANY("IpcOpenMemHandle|MemPoolImportPointer"), IMPORTS, 0, memory_shared},
    {ANY("Mem@(ExportTo|ImportFrom)ShareableHandle|CtxEnablePeerAccess|ImportExternalMemory|"
         "MulticastBind@(Mem|Addr)|GraphicsResourceGetMappedPointer"), 0, 0, memory_shared},

    /* Copies and fills. */
    {ANY("Memcpy?(HtoD|DtoH|DtoD|Peer)Async|MemsetD?(2D)@(8|16|32)Async")},
    {ANY("Memcpy?(HtoD|DtoH|DtoD|Peer)|MemsetD?(2D)@(8|16|32)"), 0, 0, transferred_synchronously},
    {EXACTLY("Memcpy2D?(Unaligned)_v2"), DESCRIBES_COPIES, 0, copied_2d},
    {EXACTLY("Memcpy2DAsync_v2"), DESCRIBES_COPIES | QUEUES, 1, copied_2d},
    {EXACTLY("Memcpy3D@(_v2|Peer)"), DESCRIBES_COPIES, 0, copied_3d},
    {EXACTLY("Memcpy3D@(Async_v2|PeerAsync)"), DESCRIBES_COPIES | QUEUES, 1, copied_3d},
    {EXACTLY("Memcpy[DH]toA_v2"), DESCRIBES_COPIES, 0, copied_to_array},
    {EXACTLY("MemcpyHtoAAsync_v2"), DESCRIBES_COPIES | QUEUES, 4, copied_to_array},
    {EXACTLY("MemcpyAto[DH]_v2"), DESCRIBES_COPIES, 0, copied_from_array},
    {EXACTLY("MemcpyAtoHAsync_v2"), DESCRIBES_COPIES | QUEUES, 4, copied_from_array},
    {EXACTLY("MemcpyAtoA_v2"), DESCRIBES_COPIES, 0, copied_between_arrays},
    {EXACTLY("MemcpyBatchAsync"), DESCRIBES_COPIES | QUEUES, 8, copied_batch},
    {EXACTLY("MemcpyBatchAsync_v2"), DESCRIBES_COPIES | QUEUES, 7, copied_batch},
    {EXACTLY("Memcpy3DBatchAsync"), DESCRIBES_COPIES | QUEUES, 4, copied_3d_batch},
    {EXACTLY("Memcpy3DBatchAsync_v2"), DESCRIBES_COPIES | QUEUES, 3, copied_3d_batch},
    {EXACTLY("MemBatchDecompressAsync"), DESCRIBES_COPIES | QUEUES, 4, decompressed_batch},
    {EXACTLY("MemDiscardBatchAsync"), QUEUES, 4, discarded_batch},
    {EXACTLY("MemDiscardAndPrefetchBatchAsync"), QUEUES, 7, discarded_batch},

    /* Graphs. Their nodes are read when they are instantiated. */
    {ANY("GraphLaunch"), HAS_STREAM | IS_FAST, 1},
    {EXACTLY("GraphAddNode"), 0, 0, node_added},
    {EXACTLY("GraphAddNode_v2"), 0, 0, node_added_with_edge_data},
    {ANY("GraphDestroyNode"), .entered = node_destroying},
    {ANY("GraphDestroy"), .entered = graph_destroying},
    {ANY("GraphExecDestroy"), 0, 0, instance_destroyed, instance_destroying},
    {ANY("GraphExecUpdate"), 0, 0, instance_updated},
    {ANY("GraphExecKernelNodeSetParams"), 0, 0, kernel_node_set},
    {ANY("GraphExecMemcpyNodeSetParams"), 0, 0, copy_node_set},
    {ANY("GraphExecBatchMemOpNodeSetParams"), 0, 0, operations_node_set},
    {ANY("GraphExecChildGraphNodeSetParams"), 0, 0, child_node_set},
    {ANY("GraphExecNodeSetParams"), 0, 0, node_set},
    {ANY("GraphInstantiate?(WithFlags|WithParams)|GraphAdd*Node|Graph*NodeSet*|GraphCreate|GraphClone|"
         "Graph@(Add|Remove)Dependencies|GraphConditionalHandleCreate|"
         "GraphKernelNodeCopyAttributes|Stream@(Begin|End)Capture?(ToGraph)|StreamUpdateCaptureDependencies")},

    /* These touch none of the program's memory on the GPU, and promise no order. */
    {ANY("*Get*|Occupancy*|Tex@(Ref|Object)*|Surf@(Ref|Object)*|Link*|Logs*|Coredump*|Checkpoint*|"
         "*UserObject*|ParamSet*|@(Func|Kernel|Ctx|Device|DevicePrimaryCtx|Stream|MemPool)Set*|"
         "*Enumerate@(Functions|Kernels)|Profiler@(Start|Stop|Initialize)|DevResourceGenerateDesc|"
         "DevSmResourceSplit?(ByCount)|TensorMapEncodeIm2col?(Wide)")},
    {ANY("Init|Device@(CanAccessPeer|ComputeCapability|TotalMem|GraphMemTrim|PrimaryCtxRetain)|"
         "Device@(Register|Unregister)AsyncNotification|FlushGPUDirectRDMAWrites|"
         "Ctx@(Create|Attach|PushCurrent|PopCurrent|DisablePeerAccess|ResetPersistingL2Cache|FromGreenCtx)|"
         "GreenCtxCreate|Func@(Load|IsLoaded)|LibraryLoadFromFile|EventDestroy|"
         "Stream@(CopyAttributes|IsCapturing)|ThreadExchangeStreamCaptureMode|"
         "Graph@(DebugDotPrint|NodeFindInClone)")},
    {ANY("Array?(3D)Create|MipmappedArray@(Create|Destroy)|MemAddress@(Reserve|Free)|MemAdvise|"
         "Mem@(Create|Release|RetainAllocationHandle|SetMemPool)|MemPool@(Create|Destroy|TrimTo)|"
         "MemPool@(ExportTo|ImportFrom)ShareableHandle|Multicast@(Create|AddDevice|Unbind)|"
         "ImportExternalSemaphore|DestroyExternal@(Memory|Semaphore)|"
         "Graphics@(UnregisterResource|ResourceSetMapFlags)")},

    /* What a newer driver adds must not pass unseen if its name says that it is work. */
    {"cu@(Memcpy*|Memset*|Mem*Async*|*Launch*)", IS_UNKNOWN, 0, unknown_work_submitted},
    {"*", IS_UNKNOWN},
};
/* clang-format on */

const struct call_rule *rule_of_driver_call(Sanitizer_CallbackId id, const char *name) {
    static struct rule_cache by_id;
    return find_rule(calls, &by_id, id, name);
}

void write_call(const struct rt_record *record) {
    watch_record(record);
    if (selection()->has_repeats)
        changes_take_record(record);
    output_record(record);
}

enum handling handling_of_driver_call(Sanitizer_CallbackId id, const Sanitizer_CallbackData *call) {
    const struct call_rule *rule = rule_of_driver_call(id, call->functionName);
    if (rule->role & IS_FAST)
        return HANDLING_FAST;
    return (rule->role & ~IS_UNKNOWN) || rule->entered || rule->succeeded ? HANDLING_FULL
                                                                          : HANDLING_NONE;
}

static CUstream stream_of(const struct call_rule *rule, const Sanitizer_CallbackData *call) {
    CUstream stream = rule->role & HAS_STREAM ? *parameter(call, rule->parameter) : NULL;
    if (stream)
        return stream;
    return strstr(call->functionName, "_pt") ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

static bool is_captured(void) {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (driver_call.traits & IS_CAPTURED)
        nvidia.cuStreamIsCapturing(driver_call.stream, &status);
    return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

void driver_call_reported(Sanitizer_CallbackId id, const Sanitizer_CallbackData *call) {
    const struct call_rule *rule = rule_of_driver_call(id, call->functionName);
    if (call->callbackSite == SANITIZER_API_ENTER) {
        driver_call = (struct driver_call){(unsigned)rule->role};
        if ((rule->role & HAS_STREAM) || rule->succeeded)
            driver_call.stream = stream_of(rule, call);
        if (rule->entered)
            rule->entered(call);
        return;
    }
    if (rule->succeeded && *(const CUresult *)call->functionReturnValue == CUDA_SUCCESS &&
        !is_captured())
        rule->succeeded(call);
    driver_call = (struct driver_call){0};
}
