#include "recorder/config/budget/cost_model.h"

#include <math.h>

/* Fitted to an H100 with 16 host cores. tests/bench/run.sh holds them against recordings. */
static const struct {
    double launch_seconds;   /* On the host, and to begin and end a launch's recording. */
    double kernel_share;     /* Of the native time, to keep the logs. */
    double warp_seconds;     /* To check or send a warp's log when it exits, */
    double cell_seconds;     /* and for each of its global accesses that no loop folds. */
    double global_bytes;     /* For an access whose addresses nothing predicts, */
    double shared_bytes;     /* in either space. */
    double edge_bytes;       /* For a clamped one in a block at the grid's edge. */
    double bytes_per_second; /* Across the bus. */
} inline_engine = {15e-6, 0.3, 0.18e-9, 0.14e-9, 95, 48, 10, 28e9};

static const struct {
    double launch_seconds;
    double event_seconds;   /* When the GPU is full of warps. */
    double latency_seconds; /* Between two events of one warp, when it is not. */
    double event_bytes, product_bytes;
    double patch_seconds; /* For a module, of which each kernel may have its own. */
} binary_engine = {12e-6, 3.3e-9, 4e-6, 0.04, 1, 2e-3};

/* Of a launch like an earlier one, which costs the inline engine's logs only their reading. */
static const struct {
    double byte_seconds, event_seconds, product_seconds;
} analysis = {2.5e-9, 12e-9, 190e-9};

static const struct {
    double pool_bytes;       /* The default pool, in bytes as they are stored. */
    double bytes_per_second; /* That the compressors and the disk take. */
    double launch_bytes;
    double kernel_bytes, site_bytes; /* Of its tables. */
} storage = {210e6, 1.7e9, 25, 2800, 15};

/* For a kernel without samples. */
static const struct {
    double instructions_per_second; /* Of a full GPU. */
    double warps;                   /* That fill it. */
    double access_share;            /* If its code is unknown too. */
} typical = {250e9, 2000, 0.15};

enum {
    WARP_THREADS = 32,
    FEWEST_BUSY_SAMPLES = 8,
};

struct workload {
    double seconds, warps;
    double edge_share; /* Of its blocks. */
    double executed[INSTRUCTION_KINDS];
};

double warps_of(const uint64_t sizes[SHAPE_SIZES]) {
    double blocks = (double)sizes[0] * (double)sizes[1] * (double)sizes[2];
    double threads = (double)sizes[3] * (double)sizes[4] * (double)sizes[5];
    return fmax(blocks * ceil(threads / WARP_THREADS), 1);
}

static double edge_share_of(const uint64_t grid[3]) {
    double inner = 1;
    for (size_t axis = 0; axis < 3; axis++)
        inner *= grid[axis] > 1 ? 1 - 2 / (double)grid[axis] : 1;
    return 1 - inner;
}

/* Without a loop, no warp runs an instruction twice. */
static double guess_instructions(const struct profiled_kernel *kernel,
                                 const struct workload *work) {
    double guess =
        work->seconds * typical.instructions_per_second * fmin(work->warps / typical.warps, 1);
    double once = work->warps * (double)kernel->in_code[ANY_INSTRUCTION];
    return once > 0 && !kernel->in_code[BACKWARD_JUMP] ? once : guess;
}

/* Samples do not tell launches apart, so a kernel's shapes share them by their time. */
static struct workload workload_of(const struct profiled_kernel *kernel,
                                   const struct shape *shape) {
    struct workload work = {1e-9 * (double)shape->nanoseconds / (double)shape->launches,
                            warps_of(shape->sizes), edge_share_of(shape->sizes)};
    bool is_sampled = kernel->executed[ANY_INSTRUCTION] && kernel->sampled_ns &&
                      kernel->busy >= FEWEST_BUSY_SAMPLES;
    const uint64_t *mix = is_sampled ? kernel->executed : kernel->in_code;
    double all = (double)mix[ANY_INSTRUCTION];
    double executed = is_sampled ? all * 1e9 * work.seconds / (double)kernel->sampled_ns
                                 : guess_instructions(kernel, &work);
    for (size_t kind = 0; all > 0 && kind < INSTRUCTION_KINDS; kind++)
        work.executed[kind] = executed * (double)mix[kind] / all;
    if (all <= 0)
        work.executed[GLOBAL_ACCESS] = executed * typical.access_share;
    return work;
}

static double unpredictable_bytes(const struct workload *work) {
    return work->executed[DATA_BOUND_GLOBAL] * inline_engine.global_bytes +
           work->executed[DATA_BOUND_SHARED] * inline_engine.shared_bytes +
           work->executed[CLAMPED_GLOBAL] * work->edge_share * inline_engine.edge_bytes;
}

