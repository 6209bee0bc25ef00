#include "recorder/intercept/launch_calls.h"

#include "recorder/config/selection/selection.h"
#include "recorder/engines/engine.h"
#include "recorder/output/output.h"
#include "recorder/output/stacks.h"

#include <assert.h>
#include <string.h>

_Thread_local struct api_call this_call;
static atomic_uint last_serial;
static pthread_mutex_t order_lock = PTHREAD_MUTEX_INITIALIZER; /* Ids rise through the trace. */
static uint32_t last_launch;

void launches_configured(const CUlaunchConfig *config) {
    for (unsigned i = 0; config && config->attrs && i < config->numAttrs; i++)
        if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION &&
            config->attrs[i].value.programmaticStreamSerializationAllowed)
            this_call.flags |= RT_LAUNCH_EARLY;
}

uint64_t stack_of_call(void) {
    this_call.stack = this_call.stack ? this_call.stack : capture_stack();
    return this_call.stack;
}

/* PTX for a GPU without clusters cannot tell that it runs in one, nor make use of it. */
static void choose_blocks(const struct kernel *kernel, const Sanitizer_LaunchData *data,
                          struct rt_launch *launch) {
    const uint64_t cluster[] = {data->clusterDim_x, data->clusterDim_y, data->clusterDim_z};
    if (selection()->block_step > 1 &&
        (kernel->module->ignores_clusters || cluster[0] * cluster[1] * cluster[2] <= 1))
        launch->block_step = selection()->block_step;
    else
        memcpy(launch->cluster, cluster, sizeof cluster);
}

static void write_launch(struct rt_launch *launch) {
    if (!launch->omission) {
        launch->stack = stack_of_call();
        launch->only_space = selection()->only_space;
    }
    pthread_mutex_lock(&order_lock);
    launch->id = this_call.launch = ++last_launch;
    output_record(&(struct rt_record){RT_RECORD_LAUNCH, .launch = *launch});
    pthread_mutex_unlock(&order_lock);
}

static void begin_launch(const Sanitizer_LaunchData *data, struct choice choice,
                         struct rt_launch launch) {
    if (!choice.kernel) {
        recording_failed("kernel %s could not be patched", data->functionName);
        return;
    }
    struct kernel *kernel = choice.kernel;
    struct context *context = kernel->module->context;
    launch.omission = kernel->engine->final_omission(kernel, choice.omission);
    assert(!choice.omission || launch.omission == choice.omission);
    launch.kernel = describe_kernel(kernel, !launch.omission);
    context_describe(context, data->device);
    launch.context = context->id;
    launch.stream = (uintptr_t)data->hStream;
    memcpy(launch.grid, choice.grid, sizeof launch.grid);
    memcpy(launch.block, choice.block, sizeof launch.block);
    choose_blocks(kernel, data, &launch);
    write_launch(&launch);
    this_call.submission.context = NULL;
    kernel->engine->begin_launch(kernel, &launch, data, &this_call.submission);
}

void submission_starting(void) {
    this_call.submission.serial = ++last_serial;
}

void kernel_launching(const Sanitizer_LaunchData *data) {
    submission_starting();
    begin_launch(data, take_launch_choice(data), (struct rt_launch){.flags = this_call.flags});
}

void graph_kernel_launching(const Sanitizer_LaunchData *data) {
    struct choice choice = choose_at_begin(data);
    if (choice.kernel)
        choice.kernel->module->is_in_graph = true;
    begin_launch(data, choice, (struct rt_launch){.graph = this_call.place});
}

void launch_lacked_memory(void) {
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    if (this_call.submission.context && !atomic_flag_test_and_set(&has_warned))
        message("a launch has failed for lack of GPU memory. A recorded kernel needs more local "
                "memory than it does alone, so leave more free");
}

void launch_call_ended(bool failed) {
    if (failed && this_call.submission.context)
        in_flight_cancel(&this_call.submission.context->in_flight, this_call.submission.tag);
    if (failed && this_call.launch)
        output_record(
            &(struct rt_record){RT_RECORD_LAUNCH_FAILED, .launch_failed = {this_call.launch}});
    this_call = (struct api_call){0};
}
