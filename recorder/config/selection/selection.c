#include "recorder/config/selection/selection.h"

#include "recorder/config/budget/budget.h"
#include "recorder/config/selection/filters.h"
#include "recorder/config/settings.h"
#include "support/map.h"
#include "support/message.h"
#include "support/symbols.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

/* One for each name, however many modules and contexts have the kernel. */
struct named_kernel {
    bool is_wanted;
    _Atomic uint64_t launches;
    char name[];
};

/* These three are constant after selection_start. */
static struct filters filters;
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

bool selection_start(void) {
    for (enum filter_kind kind = 0; kind < FILTER_KINDS; kind++) {
        const char *text = getenv(filter_options[kind].variable);
        if (text && !parse_filter(&filters, kind, text))
            return false;
    }
    if ((filters.needs_range && !load_ranges()) || !budget_start())
        return false;
    bool stops_when_full = getenv(MAX_SIZE_VARIABLE) && !getenv(KEEP_LAST_VARIABLE);
    chosen = (struct selection){
        .omits_launches = filters_omit_launches(&filters) || stops_when_full || budget_is_active(),
        .block_step = (uint32_t)filters.block_step,
        .only_space = filters.only_space,
    };
    return true;
}

const struct selection *selection(void) {
    return &chosen;
}

static bool has_name(const void *kernel, const void *name) {
    return strcmp(((const struct named_kernel *)kernel)->name, name) == 0;
}

/* Where memory runs out, the kernel is recorded. */
static struct named_kernel *add_kernel(uint64_t key, const char *name) {
    struct named_kernel *kernel = calloc(1, sizeof *kernel + strlen(name) + 1);
    if (!kernel)
        return NULL;
    memcpy(kernel->name, name, strlen(name) + 1);
    kernel->is_wanted = passes_patterns(&filters.included, &filters.excluded, name);
    if (map_try_put_item(&kernels, key, kernel))
        return kernel;
    free(kernel);
    return NULL;
}

struct named_kernel *find_named_kernel(const char *name) {
    if (!name ||
        (!filters.included.list.count && !filters.excluded.list.count && !filters.per_kernel))
        return NULL;
    pthread_mutex_lock(&kernels_lock);
    uint64_t key = map_key_for(&kernels, XXH3_64bits(name, strlen(name)), name, has_name);
    struct named_kernel *kernel = map_get_item(&kernels, key);
    kernel = kernel ? kernel : add_kernel(key, name);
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
    if ((filters.needs_profiler && !is_profiler_on) || (is_in_range && !is_in_range()))
        return RT_OMITTED_BY_RANGE;
    return is_counted_in(kernel) ? RT_RECORDED : RT_OMITTED_BY_COUNT;
}

enum rt_omission choose_launch(struct named_kernel *kernel, const char *name,
                               const uint64_t grid[3], const uint64_t block[3],
                               bool is_trace_full) {
    if (!chosen.omits_launches)
        return RT_RECORDED;
    if (is_trace_full)
        return RT_OMITTED_BY_SIZE;
    enum rt_omission omission = apply_filters(kernel);
    if (omission == RT_RECORDED)
        return budget_admits(name ? name : "", grid, block) ? RT_RECORDED : RT_OMITTED_BY_BUDGET;
    budget_count_omitted(name ? name : "", grid, block);
    return omission;
}

void profiler_switched(bool on) {
    is_profiler_on = on;
}
