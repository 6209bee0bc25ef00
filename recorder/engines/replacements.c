#include "recorder/engines/replacements.h"

#include "recorder/code/images/assembler.h"
#include "recorder/code/images/ptx_source.h"
#include "recorder/code/images/whole_files.h"
#include "recorder/code/rewrite/probe_tasks.h"
#include "recorder/config/selection/selection.h"
#include "recorder/config/settings.h"
#include "recorder/engines/engine.h"
#include "recorder/output/output.h"
#include "support/text.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

#define MARKER_PREFIX "racetape_module_"

enum {
    FEWEST_ANNOUNCED_KERNELS = 4, /* They take about a second. */
};

/* One for each PTX text. It does not change once it is listed. */
struct replacement {
    struct replacement *next;
    char marker[sizeof MARKER_PREFIX + 32];
    char *source; /* NULL for an extracted kernel. */
    void *cubin;  /* NULL after a failure, whose reason is in `rewriting`. */
    size_t cubin_size;
    struct rewriting rewriting;
};

static _Atomic(struct replacement *) replacements;

static bool engine_is(const char *name) {
    const char *engine = getenv(ENGINE_VARIABLE);
    return engine && strcmp(engine, name) == 0;
}

bool is_inline_engine_demanded(void) {
    return engine_is("inline");
}

/* Without repeats, a kernel that is launched often would soon be compiled anyway. And probes are
 * compared between runs, so timing must not choose their engine. */
bool may_spare_plain_kernels(void) {
    return selection()->has_repeats && !is_inline_engine_demanded();
}

/* A library is loaded for all GPUs at once. 0 if they differ. */
static unsigned common_architecture(void) {
    int count = 0;
    unsigned common = 0;
    nvidia.cuDeviceGetCount(&count);
    for (CUdevice device = 0; device < count; device++) {
        if (device && architecture_of(device) != common)
            return 0;
        common = architecture_of(device);
    }
    return common;
}

static const char *reason_for_all_modules(void) {
    if (engine_is("binary"))
        return "--engine binary was given";
    if (!getenv(PTXAS_VARIABLE))
        return "ptxas was not found";
    return common_architecture() ? NULL : "the GPUs are of different architectures";
}

/* Most programs need it soon, and it takes about as long as the driver does for a context. */
void engines_context_starting(void) {
    if (reason_for_all_modules() || probe_tasks() || !has_linker(getenv(PTXAS_VARIABLE)))
        return;
    char target[16];
    snprintf(target, sizeof target, "sm_%u", common_architecture());
    start_library(
        &(struct assembly){getenv(PTXAS_VARIABLE), NULL, target, .library = runtime_library});
}

static struct replacement *find_replacement(const char *marker) {
    struct replacement *replacement = replacements;
    while (replacement && strcmp(replacement->marker, marker) != 0)
        replacement = replacement->next;
    return replacement;
}

static size_t count_kernels(const char *text) {
    size_t count = 0;
    for (size_t length = 0; (text = next_kernel(text, &length));)
        count++;
    return count;
}

static bool assemble(struct replacement *replacement, const char *text,
                     const struct ptx_source *source, void **cubin, size_t *size) {
    struct rewriting *rewriting = &replacement->rewriting;
    char notice[80];
    size_t kernels = text == source->text ? 0 : count_kernels(source->text);
    snprintf(notice, sizeof notice, "compiling %zu kernels; later runs find them in the cache",
             kernels);
    struct tool_result result = assemble_ptx(&(struct assembly){
        getenv(PTXAS_VARIABLE), text, source->target, rewriting->has_lines, source->options,
        kernels >= FEWEST_ANNOUNCED_KERNELS ? notice : NULL, rewriting->library});
    if (!result.cubin)
        snprintf(rewriting->escape.reason, REFUSAL_BYTES, "its module did not compile: %s",
                 result.error ? result.error : "out of memory");
    free(result.error);
    *cubin = result.cubin;
    *size = result.size;
    return result.cubin;
}

static unsigned registers_of(void *cubin, const char *kernel) {
    return cubin ? cubin_registers(cubin, kernel) : 0;
}

static unsigned start_of_arguments(void *cubin, const char *kernel) {
    return cubin ? cubin_arguments(cubin, kernel).start : 0;
}

static void compile(struct replacement *replacement, const struct ptx_source *source) {
    struct rewriting *rewriting = &replacement->rewriting;
    if (rewrite_module(rewriting) && !assemble(replacement, rewriting->text, source,
                                               &replacement->cubin, &replacement->cubin_size))
        arena_release(&rewriting->plan.arena);
    free(rewriting->text);
}

/* Where the driver would compile the PTX, ptxas tells how many registers that would have taken. */
static void rewrite(struct replacement *replacement, struct ptx_source *source, bool is_extracted) {
    bool is_jitted = !source->cubin;
    if (is_jitted &&
        !assemble(replacement, source->text, source, &source->cubin, &source->cubin_size))
        return;
    /* The rewriter gives each kernel a limit of its own. */
    memset(source->options.arguments[PTXAS_MOST_REGISTERS], 0, sizeof *source->options.arguments);
    struct cubin *original = cubin_open(source->cubin, source->cubin_size);
    struct rewriting *rewriting = &replacement->rewriting;
    *rewriting =
        (struct rewriting){source->text, replacement->marker, registers_of, original, is_jitted};
    rewriting->start_of_arguments = start_of_arguments;
    bool needs_clones = selection()->omits_launches || selection()->has_repeats;
    rewriting->options = (struct rewrite_options){needs_clones ? is_kernel_wanted : NULL,
                                                  selection()->block_step,
                                                  selection()->only_space,
                                                  has_timeout(),
                                                  is_extracted,
                                                  has_linker(getenv(PTXAS_VARIABLE))};
    compile(replacement, source);
    /* A callee may have taken more registers than its kernel has. */
    if (!replacement->cubin && rewriting->library) {
        rewriting->options.may_link = false;
        compile(replacement, source);
    }
    cubin_close(original);
}

