#include "recorder/intercept/api_calls.h"

#include "recorder/engines/engine.h"
#include "recorder/intercept/host_work.h"
#include "recorder/intercept/launch_calls.h"

#include <string.h>

enum role {
    ROLE_NONE,
    ROLE_CONFIGURES_LAUNCH,
    ROLE_LOADS_IMAGE,
    ROLE_LOADS_FILE,
    ROLE_CREATES_STREAM,
    ROLE_NAMES_STREAM,
    ROLE_SIGNALS,
    ROLE_SIGNALS_BY_WRITING,
    ROLE_ALLOCATES,
    ROLE_ASKS_EVENT,
    ROLE_TIMES_EVENTS,
    ROLE_WRITES_UNSEEN,
    ROLE_EXPORTS,
    ROLE_ENCODES_TENSOR_MAP,
    ROLE_MOVES_TENSOR_MAP,
    ROLE_ORDERS_CONTEXT, /* With CUDA 12.9, no callback tells of it. */
    ROLE_MAY_COPY_ARRAY, /* No callback tells of a copy to or from an array. */
};

/* The parameter is an image, a new stream's flags, or else the stream. */
static const struct call_rule calls[] = {
    {"cuLaunchKernelEx*", ROLE_CONFIGURES_LAUNCH},
    {"cuLibraryLoadData*", ROLE_LOADS_IMAGE, 1},
    {"cuModuleLoadData*", ROLE_LOADS_IMAGE, 1},
    {"cuModuleLoadFatBinary*", ROLE_LOADS_IMAGE, 1},
    {"cuModuleLoad", ROLE_LOADS_FILE, 1},
    {"cuStreamCreate*", ROLE_CREATES_STREAM, 1},
    {"cuGreenCtxStreamCreate*", ROLE_CREATES_STREAM, 2},
    {"cuStreamDestroy*", ROLE_NAMES_STREAM, 0},
    {"cuEventRecord*", ROLE_NAMES_STREAM, 1},
    {"cuStreamWaitEvent*", ROLE_NAMES_STREAM, 0},
    {"cuLaunchHostFunc*", ROLE_SIGNALS, 0},
    {"cuStreamAddCallback*", ROLE_SIGNALS, 0},
    {"cuStreamWaitValue*", ROLE_SIGNALS, 0},
    {"cu*ExternalSemaphoresAsync*", ROLE_SIGNALS, 3},
    {"cuStreamWriteValue*", ROLE_SIGNALS_BY_WRITING, 0},
    {"cuStreamBatchMemOp*", ROLE_SIGNALS_BY_WRITING, 0},
    {"cuMemAlloc_v*", ROLE_ALLOCATES},
    {"cuMemAllocPitch*", ROLE_ALLOCATES},
    {"cuMemAlloc*Async*", ROLE_ALLOCATES},
    {"cuEventQuery*", ROLE_ASKS_EVENT},
    {"cuEventElapsedTime*", ROLE_TIMES_EVENTS},
    {"cu*CtxRecordEvent*", ROLE_ORDERS_CONTEXT},
    {"cu*CtxWaitEvent*", ROLE_ORDERS_CONTEXT},
    {"cuIpcGetMemHandle*", ROLE_EXPORTS},
    {"cuMemPoolExport*", ROLE_EXPORTS},
    {"cuMemGetHandleForAddressRange*", ROLE_EXPORTS},
    {"cuPointerSetAttribute*", ROLE_EXPORTS}, /* Before another device's DMA. */
    {"cuMemcpy*Batch*", ROLE_WRITES_UNSEEN},
    {"cuMemBatchDecompress*", ROLE_WRITES_UNSEEN},
    {"cuMemcpy[23]D*", ROLE_MAY_COPY_ARRAY},
    {"cuMemcpyWithAttributes*", ROLE_MAY_COPY_ARRAY},
    {"cuMemcpy?toA*", ROLE_MAY_COPY_ARRAY},
    {"cuMemcpyAto*", ROLE_MAY_COPY_ARRAY},
    /* Not by a pattern: another version may have other parameters. */
    {"cuTensorMapEncodeTiled", ROLE_ENCODES_TENSOR_MAP},
    {"cuTensorMapReplaceAddress", ROLE_MOVES_TENSOR_MAP},
    {"*", ROLE_NONE},
};

static struct rule_cache by_id;
_Thread_local struct driver_call driver_call;

