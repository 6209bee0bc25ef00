/* Estimates what recording would cost, in time and bytes, from a profile's counts. The budget and
 * the tables of racetape profile use it. */
#ifndef RACETAPE_BUDGET_COST_MODEL_H
#define RACETAPE_BUDGET_COST_MODEL_H

#include "recorder/config/budget/profile.h"

struct recording_cost {
    double kernel_seconds; /* Native, on the GPU. */
    double native_seconds; /* By which the program advances, with the host's share. */
    double added_seconds;  /* While the pool has room. */
    double bytes;
    double analysis_seconds; /* On 16 cores. */
};

double warps_of(const uint64_t sizes[SHAPE_SIZES]);

/* Of one launch. Without `may_rewrite`, the binary engine records all. */
struct recording_cost cost_of_launch(const struct profiled_kernel *kernel,
                                     const struct shape *shape, bool may_rewrite);

/* Of all their launches, with the waits for a pool of the default size. */
struct recording_cost cost_of_run(const struct profile *profile, bool may_rewrite);
struct recording_cost cost_of_kernel(const struct profiled_kernel *kernel, bool may_rewrite,
                                     double seconds_per_byte);

/* What each byte of the run adds, once the pool is full. */
double wait_per_byte(const struct profile *profile, bool may_rewrite);

/* What a launch adds when the pool is full all along. */
double sustained_seconds(const struct recording_cost *cost);

/* For the binary engine to patch the profile's kernels again. */
double patching_seconds(const struct profile *profile, bool may_rewrite);

#endif
