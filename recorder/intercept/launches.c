#include "recorder/intercept/launches.h"

#include "recorder/abi/state.h"
#include "recorder/config/selection/selection.h"
#include "recorder/engines/inline_engine.h"
#include "recorder/engines/modules.h"
#include "recorder/intercept/launch_requests.h"
#include "recorder/output/output.h"
#include "recorder/output/stacks.h"

#include <string.h>

struct api_call {
    uint64_t flags;
    uint32_t serial;
    uint64_t stack;
    struct rt_graph_place place;
    struct context *context; /* With the next, its last launch's flight, if it has one. */
    uint64_t flight;
    uint32_t launch;
    bool has_recorded_patches; /* In a launch so far. */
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

/* PTX for a GPU without clusters cannot tell that it runs in one, nor make use of it. */
static void choose_blocks(const struct module *module, const Sanitizer_LaunchData *data,
                          struct rt_launch *launch) {
    const uint64_t cluster[] = {data->clusterDim_x, data->clusterDim_y, data->clusterDim_z};
    bool sees_clusters = !module->plan || module->plan->sees_clusters;
    if (selection()->block_step > 1 &&
        (!sees_clusters || cluster[0] * cluster[1] * cluster[2] <= 1))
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
    launch->id = call.launch = ++last_launch;
    output_record(&(struct rt_record){RT_RECORD_LAUNCH, .launch = *launch});
    pthread_mutex_unlock(&order_lock);
}

/* `senders` are the threads or warps of a block. */
static void expect_packets(struct context *context, const struct rt_launch *launch, uint64_t name,
                           uint64_t grid_id, uint64_t senders) {
    uint64_t blocks = launch->grid[0] * launch->grid[1] * launch->grid[2];
    call.context = context;
    call.flight = name;
    in_flight_add(&context->in_flight, name,
                  launch->omission ? OMITTED_LAUNCH : (uint32_t)launch->id,
                  rt_sampled_blocks(blocks, launch->block_step) * senders,
                  probed_launch_begin(launch, grid_id, context->sides));
}

/* The nodes of a graph share one word, so it stays genuine once one is recorded. Packets of those
 * that are left out then belong to no flight. */
static void attach_patches(struct context *context, const Sanitizer_LaunchData *data,
                           const struct rt_launch *launch, struct known_kernel kernel) {
    if (launch->graph.node)
        annotation_tables_list(&context->tables, kernel.first_pc, kernel.table);
    call.has_recorded_patches =
        !launch->omission || (launch->graph.node && call.has_recorded_patches);
    uintptr_t bits =
        call.has_recorded_patches
            ? callback_word(context->device_state,
                            launch->graph.node ? SEE_DIRECTORY : kernel.table, call.serial)
            : NO_CALLBACKS;
    const void *callback_data = (const void *)bits; /* NOLINT(performance-no-int-to-ptr) */
    succeeded(nvidia.sanitizerSetLaunchCallbackData(data->hLaunch, data->function, data->hStream,
                                                    callback_data),
              "attach the recorder to a launch");
}

static enum rt_omission omission_of(const struct choice *choice) {
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    enum rt_omission rest = choice->kernel->module->rest;
    if (!choice->omission && rest && !atomic_flag_test_and_set(&has_warned))
        message("leaving out chosen launches of %s, and perhaps others: the GPU did not come to "
                "rest for their code to be patched again",
                choice->kernel->name);
    return choice->omission ? choice->omission : rest;
}

static void announce(const Sanitizer_LaunchData *data, struct choice choice,
                     struct rt_launch launch) {
    if (!choice.kernel) {
        recording_failed("kernel %s could not be patched", data->functionName);
        return;
    }
    const struct module *module = choice.kernel->module;
    struct context *context = module->context;
    launch.omission = omission_of(&choice);
    struct known_kernel kernel = describe_kernel(choice.kernel, !launch.omission);
    context_describe(context, data->device);
    launch.kernel = kernel.id;
    launch.context = context->id;
    launch.stream = (uintptr_t)data->hStream;
    memcpy(launch.grid, choice.grid, sizeof launch.grid);
    memcpy(launch.block, choice.block, sizeof launch.block);
    choose_blocks(module, data, &launch);
    write_launch(&launch);
    uint64_t threads = launch.block[0] * launch.block[1] * launch.block[2];
    call.context = NULL;
    if (module->plan && is_named_kernel_wanted(choice.kernel->named) &&
        !is_twin(data->functionName))
        expect_packets(context, &launch, logged_flight_name(data->gridId), data->gridId, threads);
    if (!module->plan && !launch.omission)
        expect_packets(context, &launch, binary_launch_tag(call.serial, data->gridId), data->gridId,
                       (threads + RT_WARP_LANES - 1) / RT_WARP_LANES);
    if (!module->plan && !module->rest)
        attach_patches(context, data, &launch, kernel);
}

void submission_starting(void) {
    call.serial = ++last_serial;
}

void kernel_launching(const Sanitizer_LaunchData *data) {
    submission_starting();
    announce(data, take_launch_choice(data), (struct rt_launch){.flags = call.flags});
}

void graph_kernel_launching(const Sanitizer_LaunchData *data) {
    struct choice choice = choose_late(data);
    if (choice.kernel)
        choice.kernel->module->is_in_graph = true;
    announce(data, choice, (struct rt_launch){.graph = call.place});
}

void node_starting(struct rt_graph_place place) {
    call.place = place;
}

struct rt_graph_place place_in_graph(void) {
    return call.place;
}

void launch_lacked_memory(void) {
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    if (call.context && !atomic_flag_test_and_set(&has_warned))
        message("a launch has failed for lack of GPU memory. A recorded kernel needs more local "
                "memory than it does alone, so leave more free");
}

void launch_call_ended(bool failed) {
    if (failed && call.context)
        in_flight_cancel(&call.context->in_flight, call.flight);
    if (failed && call.launch)
        output_record(&(struct rt_record){RT_RECORD_LAUNCH_FAILED, .launch_failed = {call.launch}});
    call = (struct api_call){0};
}
