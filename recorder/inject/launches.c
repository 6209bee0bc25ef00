#include "recorder/inject/launches.h"

#include "recorder/device/state.h"
#include "recorder/inject/contexts.h"
#include "recorder/inject/modules.h"
#include "recorder/inject/output.h"
#include "recorder/inject/stacks.h"

#include <string.h>

struct api_call {
    uint64_t flags;
    uint32_t serial;
    uint64_t stack;
    struct rt_graph_place place;
    struct context *context; /* These three name its last launch. */
    uint64_t flight;
    uint32_t launch;
};

static _Thread_local struct api_call call;
static atomic_uint last_serial;
static pthread_mutex_t order_lock = PTHREAD_MUTEX_INITIALIZER; /* Ids rise through the trace. */
static uint32_t last_launch;

void launches_configured(const CUlaunchConfig *config) {
    for (unsigned i = 0; config && config->attrs && i < config->numAttrs; i++)
        if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION &&
            config->attrs[i].value.programmaticStreamSerializationAllowed)
            call.flags |= RT_LAUNCH_EARLY;
}

uint64_t stack_of_call(void) {
    call.stack = call.stack ? call.stack : capture_stack();
    return call.stack;
}

/* `launch` has what the callback's data lacks. */
static uint32_t write_launch(const Sanitizer_LaunchData *data, struct rt_launch launch) {
    const uint64_t grid[] = {data->gridDim_x, data->gridDim_y, data->gridDim_z};
    const uint64_t block[] = {data->blockDim_x, data->blockDim_y, data->blockDim_z};
    const uint64_t cluster[] = {data->clusterDim_x, data->clusterDim_y, data->clusterDim_z};
    memcpy(launch.grid, grid, sizeof grid);
    memcpy(launch.block, block, sizeof block);
    memcpy(launch.cluster, cluster, sizeof cluster);
    launch.stream = (uintptr_t)data->hStream;
    launch.stack = stack_of_call();
    pthread_mutex_lock(&order_lock);
    launch.id = ++last_launch;
    output_record(&(struct rt_record){RT_RECORD_LAUNCH, .launch = launch});
    pthread_mutex_unlock(&order_lock);
    return (uint32_t)launch.id;
}

static void announce(const Sanitizer_LaunchData *data, struct rt_launch launch) {
    struct context *context = context_find(data->context);
    struct known_kernel kernel = context ? launched_kernel(data) : (struct known_kernel){0};
    launch.kernel = kernel.id;
    if (!launch.kernel) {
        recording_failed("kernel %s could not be patched", data->functionName);
        return;
    }
    context_describe(context, data->device);
    call.context = context;
    call.flight = kernel.is_inline ? logged_flight_name(data->gridId)
                                   : flight_name(call.serial, data->gridId);
    launch.context = context->id;
    call.launch = write_launch(data, launch);
    uint64_t blocks = (uint64_t)data->gridDim_x * data->gridDim_y * data->gridDim_z;
    uint32_t threads = data->blockDim_x * data->blockDim_y * data->blockDim_z;
    uint32_t warps = (threads + RT_WARP_LANES - 1) / RT_WARP_LANES;
    flights_add(&context->flights, call.flight, call.launch,
                blocks * (kernel.is_inline ? threads : warps));
    if (kernel.is_inline)
        return;
    if (launch.graph.node)
        note_tables_list(&context->tables, kernel.first_pc, kernel.table);
    uintptr_t bits = callback_word(context->device_state,
                                   launch.graph.node ? SEE_DIRECTORY : kernel.table, call.serial);
    const void *callback_data = (const void *)bits; /* NOLINT(performance-no-int-to-ptr) */
    succeeded(nvidia.sanitizerSetLaunchCallbackData(data->hLaunch, data->function, data->hStream,
                                                    callback_data),
              "attach the recorder to a launch");
}

void submission_starting(void) {
    call.serial = ++last_serial;
}

void kernel_launching(const Sanitizer_LaunchData *data) {
    submission_starting();
    announce(data, (struct rt_launch){.flags = call.flags});
}

void graph_kernel_launching(const Sanitizer_LaunchData *data) {
    announce(data, (struct rt_launch){.graph = call.place});
}

void node_starting(struct rt_graph_place place) {
    call.place = place;
}

struct rt_graph_place place_in_graph(void) {
    return call.place;
}

void launch_call_ended(bool failed) {
    if (failed && call.context) {
        flights_cancel(&call.context->flights, call.flight);
        output_record(&(struct rt_record){RT_RECORD_LAUNCH_FAILED, .launch_failed = {call.launch}});
    }
    call = (struct api_call){0};
}
