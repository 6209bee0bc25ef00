#include "recorder/intercept/api_calls.h"

#include "recorder/config/selection/selection.h"
#include "recorder/engines/engine.h"
#include "recorder/engines/quiescence.h"
#include "recorder/intercept/graphs.h"
#include "recorder/output/output.h"
#include "recorder/output/threads.h"

#include <string.h>

enum {
    CACHE_BITS = 8,
};

struct cached_kernel {
    CUfunction handle;
    const struct context *context;
    uint64_t unloaded_modules;
    struct kernel *kernel;
};

static _Thread_local struct choice pending; /* Its kernel is NULL if there is none. */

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
static struct cached_kernel *cache_entry(const struct context *context, CUfunction handle) {
    static _Thread_local struct cached_kernel cache[1 << CACHE_BITS];
    struct cached_kernel *entry =
        &cache[(uintptr_t)handle * UINT64_C(0x9e3779b97f4a7c15) >> (64 - CACHE_BITS)];
    uint64_t unloaded = unloaded_modules();
    if (entry->handle != handle || entry->context != context || entry->unloaded_modules != unloaded)
        *entry = (struct cached_kernel){handle, context, unloaded};
    return entry;
}

static struct kernel *kernel_of(struct cached_kernel *entry) {
    entry->kernel = entry->kernel ? entry->kernel : ask_driver(entry->handle);
    return entry->kernel;
}

struct kernel *kernel_of_function(const struct context *context, CUfunction function) {
    return kernel_of(cache_entry(context, function));
}

/* A CUkernel runs in the context of its stream, and a clone only in its own. */
static bool is_stream_of(const struct context *context, CUstream stream) {
    CUcontext owner = NULL;
    return !stream ||
           (nvidia.cuStreamGetCtx(stream, &owner) == CUDA_SUCCESS && owner == context->handle);
}

/* The call may be no launch at all. If it is one, it is chosen when it begins. */
static void requested_in_capture(const struct context *context, CUfunction function) {
    struct kernel *kernel = kernel_of_function(context, function);
    if (kernel)
        kernel->module->is_in_graph = true;
    else
        engines_freeze_code();
}

/* The GPU chooses between a cluster's size and its preferred one. */
static struct choice choice_for(struct kernel *kernel, const CUlaunchConfig *config,
                                bool is_cooperative) {
    struct choice choice = {kernel,
                            {{config->gridDimX, config->gridDimY, config->gridDimZ},
                             {config->blockDimX, config->blockDimY, config->blockDimZ},
                             .shared_bytes = config->sharedMemBytes},
                            .is_shape_whole = true};
    for (unsigned i = 0; config->attrs && i < config->numAttrs; i++) {
        const CUlaunchAttributeValue *value = &config->attrs[i].value;
        if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
            memcpy(
                choice.shape.cluster,
                (const uint64_t[]){value->clusterDim.x, value->clusterDim.y, value->clusterDim.z},
                sizeof choice.shape.cluster);
        choice.is_shape_whole &=
            config->attrs[i].id != CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION;
        is_cooperative |=
            config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && value->cooperative;
    }
    choice.kernel = kernel_to_launch(kernel, &choice.shape, is_cooperative, !is_cooperative);
    return choice;
}

void forget_choice(struct choice *choice) {
    choice->kernel = NULL;
    budget_withdraw(&choice->admission);
    if (choice->repeat.moves.items)
        RELEASE(choice->repeat.moves);
}

void apply_filters(struct choice *choice) {
    if (choice->kernel && selection()->omits_launches)
        choice->omission = choose_launch(choice->kernel->named, output_is_full());
}

void apply_budget(struct choice *choice, bool may_wait) {
    if (choice->kernel && !choice->omission && !choice->repeat.original &&
        !choice->admission.cost &&
        !budget_admits(choice->kernel->name, choice->shape.grid, choice->shape.block, may_wait,
                       &choice->admission))
        choice->omission = RT_OMITTED_BY_BUDGET;
}

CUfunction provide_code(const struct choice *choice) {
    struct kernel *kernel = choice->kernel;
    if (choice->omission || choice->repeat.original)
        return kernel->engine->provide_native_code(kernel, choice->omission);
    kernel->engine->provide_recording_code(kernel);
    return NULL;
}

