/* The cost model against recordings of tests/bench/workloads.cu on an H100. The counts are not
 * sampled: they follow from the kernels' code and shapes. */
#include "recorder/config/budget/cost_model.h"
#include "support/message.h"
#include "tests/support/unit.h"

static const struct measured {
    const char *name;
    uint64_t blocks, threads, native_us, global_sites;
    uint64_t per_warp[INSTRUCTION_KINDS];
    double once_ms, hundred_ms, binary_ms; /* Recorded at scale 1 and 100, and when patched. */
    double megabytes;                      /* At scale 1; 0 if it is too little to tell. */
} workloads[] = {
    {"slab", 10, 1024, 893, 161, {50000, 20000, 10000, 0, 2}, 1.08, 103.8, 186.8},
    {"matmul", 4096, 256, 275, 15, {3600, 129, 1408, 0, 128}, 0.42, 40.3, 192.9},
    {"reduce", 65536, 256, 119, 2, {60, 1, 25, 0, 9}, 0.35, 31.6, 31.2},
    {"transpose", 16384, 256, 50, 58, {100, 8, 8, 0, 1}, 0.41, 36.9, 9.3},
    {"stencil", 65536, 256, 88, 6, {80, 2, 6, 0, 1}, 0.59, 47.9, 18.1},
    {"triad", 65536, 256, 75, 3, {22, 3}, 0.32, 29.8, 9.1},
    {"histogram", 1056, 256, 39, 2, {800, 63, 64, 0, 2, 0, 62}, 1.07, 1525.3, 5.1, 26.99},
    {"spmv", 4096, 256, 142, 49, {126, 49, 0, 0, 0, 16}, 1.73, 2553.0, 5.4, 51.84},
};

static struct recording_cost estimate(const struct measured *measured, uint64_t launches,
                                      bool may_rewrite) {
    struct profile profile = {.processes = 1};
    struct profiled_kernel *kernel = kernel_named(&profile, "kernel");
    struct shape *shape =
        shape_of(kernel, (uint64_t[]){measured->blocks, 1, 1, measured->threads, 1, 1});
    shape->launches = launches;
    kernel->sampled_ns = shape->nanoseconds = launches * measured->native_us * 1000;
    kernel->has_ptx = 1;
    kernel->busy = 1000;
    kernel->in_code[GLOBAL_ACCESS] = measured->global_sites;
    for (size_t kind = 0; kind < INSTRUCTION_KINDS; kind++)
        kernel->executed[kind] =
            launches * measured->blocks * measured->threads / 32 * measured->per_warp[kind];
    struct recording_cost cost = cost_of_run(&profile, may_rewrite);
    profile_release(&profile);
    return cost;
}

static void expect_within_two(const char *name, double estimated, double measured) {
    if (estimated < measured / 2 || estimated > measured * 2)
        fail_msg("%s is estimated at %g, and was measured at %g", name, estimated, measured);
}

static double milliseconds(struct recording_cost cost) {
    return 1e3 * (cost.native_seconds + cost.added_seconds);
}

static void times_are_within_a_factor_of_two(void **state) {
    (void)state;
    for (const struct measured *at = workloads; at < workloads + COUNT_OF(workloads); at++) {
        expect_within_two(at->name, milliseconds(estimate(at, 1, true)), at->once_ms);
        expect_within_two(at->name, milliseconds(estimate(at, 100, true)), at->hundred_ms);
        expect_within_two(at->name, milliseconds(estimate(at, 1, false)), at->binary_ms);
    }
}

static void only_data_bound_addresses_make_a_large_trace(void **state) {
    (void)state;
    for (const struct measured *at = workloads; at < workloads + COUNT_OF(workloads); at++)
        if (at->megabytes > 0)
            expect_within_two(at->name, estimate(at, 1, true).bytes / 1e6, at->megabytes);
        else
            assert_true(estimate(at, 100, true).bytes < 2e6);
}

static void clamped_addresses_cost_at_the_edges_of_the_grid(void **state) {
    (void)state;
    struct profiled_kernel kernel = {.has_ptx = 1, .sampled_ns = 88000, .busy = 1000};
    struct shape shape = {.sizes = {128, 512, 1, 32, 8, 1}, 1, 88000};
    kernel.executed[ANY_INSTRUCTION] = 44000000;
    kernel.executed[CLAMPED_GLOBAL] = UINT64_C(11) * 128 * 512;
    expect_within_two("stencil", cost_of_launch(&kernel, &shape, true).bytes, 139000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_are_within_a_factor_of_two),
        cmocka_unit_test(only_data_bound_addresses_make_a_large_trace),
        cmocka_unit_test(clamped_addresses_cost_at_the_edges_of_the_grid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
