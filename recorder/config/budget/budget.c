#include "recorder/config/budget/budget.h"

#include "recorder/config/budget/cost_model.h"
#include "recorder/config/budget/profile_file.h"
#include "recorder/config/budget/rate_limiter.h"
#include "recorder/config/settings.h"
#include "support/message.h"
#include "support/system.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* The launcher's half of the plan. */

#define LARGEST_BUDGET 1e12

struct profile_plan {
    struct profile profile;
    char *path;
    double budget;
};

/* Seconds, from the first launch to the last. */
struct forecast {
    double native, analysis, added_by_firsts, added_by_repeats;
    size_t shapes;
};

static struct forecast forecast_run(const struct profile *profile, bool may_rewrite) {
    struct recording_cost all = cost_of_run(profile, may_rewrite);
    struct forecast forecast = {all.native_seconds, all.analysis_seconds};
    FOR_EACH_VALUE (const struct profiled_kernel, kernel, profile->kernels) {
        FOR_EACH_VALUE (const struct shape, shape, kernel->shapes) {
            double firsts = fmin((double)shape->launches, fmax((double)profile->processes, 1));
            forecast.added_by_firsts +=
                firsts * cost_of_launch(kernel, shape, may_rewrite).added_seconds;
            forecast.shapes++;
        }
    }
    forecast.added_by_repeats = fmax(all.added_seconds - forecast.added_by_firsts, 0);
    return forecast;
}

static void tell_plan(const struct profile_plan *plan, const char *name, bool may_rewrite) {
    struct forecast run = forecast_run(&plan->profile, may_rewrite);
    if (run.native <= 0) {
        message("%s has no launches, so the plan records each kernel and launch shape once, and "
                "few repeats",
                name);
        return;
    }
    double least = 1 + run.added_by_firsts / run.native;
    double most = least + run.added_by_repeats / run.native;
    double aim = aim_of_budget(plan->budget);
    double wanted = fmax(run.added_by_repeats, run.analysis) / run.native;
    double share = least + wanted <= aim ? 1 : least < aim ? (aim - least) / wanted : 0;
    message(
        "plan for %gx: each kernel and launch shape once (%zu in the profile), and up to %.*f%% "
        "of the repeats; recording all would take about %.1fx",
        plan->budget, run.shapes, share > 0 && share < 0.1 ? 1 : 0, 100 * share, most);
    if (least > plan->budget)
        message("a run as short as the profiled one cannot meet the budget: the first launches "
                "alone take about %.1fx",
                least);
}

/* Each recorded process reads the profile for itself. */
static bool find_path(struct profile_plan *plan, const char *profile) {
    struct stat info;
    plan->path = realpath(profile, NULL);
    if (plan->path && stat(plan->path, &info) == 0 && S_ISREG(info.st_mode))
        return true;
    message("--budget needs the profile as a regular file, and %s is none", profile);
    return false;
}

struct profile_plan *plan_prepare(const char *profile, double budget, const char *engine) {
    struct profile_plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        message("cannot read the profile %s: %s", profile, strerror(errno));
    if (!plan || !profile_load(&plan->profile, profile) ||
        (budget > 0 && !find_path(plan, profile))) {
        plan_free(plan);
        return NULL;
    }
    plan->budget = fmin(budget, LARGEST_BUDGET);
    if (budget > 0)
        tell_plan(plan, profile, strcmp(engine, "binary") != 0);
    return plan;
}

static enum rt_status write_kernel_records(const struct profiled_kernel *kernel,
                                           struct rt_writer *writer) {
    struct shape all = all_shapes(kernel);
    struct rt_record record = {RT_RECORD_TIMING,
                               .timing = {kernel->name, all.launches, all.nanoseconds}};
    enum rt_status status = all.launches ? rt_write_record(writer, &record) : RT_OK;
    FOR_EACH_VALUE (const struct source_line, line, kernel->lines) {
        struct rt_samples samples = {kernel->name,    *line->file ? line->file : NULL,
                                     line->number,    line->samples,
                                     line->at_memory, line->at_barriers};
        status =
            rt_write_record(writer, &(struct rt_record){RT_RECORD_SAMPLES, .samples = samples});
    }
    return status;
}

static bool set_plan_variables(const struct profile_plan *plan) {
    char budget[32];
    snprintf(budget, sizeof budget, "%.0f", 1000 * plan->budget);
    if (plan->budget <= 0)
        return unsetenv(BUDGET_VARIABLE) == 0;
    if (setenv(PROFILE_VARIABLE, plan->path, 1) == 0 && setenv(BUDGET_VARIABLE, budget, 1) == 0)
        return true;
    message("cannot set " PROFILE_VARIABLE ": %s", strerror(errno));
    return false;
}

bool plan_hand_over(struct profile_plan *plan, const char *trace, struct rt_writer *run_part) {
    FOR_EACH_VALUE (const struct profiled_kernel, kernel, plan->profile.kernels) {
        enum rt_status status = write_kernel_records(kernel, run_part);
        if (status != RT_OK) {
            message("cannot write %s: %s", trace, rt_status_text(status));
            return false;
        }
    }
    return set_plan_variables(plan);
}

void plan_free(struct profile_plan *plan) {
    if (!plan)
        return;
    profile_release(&plan->profile);
    free(plan->path);
    free(plan);
}

/* The recorded process's half of the plan. */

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
