#include "recorder/intercept/launch_calls.h"

#include "recorder/allocators/libraries.h"
#include "recorder/code/cubin/lowering/kernel_dependence.h"
#include "recorder/config/selection/selection.h"
#include "recorder/engines/engine.h"
#include "recorder/host/sections.h"
#include "recorder/host/watch.h"
#include "recorder/intercept/host_work.h"
#include "recorder/output/output.h"
#include "recorder/output/stacks.h"
#include "recorder/repeats/changes.h"

#include <assert.h>
#include <string.h>

_Thread_local struct api_call this_call;
static atomic_uint last_serial;
static pthread_mutex_t order_lock = PTHREAD_MUTEX_INITIALIZER; /* Ids rise through the trace. */
static uint32_t last_launch;

enum {
    ARGUMENTS_OF_PLAIN_LAUNCH = 6, /* After the function, seven numbers and the stream. */
};

void cooperative_launch_entered(const Sanitizer_CallbackData *call) {
    this_call.passed = (struct passed_arguments){*parameter(call, ARGUMENTS_OF_PLAIN_LAUNCH)};
}

void plain_launch_entered(const Sanitizer_CallbackData *call) {
    cooperative_launch_entered(call);
    this_call.passed.extra = *parameter(call, ARGUMENTS_OF_PLAIN_LAUNCH + 1);
}

static void take_attribute(const CUlaunchAttribute *attribute) {
    if (attribute->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION &&
        attribute->value.programmaticStreamSerializationAllowed) {
        this_call.flags |= RT_LAUNCH_EARLY;
    } else if (attribute->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT) {
        this_call.trigger_event = attribute->value.programmaticEvent.event;
        this_call.triggers_at_start = attribute->value.programmaticEvent.triggerAtBlockStart;
    } else if (attribute->id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT) {
        this_call.start_event = attribute->value.launchCompletionEvent.event;
    }
}

void configured_launch_entered(const Sanitizer_CallbackData *call) {
    const CUlaunchConfig *config = *parameter(call, 0);
    this_call.passed = (struct passed_arguments){*parameter(call, 2), *parameter(call, 3)};
    for (unsigned i = 0; config && config->attrs && i < config->numAttrs; i++)
        take_attribute(&config->attrs[i]);
}

