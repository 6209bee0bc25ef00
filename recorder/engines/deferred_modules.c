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

/* No ptxas outlives the wait, since the program would take it for a child of its own. So a batch
 * has no kernel that takes much longer than the wanted one, and the first batch is small. */
enum {
    FIRST_BATCH = 4,
    LARGEST_BATCH = 32,
    RUNTIME_COST_BYTES = 16 << 10, /* A kernel of this length takes as long as the runtime does. */
    SILENT_WAIT_US = 1000000,
};

struct deferred_module {
    struct deferred_module *next;
    XXH128_hash_t key;
    struct module_source source;
    pthread_mutex_t lock; /* Guards the rest. */
    struct ptx_unit *units;
    struct map kernels; /* By name. */
    unsigned batches;
};

struct deferred_kernel {
    bool is_extracted, is_compiled;
    struct ptx_source source; /* It borrows the module's cubin, and has no text after a refusal. */
    size_t code_bytes;
    struct compiled_kernel compiled;
    char name[];
};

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
    *module = (struct deferred_module){NULL, XXH3_128bits(source->cubin, source->cubin_size),
                                       *source, PTHREAD_MUTEX_INITIALIZER, units};
    while (!atomic_compare_exchange_weak(&modules, &module->next, module))
        continue;
}

/* NULL if memory runs out. */
static struct deferred_kernel *extracted_kernel(struct deferred_module *module, const char *name) {
    struct deferred_kernel *kernel =
        name ? map_intern(&module->kernels, name, offsetof(struct deferred_kernel, name)) : NULL;
    if (!kernel || kernel->is_extracted)
        return kernel;
    struct extraction extraction = {module->units, module->source.units.count, name};
    kernel->is_extracted = true;
    kernel->is_compiled = !extract_kernel(&extraction);
    kernel->compiled.refusal = kernel->is_compiled ? strdup(extraction.escape.reason) : NULL;
    kernel->code_bytes = extraction.code_bytes;
    kernel->source = module->source.units.items[extraction.unit];
    kernel->source.text = extraction.text;
    kernel->source.cubin = module->source.cubin;
    kernel->source.cubin_size = module->source.cubin_size;
    return kernel;
}

struct batch {
    struct deferred_kernel *kernels[LARGEST_BATCH];
    size_t count;
};

/* Programs tend to launch a template's instances in the order in which the compiler emits them. */
static void add_following(struct deferred_module *module, struct batch *batch, size_t most) {
    const struct deferred_kernel *wanted = batch->kernels[0];
    size_t tries = 2 * most;
    bool is_behind = false;
    FOR_EACH (unit, module->source.units) {
        size_t length = 0;
        for (const char *at = unit->text;
             batch->count < most && tries && (at = next_kernel(at, &length));) {
            char *name = strndup(at, length);
            struct deferred_kernel *kernel =
                is_behind && name && is_kernel_wanted(name) ? extracted_kernel(module, name) : NULL;
            is_behind |= name && strcmp(name, wanted->name) == 0;
            free(name);
            if (!kernel || kernel->is_compiled)
                continue;
            tries--;
            kernel->is_compiled =
                kernel->code_bytes <= wanted->code_bytes * 3 / 2 + RUNTIME_COST_BYTES;
            if (kernel->is_compiled)
                batch->kernels[batch->count++] = kernel;
        }
    }
}

static void *compile(void *argument) {
    struct deferred_kernel *kernel = argument;
    kernel->compiled.refusal =
        replace_kernel(&kernel->source, &kernel->compiled.cubin, &kernel->compiled.cubin_size);
    return NULL;
}

static void count_wait(double seconds) {
    static atomic_uint_fast64_t waited_us;
    uint64_t before = atomic_fetch_add(&waited_us, (uint64_t)(1e6 * seconds));
    if (before < SILENT_WAIT_US && before + (uint64_t)(1e6 * seconds) >= SILENT_WAIT_US &&
        isatty(STDERR_FILENO))
        message("compiling kernels as they are first launched; later runs find them in the cache");
}

static void compile_batch(struct deferred_module *module, struct deferred_kernel *wanted) {
    struct batch batch = {{wanted}, 1};
    size_t most = module->batches++ ? LARGEST_BATCH : FIRST_BATCH;
    double start = seconds_now();
    wanted->is_compiled = true;
    add_following(module, &batch, most < usable_processors() ? most : usable_processors());
    pthread_t threads[LARGEST_BATCH];
    size_t started = 1;
    while (started < batch.count &&
           start_thread_without_signals(&threads[started], compile, batch.kernels[started]) == 0)
        started++;
    compile(wanted);
    for (size_t i = 1; i < batch.count; i++) {
        batch.kernels[i]->is_compiled = i < started;
        if (i < started)
            pthread_join(threads[i], NULL);
    }
    count_wait(seconds_now() - start);
}

struct compiled_kernel compile_kernel(struct deferred_module *module, const char *name) {
    pthread_mutex_lock(&module->lock);
    struct deferred_kernel *kernel = extracted_kernel(module, name);
    if (kernel && !kernel->is_compiled)
        compile_batch(module, kernel);
    struct compiled_kernel compiled = kernel ? kernel->compiled : (struct compiled_kernel){0};
    pthread_mutex_unlock(&module->lock);
    compiled.refusal = compiled.cubin || compiled.refusal ? compiled.refusal : "memory ran out";
    return compiled;
}
