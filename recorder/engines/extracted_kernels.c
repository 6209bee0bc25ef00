/* Chooses the engine for the kernels of deferred modules, and loads them, each as a rewritten
 * module of its own. The program's module keeps its patches, so the binary engine records whatever
 * launch does not get that code.
 *
 * Most kernels take less time under the binary engine than ptxas does for them. So that serves for
 * a plain kernel, until it has cost a share of that time and ptxas has then compiled it beside. */
#include "recorder/code/cubin/analyses.h"
#include "recorder/config/selection/selection.h"
#include "recorder/engines/engine.h"
#include "recorder/engines/quiescence.h"
#include "support/system.h"

#include <math.h>

#define SECONDS_PER_EVENT 2e-9 /* Until a launch has been measured. */
#define ANALYSIS_FACTOR 2.0    /* What the binary engine records takes as long again to check. */
#define SHARE_TO_START 0.25    /* Of the time to compile. From then on, ptxas runs beside. */

enum {
    POLL_MICROSECONDS = 20,
    EVENTS_PER_PACKET = 32, /* What it costs that each warp sends one, as none is predicted. */
};

/* During a change of code. */
static const char *load_extracted(struct kernel *kernel, const struct deferred_kernel *compiled) {
    struct module *owner = kernel->module;
    CUmodule handle = load_second_module(owner, compiled->cubin);
    if (!handle)
        return "the driver did not take the rewritten module";
    if (!add_module(&(Sanitizer_ResourceModuleData){owner->context->handle, handle,
                                                    compiled->cubin_size, compiled->cubin},
                    owner))
        return "the driver does not tell where one of its variables lies";
    load_stand_in(&kernel->extracted.function, kernel->handle, handle, kernel->name);
    if (kernel->extracted.function.handle)
        kernel->extracted.kernel =
            find_kernel(handle, kernel->extracted.function.handle, kernel->name);
    return kernel->extracted.kernel ? NULL : "the driver did not take the rewritten module";
}

/* If the context does not become idle, a later launch tries again. */
static void extract(struct kernel *kernel) {
    struct deferred_kernel *compiled = kernel->extracted.source;
    if (compiled)
        await_compiled(compiled);
    if (!compiled || !compiled->cubin) {
        kernel->extracted.refusal =
            compiled && compiled->refusal ? compiled->refusal : "memory ran out";
    } else if (begin_code_change(kernel->module->context, REQUIRED)) {
        if (!kernel->extracted.kernel && !kernel->extracted.refusal)
            kernel->extracted.refusal = load_extracted(kernel, compiled);
        end_code_change();
    }
}

static int resident_blocks(CUfunction function, const struct launch_shape *shape) {
    int blocks = 0;
    nvidia.cuOccupancyMaxActiveBlocksPerMultiprocessor(
        &blocks, function, (int)(shape->block[0] * shape->block[1] * shape->block[2]),
        shape->shared_bytes);
    return blocks;
}

static bool is_undecided(const struct kernel *kernel) {
    return !kernel->extracted.kernel && !kernel->extracted.refusal;
}

static void find_source(struct kernel *kernel) {
    struct module *module = kernel->module;
    struct deferred_kernel *source = find_deferred_kernel(module->deferred, kernel->name);
    pthread_mutex_lock(&module->lock);
    kernel->extracted.is_plain =
        source && source->ptx.is_plain && module->cubin &&
        is_plain_code(module->cubin, kept_ptx_lines(&module->binary.ptx, module->cubin),
                      kernel->name, &source->ptx.accesses);
    pthread_mutex_unlock(&module->lock);
    kernel->extracted.source = source;
}

