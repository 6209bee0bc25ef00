#include "recorder/engines/deferred_modules.h"

#include "recorder/code/images/forms.h"
#include "recorder/code/ptx/extraction.h"
#include "recorder/config/selection/selection.h"
#include "recorder/engines/replacements.h"
#include "recorder/output/output.h"
#include "support/map.h"
#include "support/system.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>
#include <xxhash.h>

#define SECONDS_PER_KERNEL 0.1 /* To run ptxas and nvlink, and to load the result. */
#define SECONDS_PER_BYTE 1.6e-5

enum {
    FIRST_LOOK_AHEAD = 3, /* A program may well launch only one of its many kernels. */
    SILENT_WAIT_US = 1000000,
};

struct deferred_module {
    struct deferred_module *next;
    XXH128_hash_t key;
    struct module_source source;
    pthread_mutex_t lock; /* Guards the rest. */
    pthread_cond_t has_compiled;
    struct ptx_unit *units;
    struct map kernels;   /* By name. */
    VECTOR(char *) names; /* Of its kernels, in the order of the PTX. */
    bool was_awaited;     /* Only then does it have those. */
};

static atomic_uint compilers; /* That are running. */
static _Atomic(struct deferred_module *) modules;

struct deferred_module *find_deferred_module(const void *cubin, size_t size) {
    struct deferred_module *module = cubin ? modules : NULL;
    XXH128_hash_t key = XXH3_128bits(cubin, module ? elf_image_size(cubin, size) : 0);
    while (module && !XXH128_isEqual(module->key, key))
        module = module->next;
    return module;
}

void defer_module(struct module_source *source) {
    bool is_new = !find_deferred_module(source->cubin, source->cubin_size);
    struct ptx_unit *units = is_new ? allocate_or_fail(source->units.count, sizeof *units) : NULL;
    struct deferred_module *module = units ? allocate_or_fail(1, sizeof *module) : NULL;
    if (!module) {
        free(units);
        module_source_release(source);
        return;
    }
    for (size_t i = 0; i < source->units.count; i++)
        units[i].text = source->units.items[i].text;
    *module = (struct deferred_module){NULL,
                                       XXH3_128bits(source->cubin, source->cubin_size),
                                       *source,
                                       PTHREAD_MUTEX_INITIALIZER,
                                       PTHREAD_COND_INITIALIZER,
                                       units};
    while (!atomic_compare_exchange_weak(&modules, &module->next, module))
        continue;
}

/* With the lock, as are the next two. NULL if memory runs out. */
static struct deferred_kernel *extracted_kernel(struct deferred_module *module, const char *name) {
    struct deferred_kernel *kernel =
        map_intern(&module->kernels, name, offsetof(struct deferred_kernel, name));
    if (!kernel || kernel->state != NOT_EXTRACTED)
        return kernel;
    struct extraction extraction = {module->units, module->source.units.count, name};
    kernel->module = module;
    if (!extract_kernel(&extraction)) {
        kernel->refusal = strdup(extraction.escape.reason);
        kernel->state = COMPILED;
        return kernel;
    }
    if (may_spare_plain_kernels())
        kernel->ptx = judge_kernel(extraction.text);
    kernel->code_bytes = extraction.code_bytes;
    kernel->source = module->source.units.items[extraction.unit];
    kernel->source.text = extraction.text;
    kernel->source.cubin = module->source.cubin;
    kernel->source.cubin_size = module->source.cubin_size;
    kernel->state = EXTRACTED;
    return kernel;
}

static void *compile(void *argument) {
    struct deferred_kernel *kernel = argument;
    kernel->refusal = replace_kernel(&kernel->source, &kernel->cubin, &kernel->cubin_size);
    compilers--;
    pthread_mutex_lock(&kernel->module->lock);
    kernel->state = COMPILED;
    pthread_cond_broadcast(&kernel->module->has_compiled);
    pthread_mutex_unlock(&kernel->module->lock);
    return NULL;
}

static void start(struct deferred_kernel *kernel) {
    pthread_t thread;
    if (kernel->state != EXTRACTED)
        return;
    compilers++;
    if (start_thread_without_signals(&thread, compile, kernel) != 0) {
        compilers--;
        kernel->refusal = "no thread could be started to compile it";
        kernel->state = COMPILED;
        return;
    }
    pthread_detach(thread);
    kernel->state = COMPILING;
}

/* One for which memory runs out is only not compiled ahead. */
static void list_names(struct deferred_module *module) {
    FOR_EACH (unit, module->source.units) {
        size_t length = 0;
        for (const char *at = unit->text; (at = next_kernel(at, &length));) {
            char *name = strndup(at, length);
            if (!name || !TRY_PUSH(module->names, name))
                free(name);
        }
    }
}

/* Programs tend to launch all kernels of a small module, and a template's instances in the order in
 * which the compiler emits them. */
static void start_following(const struct deferred_kernel *wanted, size_t most) {
    unsigned processors = usable_processors();
    bool is_small = wanted->module->names.count <= processors;
    bool is_behind = is_small;
    FOR_EACH (name, wanted->module->names) {
        if (!most || compilers >= processors)
            return;
        struct deferred_kernel *kernel =
            is_behind && is_kernel_wanted(*name) ? extracted_kernel(wanted->module, *name) : NULL;
        is_behind |= strcmp(*name, wanted->name) == 0;
        if (!kernel || (kernel->ptx.is_plain && !wanted->ptx.is_plain))
            continue;
        most -= !is_small;
        if (is_small || seconds_to_compile(kernel) <= 2 * seconds_to_compile(wanted))
            start(kernel);
    }
}

struct deferred_kernel *find_deferred_kernel(struct deferred_module *module, const char *name) {
    pthread_mutex_lock(&module->lock);
    struct deferred_kernel *kernel = extracted_kernel(module, name);
    pthread_mutex_unlock(&module->lock);
    return kernel;
}

double seconds_to_compile(const struct deferred_kernel *kernel) {
    return SECONDS_PER_KERNEL + SECONDS_PER_BYTE * (double)kernel->code_bytes;
}

void start_compiling(struct deferred_kernel *kernel) {
    pthread_mutex_lock(&kernel->module->lock);
    start(kernel);
    pthread_mutex_unlock(&kernel->module->lock);
}

static void count_wait(double seconds) {
    static atomic_uint_fast64_t waited_us;
    uint64_t before = atomic_fetch_add(&waited_us, (uint64_t)(1e6 * seconds));
    if (before < SILENT_WAIT_US && before + (uint64_t)(1e6 * seconds) >= SILENT_WAIT_US &&
        isatty(STDERR_FILENO))
        message("compiling kernels as they are needed; later runs find them in the cache");
}

void await_compiled(struct deferred_kernel *kernel) {
    struct deferred_module *module = kernel->module;
    double started_at = seconds_now();
    pthread_mutex_lock(&module->lock);
    start(kernel);
    if (!module->was_awaited)
        list_names(module);
    start_following(kernel, module->was_awaited ? 2 * usable_processors() : FIRST_LOOK_AHEAD);
    module->was_awaited = true;
    while (kernel->state != COMPILED)
        pthread_cond_wait(&module->has_compiled, &module->lock);
    pthread_mutex_unlock(&module->lock);
    count_wait(seconds_now() - started_at);
}
