#include "recorder/inject/launches.h"

#include "recorder/device/state.h"
#include "recorder/inject/contexts.h"
#include "recorder/inject/modules.h"
#include "recorder/inject/output.h"
#include "recorder/inject/stacks.h"

struct api_call {
    uint64_t flags;
    uint32_t ticket;
    uint64_t stack;
    struct context *context; /* These three name its last launch. */
    uint64_t flight;
    uint32_t launch;
};

static _Thread_local struct api_call call;
static atomic_uint last_ticket;
static pthread_mutex_t order_lock = PTHREAD_MUTEX_INITIALIZER; /* Ids rise through the trace. */
static uint32_t last_launch;

void launches_configured(const CUlaunchConfig *config) {
    for (unsigned i = 0; config && config->attrs && i < config->numAttrs; i++)
        if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION &&
            config->attrs[i].value.programmaticStreamSerializationAllowed)
            call.flags |= RT_LAUNCH_EARLY;
}

static uint32_t write_launch(const Sanitizer_LaunchData *data, uint64_t context, uint64_t kernel,
                             uint64_t flags) {
    struct rt_launch launch = {
        .kernel = kernel,
        .context = context,
        .stream = (uintptr_t)data->hStream,
        .stack = call.stack,
        .flags = flags,
        .grid = {data->gridDim_x, data->gridDim_y, data->gridDim_z},
        .block = {data->blockDim_x, data->blockDim_y, data->blockDim_z},
        .cluster = {data->clusterDim_x, data->clusterDim_y, data->clusterDim_z},
    };
    pthread_mutex_lock(&order_lock);
    launch.id = ++last_launch;
    output_record(&(struct rt_record){RT_RECORD_LAUNCH, .launch = launch});
    pthread_mutex_unlock(&order_lock);
    return (uint32_t)launch.id;
}

static void announce(const Sanitizer_LaunchData *data, uint64_t flags) {
    struct context *context = context_find(data->context);
    uint64_t kernel = context ? kernel_id(data) : 0;
    if (!kernel) {
        recording_failed("kernel %s could not be patched", data->functionName);
        return;
    }
    context_describe(context, data->device);
    call.context = context;
    call.flight = flight_name(call.ticket, data->gridId);
    call.launch = write_launch(data, context->id, kernel, flags);
    uint64_t blocks = (uint64_t)data->gridDim_x * data->gridDim_y * data->gridDim_z;
    uint32_t threads = data->blockDim_x * data->blockDim_y * data->blockDim_z;
    flights_add(&context->flights, call.flight, call.launch,
                blocks * ((threads + RT_WARP_LANES - 1) / RT_WARP_LANES));

    uintptr_t bits = callback_word((uintptr_t)context->device_state, call.ticket);
    const void *callback_data = (const void *)bits; /* NOLINT(performance-no-int-to-ptr) */
    succeeded(nvidia.sanitizerSetLaunchCallbackData(data->hLaunch, data->function, data->hStream,
                                                    callback_data),
              "attach the recorder to a launch");
}

void submission_starting(void) {
    call.ticket = ++last_ticket;
    call.stack = capture_stack();
}

void kernel_launching(const Sanitizer_LaunchData *data) {
    submission_starting();
    announce(data, call.flags);
}

void graph_kernel_launching(const Sanitizer_LaunchData *data) {
    announce(data, RT_LAUNCH_IN_GRAPH);
}

void launch_call_ended(bool failed) {
    if (failed && call.context) {
        flights_cancel(&call.context->flights, call.flight);
        output_record(&(struct rt_record){RT_RECORD_LAUNCH_FAILED, .launch_failed = {call.launch}});
    }
    call = (struct api_call){0};
}
