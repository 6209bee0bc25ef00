#include "recorder/engines/modules.h"

#include "recorder/code/rewrite/rewrite.h"
#include "recorder/config/selection/selection.h"
#include "recorder/engines/binary_engine.h"
#include "recorder/engines/replacements.h"
#include "recorder/engines/step_tables.h"
#include "recorder/output/output.h"
#include "recorder/transport/contexts.h"
#include "recorder/transport/probes/digests.h"
#include "support/text.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static struct handles modules = {PTHREAD_MUTEX_INITIALIZER};
static atomic_uint_fast64_t unloaded;

static bool connect_to_pool(CUmodule handle, struct context *context) {
    CUdeviceptr variable = 0;
    size_t size = 0;
    if (nvidia.cuModuleGetGlobal_v2(&variable, &size, handle, STATE_VARIABLE) == CUDA_SUCCESS)
        return context_send_state(context, variable);
    recording_failed("cannot find the recorder's variable in a rewritten module");
    return false;
}

static bool find_pc(void *handle, const char *function, uint64_t *pc) {
    uint64_t size = 0;
    return nvidia.sanitizerGetFunctionPcAndSize(handle, function, pc, &size) == SANITIZER_SUCCESS;
}

static void free_module(struct module *module) {
    if (!module)
        return;
    tdestroy(module->kernels.tree, free);
    lines_close(module->code.lines);
    cubin_close(module->code.cubin);
    free(module);
}

static void write_global_variables(const struct module *module) {
    const struct cubin *cubin = module->code.cubin;
    for (size_t i = 1; cubin && i < cubin->symbol_count; i++) {
        struct symbol symbol = cubin_symbol(cubin, i);
        CUdeviceptr address = 0;
        size_t size = 0;
        bool is_literal = symbol.name[0] == '$' || strstr(symbol.name, "__unnamed_") ||
                          (module->plan && starts_with(symbol.name, "racetape_"));
        if (symbol.type != STT_OBJECT || is_literal ||
            !starts_with(cubin_section_name(cubin, symbol.section), ".nv.global") ||
            nvidia.cuModuleGetGlobal_v2(&address, &size, module->handle, symbol.name) != 0)
            continue;
        output_record(&(struct rt_record){
            RT_RECORD_VARIABLE, .variable = {0, symbol.name, RT_SPACE_GLOBAL, address, size}});
        buffer_added(address, size);
    }
}

static bool has_only_unwanted_kernels(const struct cubin *cubin) {
    bool has_kernels = false;
    for (size_t i = 1; selection()->omits_launches && cubin && i < cubin->symbol_count; i++) {
        struct symbol symbol = cubin_symbol(cubin, i);
        if (symbol.type != STT_FUNC || !symbol.is_kernel)
            continue;
        if (is_kernel_wanted(symbol.name))
            return false;
        has_kernels = true;
    }
    return has_kernels;
}

static bool set_up(struct module *module) {
    module->plan = plan_of_module(module->code.cubin);
    module->is_wanted = module->plan || !has_only_unwanted_kernels(module->code.cubin);
    module->rest = module->is_wanted ? RT_RECORDED : RT_OMITTED_BY_NAME;
    if (module->plan)
        return connect_to_pool(module->handle, module->context);
    return !module->is_wanted || patch_module(module->handle, module->code.cubin);
}

/* Patching, or asking for a variable, would hang in the callback of a launch on a side stream. */
void module_loaded(const Sanitizer_ResourceModuleData *data) {
    module_unloading(data->module); /* The handle may be that of a module lost with its context. */
    struct context *context = context_find(data->context);
    struct module *module = context ? allocate_or_fail(1, sizeof *module) : NULL;
    if (!module)
        return;
    *module = (struct module){
        .handle = data->module,
        .context = context,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .code = {cubin_open(data->pCubin, data->cubinSize), NULL, find_pc, data->module,
                 annotation_tables_add, &context->tables},
        .kernels = {PTHREAD_MUTEX_INITIALIZER},
    };
    if (!set_up(module)) {
        free_module(module);
        return;
    }
    write_global_variables(module);
    if (!handles_add(&modules, module))
        free_module(module);
}

void module_unloading(CUmodule handle) {
    struct module *module = handles_take(&modules, handle);
    unloaded += module != NULL;
    free_module(module);
}

void visit_modules(void (*visit)(void *module, void *context), void *context) {
    handles_visit(&modules, visit, context);
}

uint64_t unloaded_modules(void) {
    return unloaded;
}

static struct kernel *add_kernel(struct module *module, CUfunction function, const char *name) {
    struct kernel *kernel = allocate_or_fail(1, sizeof *kernel + strlen(name) + 1);
    if (!kernel)
        return NULL;
    kernel->handle = function;
    kernel->module = module;
    kernel->named = find_named_kernel(name);
    memcpy(kernel->name, name, strlen(name) + 1);
    if (handles_add(&module->kernels, kernel))
        return kernel;
    free(kernel);
    return NULL;
}

struct kernel *find_kernel(CUmodule module, CUfunction function, const char *name) {
    struct module *found = handles_find(&modules, module);
    struct kernel *kernel = found ? handles_find(&found->kernels, function) : NULL;
    if (kernel || !found || (!name && nvidia.cuFuncGetName(&name, function) != CUDA_SUCCESS))
        return kernel;
    pthread_mutex_lock(&found->lock);
    kernel = handles_find(&found->kernels, function);
    kernel = kernel ? kernel : add_kernel(found, function, name);
    pthread_mutex_unlock(&found->lock);
    return kernel;
}

static atomic_uint_fast64_t last_kernel_id;

static void write_patched_kernel(struct module *module, struct kernel *kernel) {
    const char *reason = reason_for_binary_engine(module->code.cubin, kernel->name);
    if (is_inline_engine_demanded())
        message("the binary engine records %s: %s", kernel->name, reason);
    if (!module->has_opened_lines && module->code.cubin)
        module->code.lines = lines_open(module->code.cubin);
    module->has_opened_lines = true;
    kernel->known.table = write_kernel(&module->code, kernel->known.id, kernel->name, reason);
}

struct known_kernel describe_kernel(struct kernel *kernel, bool is_recorded) {
    struct module *module = kernel->module;
    struct known_kernel *known = &kernel->known;
    pthread_mutex_lock(&module->lock);
    bool is_new = !known->id;
    known->id = is_new ? ++last_kernel_id : known->id;
    if (!module->plan && !module->rest && !known->first_pc)
        module->code.find_pc(module->handle, kernel->name, &known->first_pc);
    struct rt_kernel named = {known->id, kernel->name,
                              module->plan ? RT_ENGINE_INLINE : RT_ENGINE_BINARY};
    if (is_recorded && !known->has_sites && module->plan)
        write_inline_kernel(module->plan, module->code.cubin, known->id, kernel->name);
    else if (is_recorded && !known->has_sites)
        write_patched_kernel(module, kernel);
    else if (is_new)
        output_record(&(struct rt_record){RT_RECORD_KERNEL, .kernel = named});
    known->has_sites |= is_recorded;
    struct known_kernel result = *known;
    pthread_mutex_unlock(&module->lock);
    return result;
}
