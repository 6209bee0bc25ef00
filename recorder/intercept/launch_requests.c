#include "recorder/intercept/launch_requests.h"

#include "recorder/config/selection/selection.h"
#include "recorder/engines/binary_engine.h"
#include "recorder/engines/inline_engine.h"
#include "recorder/engines/quiescence.h"
#include "recorder/output/output.h"
#include "recorder/output/threads.h"

enum {
    RECENT_BITS = 8,
};

struct recent_kernel {
    CUfunction handle;
    const struct context *context;
    uint64_t unloaded_modules;
    struct kernel *kernel;
};

static _Thread_local struct choice pending;

/* The handle may also be a CUkernel, whose module is loaded now instead of in the launch. */
static struct kernel *ask_driver(CUfunction handle) {
    CUmodule module = NULL;
    CUfunction function = handle;
    this_thread.is_in_recorder = false;
    if (nvidia.cuFuncGetModule(&module, function) != CUDA_SUCCESS &&
        nvidia.cuKernelGetFunction(&function, (CUkernel)handle) == CUDA_SUCCESS)
        nvidia.cuFuncGetModule(&module, function);
    this_thread.is_in_recorder = true;
    return module ? find_kernel(module, function, NULL) : NULL;
}

/* Its kernel is NULL if the driver must be asked. */
static struct recent_kernel *recall(const struct context *context, CUfunction handle) {
    static _Thread_local struct recent_kernel recents[1 << RECENT_BITS];
    struct recent_kernel *recent =
        &recents[(uintptr_t)handle * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECENT_BITS)];
    uint64_t unloaded = unloaded_modules();
    if (recent->handle != handle || recent->context != context ||
        recent->unloaded_modules != unloaded)
        *recent = (struct recent_kernel){handle, context, unloaded};
    return recent;
}

static struct kernel *kernel_of(struct recent_kernel *recent) {
    recent->kernel = recent->kernel ? recent->kernel : ask_driver(recent->handle);
    return recent->kernel;
}

/* A CUkernel runs in the context of its stream, and a twin only in its own. */
static bool is_stream_of(const struct context *context, CUstream stream) {
    CUcontext owner = NULL;
    return !stream ||
           (nvidia.cuStreamGetCtx(stream, &owner) == CUDA_SUCCESS && owner == context->handle);
}

static void provide_code(struct kernel *kernel, enum rt_omission omission, CUfunction *function) {
    if (!kernel->module->plan && omission) {
        rest_module(kernel->module, omission);
    } else if (!kernel->module->plan) {
        wake_module(kernel->module);
    } else if (is_named_kernel_wanted(kernel->named)) {
        prepare_twin(kernel);
        CUfunction twin = omission ? twin_of(kernel) : NULL;
        *function = twin ? twin : *function;
    }
}

/* The call may be no launch at all. If it is one, it is chosen when it begins. */
static void requested_in_capture(const struct context *context, CUfunction function) {
    struct kernel *kernel = kernel_of(recall(context, function));
    if (kernel)
        kernel->module->is_in_graph = true;
    else
        stop_switching();
}

void launch_requested(struct context *context, CUfunction *function, const CUlaunchConfig *config) {
    if (is_capturing()) {
        requested_in_capture(context, *function);
        return;
    }
    struct recent_kernel *recent = recall(context, *function);
    /* Such a kernel is left out in any context. */
    bool is_unwanted = recent->kernel && !is_named_kernel_wanted(recent->kernel->named);
    struct kernel *kernel =
        is_unwanted || is_stream_of(context, config->hStream) ? kernel_of(recent) : NULL;
    if (!kernel || kernel->module->context != context) {
        wake_modules(context);
        return;
    }
    pending = (struct choice){kernel,
                              {config->gridDimX, config->gridDimY, config->gridDimZ},
                              {config->blockDimX, config->blockDimY, config->blockDimZ}};
    pending.omission =
        choose_launch(kernel->named, kernel->name, pending.grid, pending.block, output_is_full());
    provide_code(kernel, pending.omission, function);
}

void launch_request_ended(void) {
    pending.kernel = NULL;
}

static struct kernel *launched_kernel(const Sanitizer_LaunchData *data) {
    return find_kernel(data->module, data->function, data->functionName ? data->functionName : "");
}

struct choice choose_late(const Sanitizer_LaunchData *data) {
    struct choice choice = {launched_kernel(data),
                            {data->gridDim_x, data->gridDim_y, data->gridDim_z},
                            {data->blockDim_x, data->blockDim_y, data->blockDim_z}};
    if (choice.kernel && selection()->omits_launches)
        choice.omission = choose_launch(choice.kernel->named, choice.kernel->name, choice.grid,
                                        choice.block, output_is_full());
    return choice;
}

struct choice take_launch_choice(const Sanitizer_LaunchData *data) {
    struct choice choice = pending;
    pending.kernel = NULL;
    if (!choice.kernel)
        return choose_late(data);
    if (data->function != choice.kernel->handle && !is_twin(data->functionName))
        choice.kernel = launched_kernel(data);
    return choice;
}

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
