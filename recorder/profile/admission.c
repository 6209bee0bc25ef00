/* The recorded process's half of the plan. */
#include "recorder/profile/plan.h"

#include "recorder/profile/file.h"
#include "recorder/profile/model.h"
#include "recorder/profile/pacer.h"
#include "recorder/settings.h"
#include "support/system.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* For a kernel that the profile has not seen: as short as any, and dear to record. */
#define UNKNOWN_NATIVE_SECONDS 2e-6
#define UNKNOWN_ADDED_SECONDS 1e-3

struct seen_shape {
    struct table_link link;
    struct paced_launch next;
};

static struct {
    pthread_mutex_t lock; /* Guards the shapes and the pacer. The rest is fixed at the start. */
    struct table shapes;
    struct pacer pacer;
    struct profile profile;
    bool is_active, may_rewrite;
} admission = {PTHREAD_MUTEX_INITIALIZER};

bool plan_start(void) {
    const char *path = getenv(PROFILE_VARIABLE);
    const char *budget = getenv(BUDGET_VARIABLE);
    if (!path || !budget)
        return true;
    admission.is_active = profile_load(&admission.profile, path);
    admission.may_rewrite = getenv(PTXAS_VARIABLE) != NULL;
    pacer_init(&admission.pacer, (double)strtoull(budget, NULL, 10) / 1000,
               patching_seconds(&admission.profile, admission.may_rewrite));
    return admission.is_active;
}

bool plan_is_active(void) {
    return admission.is_active;
}

/* The shape itself, or else the one with the most launches. */
static const struct shape *nearest_shape(const struct profiled_kernel *kernel, uint64_t key) {
    const struct shape *nearest = table_find(&kernel->shapes, key);
    if (nearest)
        return nearest;
    FOR_EACH_VALUE (const struct shape, shape, kernel->shapes)
        if (!nearest || shape->launches > nearest->launches)
            nearest = shape;
    return nearest;
}

/* Another size earns no more than the profiled one, and is charged no less. */
static struct paced_launch estimate_launch(const char *name, const uint64_t sizes[SHAPE_SIZES]) {
    const struct profiled_kernel *kernel =
        table_find(&admission.profile.kernels, key_of_kernel(name));
    const struct shape *shape = kernel ? nearest_shape(kernel, key_of_shape(sizes)) : NULL;
    if (!shape)
        return (struct paced_launch){UNKNOWN_NATIVE_SECONDS, UNKNOWN_ADDED_SECONDS, true};
    struct recording_cost cost = cost_of_launch(kernel, shape, admission.may_rewrite);
    double scale = warps_of(sizes) / warps_of(shape->sizes);
    double warm_up = 1e-9 * (double)shape->first_advance_ns - cost.native_seconds;
    return (struct paced_launch){cost.native_seconds * fmin(scale, 1),
                                 sustained_seconds(&cost) * fmax(scale, 1), true,
                                 shape->link.key == key_of_shape(sizes) ? fmax(warm_up, 0) : 0,
                                 cost.analysis_seconds * fmax(scale, 1)};
}

/* NULL if memory runs out. */
static struct seen_shape *see_launch(const char *name, const uint64_t grid[3],
                                     const uint64_t block[3]) {
    const uint64_t sizes[SHAPE_SIZES] = {grid[0], grid[1], grid[2], block[0], block[1], block[2]};
    size_t known = admission.shapes.count;
    struct seen_shape *seen =
        table_at(&admission.shapes, key_of_kernel(name) + key_of_shape(sizes), sizeof *seen);
    if (admission.shapes.count > known)
        seen->next = estimate_launch(name, sizes);
    return seen;
}

bool plan_admits(const char *name, const uint64_t grid[3], const uint64_t block[3]) {
    if (!admission.is_active)
        return true;
    pthread_mutex_lock(&admission.lock);
    struct seen_shape *seen = see_launch(name, grid, block);
    bool is_admitted = !seen || pacer_admits(&admission.pacer, &seen->next, seconds_now());
    if (seen) {
        seen->next.is_first = false;
        seen->next.warm_up = 0;
    }
    pthread_mutex_unlock(&admission.lock);
    return is_admitted;
}

void plan_passes_over(const char *name, const uint64_t grid[3], const uint64_t block[3]) {
    if (!admission.is_active)
        return;
    pthread_mutex_lock(&admission.lock);
    struct seen_shape *seen = see_launch(name, grid, block);
    if (seen) {
        pacer_passes_over(&admission.pacer, &seen->next, seconds_now());
        seen->next.warm_up = 0;
    }
    pthread_mutex_unlock(&admission.lock);
}
