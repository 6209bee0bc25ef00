/* A kernel in a conditional body has one callback for each launch of its graph, however often it
 * runs, and its packets carry one tag. So the drain counts off its runs. To tell them from those of
 * the graph's next launch, a host function holds the stream until the drain has seen them all. */
#include "recorder/intercept/graphs.h"

#include "recorder/intercept/launch_calls.h"
#include "recorder/output/output.h"
#include "recorder/transport/probes/probing.h"
#include "support/system.h"

#include <stdlib.h>

#define LONGEST_HOLD_SECONDS 5.0 /* The drain may have stopped. */

enum {
    POLL_MICROSECONDS = 20,
};

struct graph_end {
    atomic_uint references; /* One for each kernel, and one for the host function. */
    atomic_bool has_ended;
};

struct repeated_kernel {
    struct repetition repetition;
    struct graph_end *end;
    struct rt_launch launch;
    uint64_t grid_id;
    struct context *context;
};

static void release_end(struct graph_end *end) {
    if (--end->references == 0)
        free(end);
}

static void release_kernel(struct repetition *repetition) {
    release_end(((struct repeated_kernel *)repetition)->end);
    free(repetition);
}

static void begin_run(struct repetition *repetition, struct launch_in_flight *run) {
    struct repeated_kernel *kernel = (struct repeated_kernel *)repetition;
    if (kernel->launch.omission)
        return;
    write_launch(&kernel->launch, NULL);
    run->id = (uint32_t)kernel->launch.id;
    run->probed = probed_launch_begin(&kernel->launch, kernel->grid_id, kernel->context->sides);
}

void expect_runs(struct graph_end **end, const struct rt_launch *launch, uint64_t grid_id) {
    struct context *context = this_call.submission.context;
    if (!*end && (*end = allocate_or_fail(1, sizeof **end)))
        (*end)->references = 1;
    struct repeated_kernel *kernel = context && *end ? allocate_or_fail(1, sizeof *kernel) : NULL;
    if (!kernel)
        return;
    (*end)->references++;
    *kernel = (struct repeated_kernel){
        {begin_run, release_kernel, &(*end)->has_ended}, *end, *launch, grid_id, context};
    kernel->launch.flags = RT_LAUNCH_CONDITIONAL_RUN;
    in_flight_repeat(&context->in_flight, this_call.submission.tag, &kernel->repetition);
}

static void CUDA_CB hold_stream(void *argument) {
    struct graph_end *end = argument;
    end->has_ended = true;
    for (double start = seconds_now();
         end->references > 1 && seconds_now() - start < LONGEST_HOLD_SECONDS;)
        sleep_microseconds(POLL_MICROSECONDS);
    release_end(end);
}

void await_graph_end(struct graph_end *end, CUstream stream) {
    if (!end || (stream && nvidia.cuLaunchHostFunc(stream, hold_stream, end) == CUDA_SUCCESS))
        return;
    if (stream)
        recording_failed("cannot follow a graph with conditional nodes to its end");
    end->has_ended = true;
    release_end(end);
}