/* `function` is the call's parameter, which the driver reads afterwards. */
static void launch_requested(struct context *context, CUfunction *function,
                             const CUlaunchConfig *config, struct passed_arguments passed,
                             bool is_cooperative) {
    if (is_capturing()) {
        requested_in_capture(context, *function);
        return;
    }
    struct cached_kernel *entry = cache_entry(context, *function);
    /* Such a kernel is left out in any context. */
    bool is_unwanted = entry->kernel && !is_named_kernel_wanted(entry->kernel->named);
    struct kernel *kernel =
        is_unwanted || is_stream_of(context, config->hStream) ? kernel_of(entry) : NULL;
    if (!kernel || kernel->module->context != context) {
        engines_expect_any_launch(context);
        return;
    }
    forget_choice(&pending);
    pending = choice_for(kernel, config, is_cooperative);
    apply_filters(&pending);
    if (can_repeat(&pending)) {
        gather_arguments(&this_call.arguments, kernel->handle, passed);
        struct launch_inputs inputs = inputs_of(&pending, &this_call.arguments);
        pending.repeat = find_repeat(&inputs, 0);
    }
    apply_budget(&pending, true);
    CUfunction native = provide_code(&pending);
    struct kernel *cheaper =
        native ? pending.kernel : cheaper_kernel(pending.kernel, &pending.shape);
    if (cheaper != pending.kernel) { /* It has no original yet. */
        RELEASE(pending.repeat.moves);
        pending.repeat.original = 0;
        pending.kernel = cheaper;
        native = provide_code(&pending);
    }
    if (native || pending.kernel != kernel)
        *function = native ? native : pending.kernel->handle;
}

static struct kernel *launched_kernel(const Sanitizer_LaunchData *data) {
    return find_kernel(data->module, data->function, data->functionName ? data->functionName : "");
}

struct choice take_choice(struct choice *requested, const Sanitizer_LaunchData *data) {
    struct choice choice = *requested;
    if (choice.kernel && choice.kernel->engine->is_launched(choice.kernel, data)) {
        *requested = (struct choice){0};
        return choice;
    }
    forget_choice(requested);
    if (choice.kernel)
        return (struct choice){launched_kernel(data), choice.shape, .omission = choice.omission};
    choice = (struct choice){launched_kernel(data),
                             {{data->gridDim_x, data->gridDim_y, data->gridDim_z},
                              {data->blockDim_x, data->blockDim_y, data->blockDim_z},
                              {data->clusterDim_x, data->clusterDim_y, data->clusterDim_z}}};
    apply_filters(&choice);
    return choice;
}

struct choice take_launch_choice(const Sanitizer_LaunchData *data) {
    struct choice choice = take_choice(&pending, data);
    apply_budget(&choice, false);
    return choice;
}

enum request {
    REQUEST_NONE,
    REQUEST_PROFILER_ON,
    REQUEST_PROFILER_OFF,
    REQUEST_LOCKED, /* From here on, calls may make a stream wait or load code. */
    REQUEST_LAUNCH,
    REQUEST_COOPERATIVE_LAUNCH,
    REQUEST_CONFIGURED_LAUNCH,
    REQUEST_GRAPH_LAUNCH,
    REQUEST_KERNEL_SETTING,
    REQUEST_CAPTURE_END,
    REQUEST_ANY_KERNEL, /* These may launch any kernel, or fix how it will be launched. */
    REQUEST_CAPTURE,
    REQUEST_NODE,
};

static const struct call_rule requests[] = {
    {"cu*ProfilerStart*", REQUEST_PROFILER_ON},
    {"cu*ProfilerStop*", REQUEST_PROFILER_OFF},
    {"cudaFuncGet*", REQUEST_LOCKED}, /* Once, and not for each attribute that it asks for. */
    {"cuda*", REQUEST_NONE},
    {"cu*GetName*", REQUEST_NONE},
    /* Not by a pattern: another version may have other parameters. */
    {"cuLaunchKernel", REQUEST_LAUNCH},
    {"cuLaunchKernel_ptsz", REQUEST_LAUNCH},
    {"cuLaunchCooperativeKernel", REQUEST_COOPERATIVE_LAUNCH},
    {"cuLaunchCooperativeKernel_ptsz", REQUEST_COOPERATIVE_LAUNCH},
    {"cuLaunchKernelEx", REQUEST_CONFIGURED_LAUNCH},
    {"cuLaunchKernelEx_ptsz", REQUEST_CONFIGURED_LAUNCH},
    {"cuLaunchHostFunc*", REQUEST_LOCKED},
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
    {"cuGraphLaunch*", REQUEST_GRAPH_LAUNCH},
    {"cuGraph[!i]*", REQUEST_LOCKED},
    {"cu*Wait*", REQUEST_LOCKED},
    {"cuStreamAddCallback*", REQUEST_LOCKED},
    {"cuStreamBatchMemOp*", REQUEST_LOCKED},
    {"cuModule*", REQUEST_LOCKED},
    {"cuLibrary*", REQUEST_LOCKED},
    {"cuKernel*", REQUEST_LOCKED},
    {"cuFunc*", REQUEST_LOCKED},
    {"cuOccupancy*", REQUEST_LOCKED},
    {"cuCtxCreate*", REQUEST_LOCKED},
    {"cuCtxDestroy*", REQUEST_LOCKED},
    {"cuDevicePrimaryCtxRe*", REQUEST_LOCKED},
    {"*", REQUEST_NONE},
};