static double inline_seconds(const struct profiled_kernel *kernel, const struct workload *work) {
    double cells =
        fmin(work->executed[GLOBAL_ACCESS], work->warps * (double)kernel->in_code[GLOBAL_ACCESS]);
    return inline_engine.launch_seconds + work->seconds * inline_engine.kernel_share +
           work->warps * inline_engine.warp_seconds + cells * inline_engine.cell_seconds +
           unpredictable_bytes(work) / inline_engine.bytes_per_second;
}

static double events_of(const struct workload *work) {
    return work->executed[GLOBAL_ACCESS] + work->executed[SHARED_ACCESS] +
           work->executed[MATRIX_PRODUCT] + work->executed[SYNCHRONIZATION];
}

static double binary_seconds(const struct workload *work) {
    double each = fmax(binary_engine.event_seconds, binary_engine.latency_seconds / work->warps);
    return binary_engine.launch_seconds + events_of(work) * each;
}

struct recording_cost cost_of_launch(const struct profiled_kernel *kernel,
                                     const struct shape *shape, bool may_rewrite) {
    struct workload work = workload_of(kernel, shape);
    bool is_inline = kernel->has_ptx && may_rewrite;
    double steady = (double)shape->steady_launches;
    double events = is_inline ? 0 : events_of(&work);
    double products = is_inline ? 0 : work.executed[MATRIX_PRODUCT];
    return (struct recording_cost){
        .kernel_seconds = work.seconds,
        .native_seconds =
            steady > 0 ? 1e-9 * (double)shape->steady_advance_ns / steady : work.seconds,
        .added_seconds = is_inline ? inline_seconds(kernel, &work) : binary_seconds(&work),
        .bytes = storage.launch_bytes + unpredictable_bytes(&work) +
                 events * binary_engine.event_bytes + products * binary_engine.product_bytes,
        .analysis_seconds = unpredictable_bytes(&work) * analysis.byte_seconds +
                            events * analysis.event_seconds + products * analysis.product_seconds,
    };
}

static void add_cost(struct recording_cost *sum, const struct recording_cost *cost, double times) {
    sum->kernel_seconds += times * cost->kernel_seconds;
    sum->native_seconds += times * cost->native_seconds;
    sum->added_seconds += times * cost->added_seconds;
    sum->bytes += times * cost->bytes;
    sum->analysis_seconds += times * cost->analysis_seconds;
}

struct recording_cost cost_of_kernel(const struct profiled_kernel *kernel, bool may_rewrite,
                                     double seconds_per_byte) {
    struct recording_cost sum = {0};
    FOR_EACH (shape, kernel->shapes) {
        struct recording_cost cost = cost_of_launch(kernel, shape, may_rewrite);
        add_cost(&sum, &cost, (double)shape->launches);
    }
    double sites = (double)kernel->in_code[GLOBAL_ACCESS] + (double)kernel->in_code[SHARED_ACCESS];
    sum.bytes += kernel->shapes.count ? storage.kernel_bytes + sites * storage.site_bytes : 0;
    sum.added_seconds += sum.bytes * seconds_per_byte;
    return sum;
}

static struct recording_cost cost_of_kernels(const struct profile *profile, bool may_rewrite,
                                             double seconds_per_byte) {
    struct recording_cost sum = {0};
    FOR_EACH (kernel, profile->kernels) {
        struct recording_cost cost = cost_of_kernel(kernel, may_rewrite, seconds_per_byte);
        add_cost(&sum, &cost, 1);
    }
    return sum;
}

double wait_per_byte(const struct profile *profile, bool may_rewrite) {
    struct recording_cost all = cost_of_kernels(profile, may_rewrite, 0);
    double overflow = all.bytes - storage.pool_bytes * fmax((double)profile->processes, 1);
    double wait = overflow / storage.bytes_per_second - all.native_seconds - all.added_seconds;
    return wait > 0 ? wait / all.bytes : 0;
}

struct recording_cost cost_of_run(const struct profile *profile, bool may_rewrite) {
    return cost_of_kernels(profile, may_rewrite, wait_per_byte(profile, may_rewrite));
}

double sustained_seconds(const struct recording_cost *cost) {
    return fmax(cost->added_seconds, cost->bytes / storage.bytes_per_second - cost->native_seconds);
}

double patching_seconds(const struct profile *profile, bool may_rewrite) {
    double seconds = 0;
    FOR_EACH (kernel, profile->kernels)
        if (kernel->shapes.count && !(kernel->has_ptx && may_rewrite))
            seconds += binary_engine.patch_seconds;
    return seconds;
}