/* It may take over the source's text. Two threads may make the same replacement at once, and either
 * one serves. */
static const struct replacement *replace(struct ptx_source *source, bool is_extracted) {
    char marker[sizeof replacements->marker];
    XXH128_hash_t hash =
        XXH3_128bits_withSeed(source->text, strlen(source->text),
                              XXH3_64bits(source->cubin, source->cubin_size) ^
                                  XXH3_64bits(&source->options, sizeof source->options));
    snprintf(marker, sizeof marker, MARKER_PREFIX "%016" PRIx64 "%016" PRIx64, hash.high64,
             hash.low64);
    struct replacement *replacement = find_replacement(marker);
    if (!replacement && (replacement = allocate_or_fail(1, sizeof *replacement))) {
        memcpy(replacement->marker, marker, sizeof marker);
        rewrite(replacement, source, is_extracted);
        replacement->source = is_extracted ? NULL : source->text;
        source->text = is_extracted ? source->text : NULL;
        while (!atomic_compare_exchange_weak(&replacements, &replacement->next, replacement))
            continue;
    }
    return replacement;
}

const char *replace_kernel(struct ptx_source *source, const void **cubin, size_t *size) {
    const struct replacement *replacement = replace(source, true);
    free(source->text);
    source->text = NULL;
    if (!replacement || !replacement->cubin)
        return replacement ? replacement->rewriting.escape.reason : "memory ran out";
    *cubin = replacement->cubin;
    *size = replacement->cubin_size;
    return NULL;
}

/* A load waits for running kernels. A program that has all loaded at once may count on its not
 * doing so, under a timeout the wait could look like a hang, and a delayed kernel may wait for the
 * one to be loaded. */
static bool may_defer(void) {
    const char *loading = getenv("CUDA_MODULE_LOADING");
    return !has_timeout() && !(probe_tasks() & PROBE_DELAY) &&
           !(loading && strcmp(loading, "EAGER") == 0);
}

static bool may_need_no_compiling(const char *text) {
    return count_kernels(text) > 1 || (may_spare_plain_kernels() && judge_kernel(text).is_plain);
}

static const struct replacement *replacement_for(const void *image, const char *jit_options) {
    struct ptx_source source;
    struct module_source deferred;
    const struct replacement *replacement = NULL;
    if (!image || reason_for_all_modules())
        return NULL;
    if (ptx_source_find(image, common_architecture(), &source)) {
        if (may_defer() && module_source_find_linked(image, common_architecture(), &deferred))
            defer_module(&deferred);
        return NULL;
    }
    if (!source.cubin)
        read_ptxas_options(&source.options, jit_options, strlen(jit_options));
    if (may_defer() && source.cubin && may_need_no_compiling(source.text) &&
        module_source_take(&deferred, &source))
        defer_module(&deferred);
    else if (!selection()->omits_launches || defines_wanted_kernel(source.text, is_kernel_wanted))
        replacement = replace(&source, false);
    ptx_source_release(&source);
    return replacement && replacement->cubin ? replacement : NULL;
}

void engines_image_loading(const void **image, const char *jit_options) {
    const struct replacement *replacement = replacement_for(*image, jit_options);
    if (replacement)
        *image = replacement->cubin;
}

/* The driver reads the file within the call, so it stays open until this thread loads the next. */
void engines_file_loading(const char **path) {
    static _Thread_local char stand_in[sizeof "/proc/self/fd/2147483647"];
    static _Thread_local int kept = -1;
    char *image = *path ? read_image(*path) : NULL;
    const struct replacement *replacement = replacement_for(image, "");
    free(image);
    if (!replacement)
        return;
    if (kept >= 0)
        close(kept);
    kept = memfd_create("racetape", MFD_CLOEXEC);
    snprintf(stand_in, sizeof stand_in, "/proc/self/fd/%d", kept);
    if (kept >= 0 && write_whole(kept, replacement->cubin, replacement->cubin_size))
        *path = stand_in;
}

const struct plan *plan_of_module(const struct cubin *cubin) {
    for (size_t i = 1; replacements && cubin && i < cubin->symbol_count; i++) {
        const char *name = cubin_symbol(cubin, i).name;
        const struct replacement *replacement =
            starts_with(name, MARKER_PREFIX) ? find_replacement(name) : NULL;
        if (replacement)
            return &replacement->rewriting.plan;
    }
    return NULL;
}

const char *reason_for_binary_engine(const struct cubin *cubin, const char *kernel) {
    const char *reason = reason_for_all_modules();
    for (const struct replacement *at = replacements; at && !reason; at = at->next)
        if (at->source && defines_kernel(at->source, kernel))
            reason = at->cubin ? "the driver did not take the rewritten module"
                               : at->rewriting.escape.reason;
    struct ptx_source source = {0};
    if (!reason && cubin)
        reason = ptx_source_find(cubin->image, common_architecture(), &source);
    ptx_source_release(&source);
    return reason ? reason : "its module was loaded in a way that racetape cannot replace";
}
