#include "recorder/inject/requests.h"

#include "recorder/inject/gate.h"
#include "recorder/inject/launch_choices.h"
#include "recorder/inject/switching.h"
#include "recorder/inject/twins.h"
#include "recorder/selection/choices.h"

enum request {
    REQUEST_NONE,
    REQUEST_PROFILER_ON,
    REQUEST_PROFILER_OFF,
    REQUEST_GATED, /* As are all that follow. It may make a stream wait, or load code. */
    REQUEST_LAUNCH,
    REQUEST_CONFIGURED_LAUNCH,
    REQUEST_KERNEL_SETTING,
    REQUEST_CAPTURE_END,
    REQUEST_ANY_KERNEL, /* These may launch any kernel, or fix how it will be launched. */
    REQUEST_CAPTURE,
    REQUEST_NODE,
};

static const struct known_call requests[] = {
    {"cu*ProfilerStart*", REQUEST_PROFILER_ON},
    {"cu*ProfilerStop*", REQUEST_PROFILER_OFF},
    {"cudaFuncGet*", REQUEST_GATED}, /* Once, and not for each attribute that it asks for. */
    {"cuda*", REQUEST_NONE},
    {"cu*GetName*", REQUEST_NONE},
    /* Not by a pattern: another version may have other parameters. */
    {"cuLaunchKernel", REQUEST_LAUNCH},
    {"cuLaunchKernel_ptsz", REQUEST_LAUNCH},
    {"cuLaunchCooperativeKernel", REQUEST_LAUNCH},
    {"cuLaunchCooperativeKernel_ptsz", REQUEST_LAUNCH},
    {"cuLaunchKernelEx", REQUEST_CONFIGURED_LAUNCH},
    {"cuLaunchKernelEx_ptsz", REQUEST_CONFIGURED_LAUNCH},
    {"cuLaunchHostFunc*", REQUEST_GATED},
    {"cuLaunch*", REQUEST_ANY_KERNEL},
    {"cuFuncSet*", REQUEST_KERNEL_SETTING},
    {"cuKernelSet*", REQUEST_KERNEL_SETTING},
    {"cuStreamBeginCapture*", REQUEST_CAPTURE},
    {"cuStreamEndCapture*", REQUEST_CAPTURE_END},
    {"cuGraphAddKernelNode*", REQUEST_NODE},
    {"cuGraphAddNode*", REQUEST_NODE},
    {"cuGraph*KernelNodeSetParams*", REQUEST_NODE},
    {"cuGraphNodeSetParams*", REQUEST_NODE},
    {"cuGraphExecNodeSetParams*", REQUEST_NODE},
    {"cuGraph[!i]*", REQUEST_GATED},
    {"cu*Wait*", REQUEST_GATED},
    {"cuStreamAddCallback*", REQUEST_GATED},
    {"cuStreamBatchMemOp*", REQUEST_GATED},
    {"cuModule*", REQUEST_GATED},
    {"cuLibrary*", REQUEST_GATED},
    {"cuKernel*", REQUEST_GATED},
    {"cuFunc*", REQUEST_GATED},
    {"cuOccupancy*", REQUEST_GATED},
    {"cuCtxCreate*", REQUEST_GATED},
    {"cuCtxDestroy*", REQUEST_GATED},
    {"cuDevicePrimaryCtxRe*", REQUEST_GATED},
    {"*", REQUEST_NONE},
};

/* How the parameters of a launch without a configuration begin. */
struct plain_launch {
    CUfunction function;
    unsigned grid[3], block[3];
    unsigned shared_bytes;
    CUstream stream;
};

static void plain_launch_requested(struct context *context, struct plain_launch *launch) {
    CUlaunchConfig config = {launch->grid[0],          launch->grid[1],  launch->grid[2],
                             launch->block[0],         launch->block[1], launch->block[2],
                             .hStream = launch->stream};
    launch_requested(context, &launch->function, &config);
}

/* The driver goes on with the function that it finds here; the launch's callback tells if not. */
static void request_begins(enum request request, const Sanitizer_CallbackData *call) {
    struct context *context = request > REQUEST_GATED ? context_find(call->context) : NULL;
    if (context && request == REQUEST_LAUNCH)
        plain_launch_requested(context, (struct plain_launch *)call->functionParams);
    else if (context && request == REQUEST_CONFIGURED_LAUNCH && *parameter(call, 0))
        launch_requested(context, (CUfunction *)parameter(call, 1), *parameter(call, 0));
    else if (context && request >= REQUEST_ANY_KERNEL)
        wake_modules(context);
    if (request == REQUEST_CAPTURE)
        count_captures(1);
    if (request == REQUEST_NODE)
        stop_switching();
}

static bool has_ended_capture(enum request request, CUresult result) {
    if (request == REQUEST_CAPTURE)
        return result != CUDA_SUCCESS;
    return request == REQUEST_CAPTURE_END &&
           (result == CUDA_SUCCESS || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
            result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
}

static bool is_launch(enum request request) {
    return request == REQUEST_LAUNCH || request == REQUEST_CONFIGURED_LAUNCH;
}

static void request_ends(enum request request, CUresult result) {
    if (is_launch(request))
        launch_request_ended();
    else if (request == REQUEST_KERNEL_SETTING)
        kernel_settings_changed();
    else if (has_ended_capture(request, result))
        count_captures(-1);
}

static enum request request_of(enum rt_api api, Sanitizer_CallbackId id, const char *name) {
    static struct calls_by_id by_id[2];
    return (enum request)look_up(requests, &by_id[api == RT_API_DRIVER], id, name)->role;
}

enum attention attention_to_request(enum rt_api api, Sanitizer_CallbackId id,
                                    const Sanitizer_CallbackData *call) {
    enum request request = request_of(api, id, call->functionName);
    if (request == REQUEST_GATED)
        return ATTENTION_GATE;
    if (is_launch(request) && call->callbackSite == SANITIZER_API_EXIT)
        return ATTENTION_BRIEF;
    return request == REQUEST_NONE ? ATTENTION_NONE : ATTENTION_FULL;
}

void request_reported(enum rt_api api, Sanitizer_CallbackId id,
                      const Sanitizer_CallbackData *call) {
    enum request request = request_of(api, id, call->functionName);
    bool enters = call->callbackSite == SANITIZER_API_ENTER;
    if (!enters && (request == REQUEST_PROFILER_ON || request == REQUEST_PROFILER_OFF))
        profiler_switched(request == REQUEST_PROFILER_ON);
    if (request < REQUEST_GATED)
        return;
    if (enters) {
        gate_enter();
        request_begins(request, call);
    } else {
        request_ends(request, *(const CUresult *)call->functionReturnValue);
        gate_leave();
    }
}