static void set_stream(CUstream stream) {
    driver_call.stream = stream ? stream : CU_STREAM_LEGACY;
}

static void call_entered(const struct call_rule *rule, const Sanitizer_CallbackData *call) {
    if (rule->role == ROLE_CONFIGURES_LAUNCH) {
        launches_configured(*parameter(call, 0));
    } else if (rule->role == ROLE_LOADS_IMAGE) {
        /* The driver goes on with what it finds here, though NVIDIA does not promise that. */
        engines_image_loading((const void **)parameter(call, rule->parameter));
    } else if (rule->role == ROLE_LOADS_FILE) {
        engines_file_loading((const char **)parameter(call, rule->parameter));
    } else if (rule->role == ROLE_MAY_COPY_ARRAY) {
        driver_call.has_reported_copy = false;
    } else if (rule->role == ROLE_ORDERS_CONTEXT) {
        driver_call.has_reported_event = false;
    } else if (rule->role == ROLE_MOVES_TENSOR_MAP) {
        tensor_map_moving(*parameter(call, 0));
    } else if (rule->role == ROLE_ALLOCATES) {
        driver_call.allocates = true;
    } else if (rule->role >= ROLE_NAMES_STREAM && rule->role <= ROLE_SIGNALS_BY_WRITING) {
        CUstream stream = *parameter(call, rule->parameter);
        bool is_own = !stream && strstr(call->functionName, "_ptsz");
        set_stream(is_own ? CU_STREAM_PER_THREAD : stream);
    }
}

static void call_succeeded(const struct call_rule *rule, const Sanitizer_CallbackData *call) {
    enum role role = (enum role)rule->role;
    if (role == ROLE_CREATES_STREAM) {
        set_stream(*(CUstream *)*parameter(call, 0));
        stream_created(call->context, *(const unsigned *)parameter(call, rule->parameter));
    } else if (role == ROLE_ASKS_EVENT) {
        host_waited_for_event(*parameter(call, 0));
    } else if (role == ROLE_TIMES_EVENTS) {
        host_waited_for_event(*parameter(call, 1));
        host_waited_for_event(*parameter(call, 2));
    } else if (role == ROLE_SIGNALS || role == ROLE_SIGNALS_BY_WRITING) {
        stream_may_wait_unseen(call->context);
        write_unseen((struct rt_unseen){RT_UNSEEN_WAIT});
    } else if (role == ROLE_ENCODES_TENSOR_MAP) {
        tensor_map_encoded(call->functionParams);
    } else if (role == ROLE_MOVES_TENSOR_MAP) {
        tensor_map_moved(*parameter(call, 0), *parameter(call, 1));
    } else if (role == ROLE_EXPORTS) {
        write_unseen((struct rt_unseen){RT_UNSEEN_WRITER});
    } else if (role == ROLE_ORDERS_CONTEXT && !driver_call.has_reported_event) {
        write_unseen((struct rt_unseen){RT_UNSEEN_WAIT});
    } else if (role == ROLE_MAY_COPY_ARRAY && !driver_call.has_reported_copy) {
        write_unseen((struct rt_unseen){RT_UNSEEN_WRITES});
        write_unseen((struct rt_unseen){RT_UNSEEN_WAIT});
    }
    if (role == ROLE_SIGNALS_BY_WRITING || role == ROLE_WRITES_UNSEEN)
        write_unseen((struct rt_unseen){RT_UNSEEN_WRITES});
}

enum handling handling_of_driver_call(Sanitizer_CallbackId id, const Sanitizer_CallbackData *call) {
    enum role role = (enum role)find_rule(calls, &by_id, id, call->functionName)->role;
    if (role == ROLE_CONFIGURES_LAUNCH || role == ROLE_NAMES_STREAM)
        return HANDLING_FAST;
    return role == ROLE_NONE ? HANDLING_NONE : HANDLING_FULL;
}

void driver_call_reported(Sanitizer_CallbackId id, const Sanitizer_CallbackData *call) {
    const struct call_rule *rule = find_rule(calls, &by_id, id, call->functionName);
    if (rule->role == ROLE_NONE)
        return;
    if (call->callbackSite == SANITIZER_API_ENTER) {
        call_entered(rule, call);
        return;
    }
    if (*(const CUresult *)call->functionReturnValue == CUDA_SUCCESS)
        call_succeeded(rule, call);
    driver_call.allocates = false;
    driver_call.stream = NULL;
}