/* The parameters of a launch without a configuration. A cooperative one lacks the last. */
struct plain_launch {
    CUfunction function;
    unsigned grid[3], block[3];
    unsigned shared_bytes;
    CUstream stream;
    void **arguments, **extra;
};

static void plain_launch_requested(struct context *context, struct plain_launch *launch,
                                   bool is_cooperative) {
    CUlaunchConfig config = {launch->grid[0],      launch->grid[1],  launch->grid[2],
                             launch->block[0],     launch->block[1], launch->block[2],
                             launch->shared_bytes, launch->stream};
    launch_requested(
        context, &launch->function, &config,
        (struct passed_arguments){launch->arguments, is_cooperative ? NULL : launch->extra},
        is_cooperative);
}

/* The driver goes on with the function that it finds here; the launch's callback tells if not. */
static void request_begins(enum request request, const Sanitizer_CallbackData *call) {
    struct context *context = request > REQUEST_LOCKED ? context_find(call->context) : NULL;
    if (context && (request == REQUEST_LAUNCH || request == REQUEST_COOPERATIVE_LAUNCH))
        plain_launch_requested(context, (struct plain_launch *)call->functionParams,
                               request == REQUEST_COOPERATIVE_LAUNCH);
    else if (context && request == REQUEST_CONFIGURED_LAUNCH && *parameter(call, 0))
        launch_requested(context, (CUfunction *)parameter(call, 1), *parameter(call, 0),
                         (struct passed_arguments){*parameter(call, 2), *parameter(call, 3)},
                         false);
    else if (context && request == REQUEST_GRAPH_LAUNCH)
        graph_launch_requested(context, *parameter(call, 0));
    else if (context && request >= REQUEST_ANY_KERNEL)
        engines_expect_any_launch(context);
    if (request == REQUEST_CAPTURE)
        count_captures(1);
    if (request == REQUEST_NODE)
        engines_freeze_code();
}

static bool has_ended_capture(enum request request, CUresult result) {
    if (request == REQUEST_CAPTURE)
        return result != CUDA_SUCCESS;
    return request == REQUEST_CAPTURE_END &&
           (result == CUDA_SUCCESS || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
            result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
}

static bool is_launch(enum request request) {
    return request >= REQUEST_LAUNCH && request <= REQUEST_CONFIGURED_LAUNCH;
}

static void request_ends(enum request request, CUresult result) {
    if (is_launch(request))
        forget_choice(&pending);
    else if (request == REQUEST_KERNEL_SETTING)
        engines_attributes_changed();
    else if (has_ended_capture(request, result))
        count_captures(-1);
}

static enum request request_of(enum rt_api api, Sanitizer_CallbackId id, const char *name) {
    static struct rule_cache by_id[2];
    return (enum request)find_rule(requests, &by_id[api == RT_API_DRIVER], id, name)->role;
}

enum handling handling_of_request(enum rt_api api, Sanitizer_CallbackId id,
                                  const Sanitizer_CallbackData *call) {
    enum request request = request_of(api, id, call->functionName);
    if (request == REQUEST_LOCKED)
        return HANDLING_LOCK;
    if (is_launch(request) && call->callbackSite == SANITIZER_API_EXIT)
        return HANDLING_FAST;
    return request == REQUEST_NONE ? HANDLING_NONE : HANDLING_FULL;
}

void request_reported(enum rt_api api, Sanitizer_CallbackId id,
                      const Sanitizer_CallbackData *call) {
    enum request request = request_of(api, id, call->functionName);
    bool enters = call->callbackSite == SANITIZER_API_ENTER;
    if (!enters && (request == REQUEST_PROFILER_ON || request == REQUEST_PROFILER_OFF))
        profiler_switched(request == REQUEST_PROFILER_ON);
    if (request < REQUEST_LOCKED)
        return;
    if (enters) {
        quiescence_enter();
        request_begins(request, call);
    } else {
        request_ends(request, *(const CUresult *)call->functionReturnValue);
        quiescence_leave();
    }
}
