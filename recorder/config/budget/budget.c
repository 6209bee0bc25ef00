#include "recorder/config/budget/budget.h"

#include "recorder/config/budget/cost_model.h"
#include "recorder/config/budget/profile.h"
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

#define LARGEST_BUDGET 1e12

/* Seconds, from the first launch to the last. */
struct forecast {
    double native, analysis, added_by_firsts, added_by_repeats;
    size_t shapes;
};

static struct forecast forecast_run(const struct profile *profile, bool may_rewrite) {
    struct recording_cost all = cost_of_run(profile, may_rewrite);
    struct forecast forecast = {all.native_seconds, all.analysis_seconds};
    FOR_EACH (kernel, profile->kernels) {
        FOR_EACH (shape, kernel->shapes) {
            double firsts = fmin((double)shape->launches, fmax((double)profile->processes, 1));
            forecast.added_by_firsts +=
                firsts * cost_of_launch(kernel, shape, may_rewrite).added_seconds;
            forecast.shapes++;
        }
    }
    forecast.added_by_repeats = fmax(all.added_seconds - forecast.added_by_firsts, 0);
    return forecast;
}

static void print_plan(const struct budget_plan *plan, const char *name, bool may_rewrite) {
    struct forecast run = forecast_run(&plan->profile, may_rewrite);
    if (run.native <= 0) {
        message("%s has no launches, so the plan records each kernel and launch shape once, and "
                "few repeats",
                name);
        return;
    }
    double least = 1 + run.added_by_firsts / run.native;
    double most = least + run.added_by_repeats / run.native;
    double target = target_of_budget(plan->budget);
    double wanted = fmax(run.added_by_repeats, run.analysis) / run.native;
    double share = least + wanted <= target ? 1 : least < target ? (target - least) / wanted : 0;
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
static bool find_path(struct budget_plan *plan, const char *profile) {
    struct stat info;
    if (realpath(profile, plan->path) && stat(plan->path, &info) == 0 && S_ISREG(info.st_mode))
        return true;
    message("--budget needs the profile as a regular file, and %s is none", profile);
    return false;
}

bool budget_plan_make(struct budget_plan *plan, const char *profile, double budget,
                      const char *engine) {
    *plan = (struct budget_plan){.budget = fmin(budget, LARGEST_BUDGET)};
    if (!profile_load(&plan->profile, profile) || (budget > 0 && !find_path(plan, profile)))
        return false;
    if (budget > 0)
        print_plan(plan, profile, strcmp(engine, "binary") != 0);
    return true;
}

static enum rt_status write_kernel_records(const struct profiled_kernel *kernel,
                                           struct rt_writer *writer) {
    struct shape all = all_shapes(kernel);
    struct rt_record record = {RT_RECORD_TIMING,
                               .timing = {kernel->name, all.launches, all.nanoseconds}};
    enum rt_status status = all.launches ? rt_write_record(writer, &record) : RT_OK;
    FOR_EACH (line, kernel->lines) {
        struct rt_samples samples = {kernel->name,    *line->file ? line->file : NULL,
                                     line->number,    line->samples,
                                     line->at_memory, line->at_barriers};
        status =
            rt_write_record(writer, &(struct rt_record){RT_RECORD_SAMPLES, .samples = samples});
    }
    return status;
}

static bool set_plan_variables(const struct budget_plan *plan) {
    char budget[32];
    snprintf(budget, sizeof budget, "%.0f", 1000 * plan->budget);
    if (plan->budget <= 0)
        return unsetenv(BUDGET_VARIABLE) == 0;
    if (setenv(PROFILE_VARIABLE, plan->path, 1) == 0 && setenv(BUDGET_VARIABLE, budget, 1) == 0)
        return true;
    message("cannot set " PROFILE_VARIABLE ": %s", strerror(errno));
    return false;
}

bool budget_plan_export(struct budget_plan *plan, const char *trace, struct rt_writer *run_part) {
    FOR_EACH (kernel, plan->profile.kernels) {
        enum rt_status status = write_kernel_records(kernel, run_part);
        if (status != RT_OK) {
            message("cannot write %s: %s", trace, rt_status_text(status));
            return false;
        }
    }
    return set_plan_variables(plan);
}

/* For a kernel that the profile has not seen: as short as any, and costly to record. */
#define UNKNOWN_NATIVE_SECONDS 2e-6
#define UNKNOWN_ADDED_SECONDS 1e-3

static struct {
    pthread_mutex_t lock; /* Guards the next three. The rest is fixed at the start. */
    VECTOR(struct launch_estimate) estimates; /* For the next launch of each kernel and shape. */
    struct map numbers;                       /* From their keys to 1 + an index. */
    struct rate_limiter limiter;
    struct profile profile;
    bool is_active, may_rewrite;
} admission = {PTHREAD_MUTEX_INITIALIZER};

bool budget_start(void) {
    const char *path = getenv(PROFILE_VARIABLE);
    uint64_t permille = number_setting(BUDGET_VARIABLE);
    if (!path || !permille)
        return true;
    admission.is_active = profile_load(&admission.profile, path);
    admission.may_rewrite = getenv(PTXAS_VARIABLE) != NULL;
    rate_limiter_init(&admission.limiter, (double)permille / 1000,
                      patching_seconds(&admission.profile, admission.may_rewrite));
    return admission.is_active;
}

bool budget_is_active(void) {
    return admission.is_active;
}

static const struct shape *commonest_shape(const struct profiled_kernel *kernel) {
    const struct shape *commonest = NULL;
    FOR_EACH (shape, kernel->shapes)
        if (!commonest || shape->launches > commonest->launches)
            commonest = shape;
    return commonest;
}

/* For a shape that the profile lacks, this errs towards less native time and a higher cost. */
static struct launch_estimate estimate_launch(const char *name, const uint64_t sizes[SHAPE_SIZES]) {
    const struct profiled_kernel *kernel = find_profiled_kernel(&admission.profile, name);
    const struct shape *same = kernel ? find_shape(kernel, sizes) : NULL;
    const struct shape *shape = kernel && !same ? commonest_shape(kernel) : same;
    if (!shape)
        return (struct launch_estimate){UNKNOWN_NATIVE_SECONDS, UNKNOWN_ADDED_SECONDS, true};
    struct recording_cost cost = cost_of_launch(kernel, shape, admission.may_rewrite);
    double scale = warps_of(sizes) / warps_of(shape->sizes);
    double warm_up = 1e-9 * (double)shape->first_advance_ns - cost.native_seconds;
    return (struct launch_estimate){
        cost.native_seconds * fmin(scale, 1), sustained_seconds(&cost) * fmax(scale, 1), true,
        same ? fmax(warm_up, 0) : 0, cost.analysis_seconds * fmax(scale, 1)};
}

/* NULL if memory runs out. */
static struct launch_estimate *find_estimate(const char *name, const uint64_t grid[3],
                                             const uint64_t block[3]) {
    const uint64_t sizes[SHAPE_SIZES] = {grid[0], grid[1], grid[2], block[0], block[1], block[2]};
    uint64_t key = key_of_kernel(name) + key_of_shape(sizes);
    uint32_t number = map_get(&admission.numbers, key);
    if (!number && TRY_PUSH(admission.estimates, estimate_launch(name, sizes)) &&
        map_try_put(&admission.numbers, key, (uint32_t)admission.estimates.count))
        number = (uint32_t)admission.estimates.count;
    return number ? &admission.estimates.items[number - 1] : NULL;
}

bool budget_admits(const char *name, const uint64_t grid[3], const uint64_t block[3],
                   bool is_wanted) {
    if (!admission.is_active)
        return is_wanted;
    pthread_mutex_lock(&admission.lock);
    struct launch_estimate *estimate = find_estimate(name, grid, block);
    bool is_admitted = is_wanted;
    if (estimate) {
        is_admitted = rate_limiter_admits(&admission.limiter, estimate, is_wanted, seconds_now());
        estimate->is_first &= !is_wanted;
        estimate->warm_up = 0;
    }
    pthread_mutex_unlock(&admission.lock);
    return is_admitted;
}
