#include "recorder/profile/model.h"

#include <math.h>

/* Fitted to an H100 with 16 host cores; see racetape-performance(7). */
static const struct {
    double launch_seconds;   /* On the host, and to start and end the recording of a launch. */
    double warp_seconds;     /* To compare or send a warp's log when it exits. */
    double kernel_share;     /* Of the native time, to keep the logs. */
    double data_bound_bytes; /* For a warp's access whose addresses nothing predicts. */
    double bus_bytes_per_second;
} inline_engine = {15e-6, 0.45e-9, 0.4, 70, 30e9};

static const struct {
    double launch_seconds;
    double event_seconds; /* When the GPU is full of warps. */
    double event_bytes, data_bound_bytes;
    double patch_seconds; /* For a module, of which each kernel may have its own. */
} binary_engine = {60e-6, 3.5e-9, 0.2, 90, 2e-3};

static const struct {
    double bytes;            /* As they are stored. */
    double bytes_per_second; /* That the compressors and the disk take. */
} pool = {210e6, 1.7e9};

/* For a kernel with too few samples. */
static const struct {
    double instructions_per_second; /* Of a full GPU. */
    double warps;                   /* That fill it. */
    double event_share;
} typical = {250e9, 2000, 0.15};

enum {
    WARP_THREADS = 32,
};

double warps_of(const uint64_t sizes[SHAPE_SIZES]) {
    double blocks = (double)sizes[0] * (double)sizes[1] * (double)sizes[2];
    double threads = (double)sizes[3] * (double)sizes[4] * (double)sizes[5];
    return fmax(blocks * ceil(threads / WARP_THREADS), 1);
}

static void count_instructions(const struct profiled_kernel *kernel, double seconds, double warps,
                               double counts[INSTRUCTION_KINDS]) {
    bool is_sampled = kernel->executed[ANY_INSTRUCTION] && kernel->sampled_ns;
    const uint64_t *mix = is_sampled ? kernel->executed : kernel->in_code;
    double all = is_sampled
                     ? (double)mix[ANY_INSTRUCTION] * seconds * 1e9 / (double)kernel->sampled_ns
                     : seconds * typical.instructions_per_second * fmin(warps / typical.warps, 1);
    for (size_t kind = 0; kind < INSTRUCTION_KINDS; kind++)
        counts[kind] =
            mix[ANY_INSTRUCTION] ? all * (double)mix[kind] / (double)mix[ANY_INSTRUCTION] : 0;
    if (!mix[ANY_INSTRUCTION])
        counts[GLOBAL_ACCESS] = all * typical.event_share;
}

struct recording_cost cost_of_launch(const struct profiled_kernel *kernel,
                                     const struct shape *shape, bool may_rewrite) {
    double seconds = 1e-9 * (double)shape->nanoseconds / (double)shape->launches;
    struct recording_cost cost = {seconds, seconds};
    if (shape->steady_launches)
        cost.native_seconds =
            1e-9 * (double)shape->steady_advance_ns / (double)shape->steady_launches;
    double warps = warps_of(shape->sizes);
    double counts[INSTRUCTION_KINDS];
    count_instructions(kernel, seconds, warps, counts);
    double data_bound = counts[DATA_BOUND_GLOBAL] + counts[DATA_BOUND_SHARED];
    if (kernel->has_ptx && may_rewrite) {
        cost.bytes = data_bound * inline_engine.data_bound_bytes;
        cost.added_seconds = inline_engine.launch_seconds + warps * inline_engine.warp_seconds +
                             seconds * inline_engine.kernel_share +
                             cost.bytes / inline_engine.bus_bytes_per_second;
    } else {
        double events = counts[GLOBAL_ACCESS] + counts[SHARED_ACCESS] + counts[MATRIX_PRODUCT] +
                        counts[SYNCHRONIZATION];
        cost.bytes =
            events * binary_engine.event_bytes + data_bound * binary_engine.data_bound_bytes;
        cost.added_seconds = binary_engine.launch_seconds + events * binary_engine.event_seconds;
    }
    return cost;
}

static void add_cost(struct recording_cost *sum, const struct recording_cost *cost, double times) {
    sum->kernel_seconds += times * cost->kernel_seconds;
    sum->native_seconds += times * cost->native_seconds;
    sum->added_seconds += times * cost->added_seconds;
    sum->bytes += times * cost->bytes;
}

struct recording_cost cost_of_kernel(const struct profiled_kernel *kernel, bool may_rewrite,
                                     double seconds_per_byte) {
    struct recording_cost sum = {0};
    FOR_EACH_VALUE (const struct shape, shape, kernel->shapes) {
        struct recording_cost cost = cost_of_launch(kernel, shape, may_rewrite);
        add_cost(&sum, &cost, (double)shape->launches);
    }
    sum.added_seconds += sum.bytes * seconds_per_byte;
    return sum;
}

static struct recording_cost cost_of_kernels(const struct profile *profile, bool may_rewrite,
                                             double seconds_per_byte) {
    struct recording_cost sum = {0};
    FOR_EACH_VALUE (const struct profiled_kernel, kernel, profile->kernels) {
        struct recording_cost cost = cost_of_kernel(kernel, may_rewrite, seconds_per_byte);
        add_cost(&sum, &cost, 1);
    }
    return sum;
}

double wait_per_byte(const struct profile *profile, bool may_rewrite) {
    struct recording_cost all = cost_of_kernels(profile, may_rewrite, 0);
    double overflow = all.bytes - pool.bytes * fmax((double)profile->processes, 1);
    double wait = overflow / pool.bytes_per_second - all.native_seconds - all.added_seconds;
    return wait > 0 ? wait / all.bytes : 0;
}

struct recording_cost cost_of_run(const struct profile *profile, bool may_rewrite) {
    return cost_of_kernels(profile, may_rewrite, wait_per_byte(profile, may_rewrite));
}

double sustained_seconds(const struct recording_cost *cost) {
    return fmax(cost->added_seconds, cost->bytes / pool.bytes_per_second - cost->native_seconds);
}

double patching_seconds(const struct profile *profile, bool may_rewrite) {
    double seconds = 0;
    FOR_EACH_VALUE (const struct profiled_kernel, kernel, profile->kernels)
        if (kernel->shapes.count && !(kernel->has_ptx && may_rewrite))
            seconds += binary_engine.patch_seconds;
    return seconds;
}
