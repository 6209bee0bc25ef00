#include "recorder/config/selection/selection.h"

#include "recorder/config/budget/budget.h"
#include "recorder/config/selection/patterns.h"
#include "recorder/config/settings.h"
#include "support/map.h"
#include "support/message.h"
#include "support/system.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* One for each name, however many modules and contexts have the kernel. */
struct named_kernel {
    bool is_wanted;
    _Atomic uint64_t launches;
    char name[];
};

/* These three are constant after selection_start. */
static struct {
    struct kernel_patterns included, excluded;
    bool awaits_profiler;
    uint64_t skip, count, per_kernel;
} filters;
static struct selection chosen;
static bool (*is_in_range)(void);

static pthread_mutex_t kernels_lock = PTHREAD_MUTEX_INITIALIZER;
static struct map kernels; /* Guarded by kernels_lock. */
static _Atomic uint64_t matching_launches;
static atomic_bool is_profiler_on;

/* NVTX loads the same library, before or after us. */
static bool load_ranges(void) {
    const char *path = getenv(NVTX_VARIABLE);
    void *library = path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    bool is_found = find_function(library, "racetape_is_in_range", (void *)&is_in_range);
    if (!is_found)
        message("cannot follow NVTX ranges: %s", path ? dlerror() : NVTX_VARIABLE " was unset");
    return is_found;
}

static bool read_patterns(struct kernel_patterns *patterns, const char *option,
                          const char *variable) {
    return !getenv(variable) || add_kernel_patterns(patterns, option, getenv(variable));
}

bool selection_start(void) {
    if (!read_patterns(&filters.included, "kernel-name", KERNELS_VARIABLE) ||
        !read_patterns(&filters.excluded, "kernel-name-exclude", EXCLUDED_KERNELS_VARIABLE) ||
        (getenv(RANGES_VARIABLE) && !load_ranges()) || !budget_start())
        return false;
    filters.awaits_profiler = getenv(AWAITS_PROFILER_VARIABLE);
    filters.skip = number_setting(SKIP_VARIABLE);
    filters.count = number_setting(COUNT_VARIABLE);
    filters.per_kernel = number_setting(PER_KERNEL_VARIABLE);
    bool has_filters = filters.included.list.count || filters.excluded.list.count || is_in_range ||
                       filters.awaits_profiler || filters.skip || filters.count ||
                       filters.per_kernel;
    bool stops_when_full = getenv(MAX_SIZE_VARIABLE) && !getenv(KEEP_LAST_VARIABLE);
    chosen = (struct selection){
        .omits_launches = has_filters || stops_when_full || budget_is_active(),
        .has_repeats = number_setting(REPEATS_VARIABLE),
        .block_step = (uint32_t)number_setting(BLOCK_STEP_VARIABLE),
        .only_space = (enum rt_space)number_setting(SPACE_VARIABLE),
    };
    return true;
}

const struct selection *selection(void) {
    return &chosen;
}

/* Where memory runs out, the kernel is recorded. */
struct named_kernel *find_named_kernel(const char *name) {
    if (!name ||
        (!filters.included.list.count && !filters.excluded.list.count && !filters.per_kernel))
        return NULL;
    pthread_mutex_lock(&kernels_lock);
    size_t known = kernels.count;
    struct named_kernel *kernel = map_intern(&kernels, name, offsetof(struct named_kernel, name));
    if (kernels.count > known)
        kernel->is_wanted = passes_patterns(&filters.included, &filters.excluded, name);
    pthread_mutex_unlock(&kernels_lock);
    return kernel;
}

bool is_named_kernel_wanted(const struct named_kernel *kernel) {
    return !kernel || kernel->is_wanted;
}

bool is_kernel_wanted(const char *name) {
    return is_named_kernel_wanted(find_named_kernel(name));
}

static bool is_counted_in(struct named_kernel *kernel) {
    uint64_t earlier = matching_launches++;
    if (earlier < filters.skip || (filters.count && earlier - filters.skip >= filters.count))
        return false;
    return !kernel || !filters.per_kernel || kernel->launches++ < filters.per_kernel;
}

static enum rt_omission apply_filters(struct named_kernel *kernel) {
    if (!is_named_kernel_wanted(kernel))
        return RT_OMITTED_BY_NAME;
    if ((filters.awaits_profiler && !is_profiler_on) || (is_in_range && !is_in_range()))
        return RT_OMITTED_BY_RANGE;
    return is_counted_in(kernel) ? RT_RECORDED : RT_OMITTED_BY_COUNT;
}

enum rt_omission choose_launch(struct named_kernel *kernel, bool is_trace_full) {
    if (!chosen.omits_launches)
        return RT_RECORDED;
    return is_trace_full ? RT_OMITTED_BY_SIZE : apply_filters(kernel);
}

void profiler_switched(bool on) {
    is_profiler_on = on;
}
