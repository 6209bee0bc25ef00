#include "recorder/inject/launch_choices.h"

#include "recorder/inject/gate.h"
#include "recorder/inject/switching.h"
#include "recorder/inject/thread.h"
#include "recorder/inject/twins.h"
#include "recorder/selection/choices.h"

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
    pending.omission = choose_launch(kernel->named, kernel->name, pending.grid, pending.block);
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
        choice.omission =
            choose_launch(choice.kernel->named, choice.kernel->name, choice.grid, choice.block);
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