uint64_t flags_of_launch_event(CUevent event) {
    if (this_call.launch && event == this_call.trigger_event)
        return RT_EVENT_AT_TRIGGER | (this_call.triggers_at_start ? RT_EVENT_AT_START : 0);
    return this_call.launch && event == this_call.start_event ? RT_EVENT_AT_START : 0;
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

void write_launch(struct rt_launch *launch, const struct rt_move *moves) {
    pthread_mutex_lock(&order_lock);
    launch->id = ++last_launch;
    write_call(&(struct rt_record){RT_RECORD_LAUNCH, .launch = *launch});
    for (size_t i = 0; moves && i < launch->moves; i++)
        output_record(&(struct rt_record){
            RT_RECORD_MOVE, .move = {launch->id, moves[i].pointer, moves[i].distance}});
    pthread_mutex_unlock(&order_lock);
}

/* The inline engine's events tell exactly what a kernel copies through its maps. */
static bool needs_tensor_arguments(const struct kernel *kernel, const struct rt_launch *launch) {
    return !launch->omission && kernel->engine->id == RT_ENGINE_BINARY &&
           kernel->tensor_map_offsets.count;
}

/* A user's kernel may have any name, and one built on a library's templates has that of a dense
 * routine. Further out on the stack, or for a graph, the library may have called the user. */
static bool is_launched_by_its_library(const struct kernel *kernel) {
    const char *library = library_of_routine(kernel->name);
    return library && has_called(library, "*/lib@(cuda|cudart|sanitizer)[.-]*([!/])");
}

/* Once the launch is in flight. */
static void prepare_for_repeats(struct context *context, const struct rt_launch *launch,
                                const struct launch_inputs *inputs) {
    if (launch->flags & RT_LAUNCH_MAY_BE_ORIGINAL)
        add_original(inputs, (uint32_t)launch->id,
                     (struct launch_source){&context->in_flight, context->drained,
                                            this_call.submission.tag, this_call.submission.serial});
    if (launch->omission)
        note_change_of_all();
    else
        note_writes(inputs);
}

/* Without `arguments`, they are those that the present call has passed, if any. */
static struct rt_launch begin_launch(const Sanitizer_LaunchData *data, struct choice choice,
                                     struct rt_launch launch,
                                     const struct kernel_arguments *arguments) {
    this_call.submission.context = NULL;
    driver_call.has_reported_work = true;
    if (!choice.kernel) {
        recording_failed("kernel %s could not be patched", data->functionName);
        return launch;
    }
    struct kernel *kernel = choice.kernel;
    struct context *context = kernel->module->context;
    launch.original = choice.repeat.original;
    launch.moves = choice.repeat.moves.count;
    launch.omission =
        launch.original ? RT_RECORDED : kernel->engine->final_omission(kernel, choice.omission);
    assert(!choice.omission || launch.omission == choice.omission);
    bool lacks_arguments = !arguments;
    arguments = arguments ? arguments : &this_call.arguments;
    if (lacks_arguments && !launch.omission && selection()->has_repeats) {
        gather_arguments(&this_call.arguments, kernel->handle, this_call.passed);
        lacks_arguments = false;
    }
    struct launch_values values = {arguments->bytes.items, arguments->bytes.count,
                                   choice.shape.grid, choice.shape.block};
    if (selection()->has_repeats && !launch.omission && !kernel->has_sites)
        kernel->is_from_library = !launch.graph.launch && is_launched_by_its_library(kernel);
    launch.kernel = describe_kernel(kernel, !launch.omission, &values);
    context_describe(context, data->device);
    launch.context = context->id;
    launch.stream = (uintptr_t)data->hStream;
    memcpy(launch.grid, choice.shape.grid, sizeof launch.grid);
    memcpy(launch.block, choice.shape.block, sizeof launch.block);
    choose_blocks(kernel, data, &launch);
    if (!launch.omission) {
        launch.stack = stack_of_call();
        launch.section = current_section();
        launch.only_space = selection()->only_space;
    }
    bool is_watched = !launch.omission && watch_needs_arguments();
    if (lacks_arguments && (is_watched || needs_tensor_arguments(kernel, &launch)))
        gather_arguments(&this_call.arguments, kernel->handle, this_call.passed);
    if (is_watched)
        watch_kernel_arguments(arguments->bytes.items, arguments->bytes.count);
    struct launch_inputs inputs = inputs_of(&choice, arguments);
    if (needs_packets(&launch) && can_repeat(&choice) && becomes_original(&inputs))
        launch.flags |= RT_LAUNCH_MAY_BE_ORIGINAL;
    write_launch(&launch, choice.repeat.moves.items);
    this_call.launch = (uint32_t)launch.id;
    if (needs_tensor_arguments(kernel, &launch))
        FOR_EACH (offset, kernel->tensor_map_offsets)
            write_tensor_argument(launch.id, arguments, offset->bytes, offset->is_indexed);
    kernel->engine->begin_launch(kernel, &launch, data, &this_call.submission);
    if (selection()->has_repeats)
        prepare_for_repeats(context, &launch, &inputs);
    if (choice.admission.cost && needs_packets(&launch) && this_call.submission.context)
        in_flight_time(&context->in_flight, this_call.submission.tag, &choice.admission);
    forget_choice(&choice);
    return launch;
}

void submission_starting(void) {
    this_call.submission.serial = ++last_serial;
}

void kernel_launching(const Sanitizer_LaunchData *data) {
    submission_starting();
    struct rt_launch launch = begin_launch(data, take_launch_choice(data),
                                           (struct rt_launch){.flags = this_call.flags}, NULL);
    this_call.place = (struct rt_sync){launch.context, launch.stream};
}

struct rt_launch graph_kernel_launching(const Sanitizer_LaunchData *data, struct choice choice,
                                        uint64_t flags, const struct kernel_arguments *arguments) {
    if (choice.kernel)
        choice.kernel->module->is_in_graph = true;
    if (arguments && can_repeat(&choice) && !choice.repeat.original) {
        struct launch_inputs inputs = inputs_of(&choice, arguments);
        choice.repeat = find_repeat(&inputs, this_call.submission.serial);
    }
    apply_budget(&choice, false);
    return begin_launch(data, choice, (struct rt_launch){.flags = flags, .graph = this_call.node},
                        arguments);
}

void launch_lacked_memory(void) {
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    if (this_call.submission.context && !atomic_flag_test_and_set(&has_warned))
        message("a launch has failed for lack of GPU memory. A recorded kernel needs more local "
                "memory than it does alone, so leave more free");
}

void launch_call_ended(bool failed) {
    if (failed && this_call.launch)
        forget_originals();
    if (failed && this_call.submission.context)
        in_flight_cancel(&this_call.submission.context->in_flight, this_call.submission.tag);
    if (failed && this_call.launch)
        output_record(
            &(struct rt_record){RT_RECORD_LAUNCH_FAILED, .launch_failed = {this_call.launch}});
    if (this_call.arguments.bytes.items)
        RELEASE(this_call.arguments.bytes);
    this_call = (struct api_call){0};
}
