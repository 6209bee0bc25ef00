#include "recorder/config/budget/budget.h"

#include "recorder/config/settings.h"
#include "support/message.h"
#include "support/system.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

/* The first launch may wait for the present one. So a wait is given up, and the next ones sooner.
 */
#define FIRST_WAIT_SECONDS 1.0

enum {
    POLL_MICROSECONDS = 20,
};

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

bool write_profile_records(const struct profile *profile, const char *trace,
                           struct rt_writer *run_part) {
    FOR_EACH (kernel, profile->kernels) {
        enum rt_status status = write_kernel_records(kernel, run_part);
        if (status != RT_OK) {
            message("cannot write %s: %s", trace, rt_status_text(status));
            return false;
        }
    }
    return true;
}

static struct {
    pthread_mutex_t lock; /* Guards the next three. The rest is fixed at the start. */
    double wait_seconds;
    struct map costs; /* By kernel and shape. */
    struct rate_limiter limiter;
    struct profile profile;
    bool is_active;
} budget = {PTHREAD_MUTEX_INITIALIZER, FIRST_WAIT_SECONDS};

bool budget_start(void) {
    const char *path = getenv(PROFILE_VARIABLE);
    uint64_t permille = number_setting(BUDGET_VARIABLE);
    budget.limiter = rate_limiter_for((double)permille / 1000);
    budget.is_active = permille && (!path || profile_load(&budget.profile, path));
    return budget.is_active || !permille;
}

bool budget_is_active(void) {
    return budget.is_active;
}

/* NULL if memory runs out. */
static struct launch_cost *find_cost(const char *name, const uint64_t sizes[SHAPE_SIZES]) {
    uint64_t key = key_of_kernel(name) + key_of_shape(sizes);
    struct launch_cost *cost = map_get_item(&budget.costs, key);
    if (cost || !(cost = calloc(1, sizeof *cost)))
        return cost;
    const struct profiled_kernel *kernel = find_profiled_kernel(&budget.profile, name);
    const struct shape *shape = kernel ? find_shape(kernel, sizes) : NULL;
    /* The host's time before a launch is seen to be native anyway. */
    cost->native = shape ? fmin(advance_of_launch(shape), duration_of_launch(shape)) : 0;
    if (map_try_put_item(&budget.costs, key, cost))
        return cost;
    free(cost);
    return NULL;
}

/* With the lock, which it gives up while it waits. */
static void await_first(const struct launch_cost *cost) {
    double end = seconds_now() + budget.wait_seconds;
    while (is_first_pending(cost) && seconds_now() < end) {
        pthread_mutex_unlock(&budget.lock);
        sleep_microseconds(POLL_MICROSECONDS);
        pthread_mutex_lock(&budget.lock);
    }
    budget.wait_seconds = is_first_pending(cost) ? budget.wait_seconds / 2 : FIRST_WAIT_SECONDS;
}

bool budget_admits(const char *name, const uint64_t grid[3], const uint64_t block[3], bool may_wait,
                   struct admission *admission) {
    if (!budget.is_active)
        return true;
    pthread_mutex_lock(&budget.lock);
    struct launch_cost *cost = find_cost(
        name, (const uint64_t[]){grid[0], grid[1], grid[2], block[0], block[1], block[2]});
    if (cost && may_wait && is_first_pending(cost))
        await_first(cost);
    if (cost)
        *admission = rate_limiter_admit(&budget.limiter, cost, seconds_now());
    pthread_mutex_unlock(&budget.lock);
    return !cost || admission->cost;
}

void budget_withdraw(struct admission *admission) {
    if (!admission->cost)
        return;
    pthread_mutex_lock(&budget.lock);
    rate_limiter_withdraw(&budget.limiter, admission);
    pthread_mutex_unlock(&budget.lock);
    admission->cost = NULL;
}

void budget_begin(struct admission *admission) {
    if (!admission->cost)
        return;
    pthread_mutex_lock(&budget.lock);
    rate_limiter_begin(&budget.limiter, admission, seconds_now());
    pthread_mutex_unlock(&budget.lock);
}

void budget_end(const struct admission *admission) {
    if (!admission->cost)
        return;
    pthread_mutex_lock(&budget.lock);
    rate_limiter_end(&budget.limiter, admission, seconds_now());
    pthread_mutex_unlock(&budget.lock);
}

void budget_count_work(int change) {
    if (!budget.is_active)
        return;
    pthread_mutex_lock(&budget.lock);
    rate_limiter_count_work(&budget.limiter, change, seconds_now());
    pthread_mutex_unlock(&budget.lock);
}