/* The program has sized a cooperative grid by the occupancy of its own function. */
struct kernel *kernel_to_launch(struct kernel *kernel, const struct launch_shape *shape,
                                bool is_cooperative, bool may_serve) {
    if (!kernel->module->deferred || !is_named_kernel_wanted(kernel->named))
        return kernel;
    if (!kernel->extracted.source)
        find_source(kernel);
    if (is_undecided(kernel) && !(may_serve && kernel->extracted.is_plain))
        extract(kernel);
    struct kernel *extracted = kernel->extracted.kernel;
    return extracted && stand_in_for(&kernel->extracted.function, kernel->handle) &&
                   (!is_cooperative || resident_blocks(extracted->handle, shape) >=
                                           resident_blocks(kernel->handle, shape))
               ? extracted
               : kernel;
}

/* In guessed events. */
static uint64_t size_of_launch(const struct deferred_kernel *source, const uint64_t grid[3],
                               const uint64_t block[3]) {
    double warps = ceil((double)(block[0] * block[1] * block[2]) / RT_WARP_LANES);
    return (uint64_t)fmin((source->ptx.events + EVENTS_PER_PACKET) * warps *
                              (double)(grid[0] * grid[1] * grid[2]),
                          0x1p50);
}

/* Under the binary engine, for launches that record and for those whose patches are idle. */
static double expected_seconds(const struct launch_times *times, uint64_t recorded, uint64_t idle) {
    double ended = (double)times->ended_size;
    double rate = ended > 0 ? 1e-6 * (double)times->microseconds / ended : SECONDS_PER_EVENT;
    return rate * (ANALYSIS_FACTOR * (double)recorded + (double)idle);
}

static bool is_worth_compiling(const struct deferred_kernel *source, uint64_t size) {
    const struct launch_times *times = &source->times;
    return expected_seconds(times, times->ended_size + times->pending_size + size,
                            source->unmeasured_size) > SHARE_TO_START * seconds_to_compile(source);
}

/* The host may be far ahead, and a first launch tells little of the next ones. */
static bool must_await_measurement(const struct deferred_kernel *source, uint64_t size) {
    const struct launch_times *times = &source->times;
    return times->pending_size &&
           (!times->ended_size || expected_seconds(times, times->pending_size + size, 0) >
                                      SHARE_TO_START * seconds_to_compile(source));
}

/* The launches may wait for the present one, so the wait also ends once the kernel is compiled. */
static void await_measurement(struct deferred_kernel *source, uint64_t size) {
    for (double start = seconds_now();
         source->state != COMPILED && must_await_measurement(source, size);
         sleep_microseconds(POLL_MICROSECONDS))
        if (source->state == EXTRACTED &&
            seconds_now() - start > SHARE_TO_START * seconds_to_compile(source))
            start_compiling(source);
}

/* While ptxas runs, only a launch that would outlast it waits. */
struct kernel *cheaper_kernel(struct kernel *kernel, const struct launch_shape *shape) {
    struct deferred_kernel *source = kernel->extracted.source;
    if (!kernel->extracted.is_plain || !is_undecided(kernel) ||
        kernel->module->binary.unpatched_for)
        return kernel;
    uint64_t size = size_of_launch(source, shape->grid, shape->block);
    await_measurement(source, size);
    if (!is_worth_compiling(source, size) && !must_await_measurement(source, size))
        return kernel;
    start_compiling(source);
    bool outlasts_ptxas = expected_seconds(&source->times, size, source->unmeasured_size) >
                          seconds_to_compile(source);
    return source->state == COMPILED || outlasts_ptxas
               ? kernel_to_launch(kernel, shape, false, false)
               : kernel;
}

void count_served_launch(const struct kernel *kernel, const struct rt_launch *launch,
                         const struct submission *submission) {
    struct deferred_kernel *source = kernel->extracted.source;
    if (!source || !kernel->extracted.is_plain)
        return;
    uint64_t size = size_of_launch(source, launch->grid, launch->block);
    if (needs_packets(launch))
        in_flight_measure(&submission->context->in_flight, submission->tag, &source->times, size);
    else
        source->unmeasured_size += size;
}
