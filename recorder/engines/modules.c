#include "recorder/engines/engine.h"

#include "recorder/config/selection/selection.h"
#include "recorder/engines/replacements.h"
#include "recorder/output/output.h"
#include "recorder/repeats/changes.h"
#include "recorder/transport/pages.h"
#include "recorder/transport/probes/probing.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

static struct handles modules = {PTHREAD_MUTEX_INITIALIZER};
static atomic_uint_fast64_t unloaded, last_kernel_id;
static atomic_bool has_graph_updates;

static void free_module(struct module *module) {
    if (!module)
        return;
    size_t cursor = 0;
    for (struct kernel *kernel; (kernel = map_next_item(&module->kernels.map, &cursor));) {
        RELEASE(kernel->tensor_map_offsets);
        repeatable_kernel_release(&kernel->repeatable);
        free(kernel);
    }
    map_release(&module->kernels.map);
    if (module->engine->unload_module)
        module->engine->unload_module(module);
    abandon_second_modules(module);
    lines_close(module->lines);
    cubin_close(module->cubin);
    free(module->addresses);
    free(module);
}

static bool has_variables(const char *section) {
    return starts_with(section, ".nv.global") || strcmp(section, CONSTANTS_SECTION) == 0;
}

static void read_symbols(struct module *module) {
    const struct cubin *cubin = module->cubin;
    const char *own_prefix = module->engine->variable_prefix;
    module->addresses = cubin ? allocate_or_fail(cubin->symbol_count + 1, sizeof(uint64_t)) : NULL;
    for (size_t i = 1; module->addresses && i < cubin->symbol_count; i++) {
        struct symbol symbol = cubin_symbol(cubin, i);
        CUdeviceptr address = 0;
        size_t size = 0;
        bool is_literal = symbol.name[0] == '$' || strstr(symbol.name, "__unnamed_") ||
                          (own_prefix && starts_with(symbol.name, own_prefix));
        module->has_managed_variables |= symbol.is_managed;
        if (symbol.type == STT_FUNC && strstr(symbol.name, "cudaGraphKernelNode"))
            has_graph_updates = true;
        if (symbol.type != STT_OBJECT || is_literal ||
            !has_variables(cubin_section_name(cubin, symbol.section)) ||
            nvidia.cuModuleGetGlobal_v2(&address, &size, module->handle, symbol.name) != 0)
            continue;
        output_record(&(struct rt_record){
            RT_RECORD_VARIABLE, .variable = {0, symbol.name, RT_SPACE_GLOBAL, address, size}});
        module->addresses[i] = address;
        buffer_added(address, size);
        changes_add_variable(address, size);
        pages_mapped(address, size);
    }
}

/* Patching, or asking for a variable, would hang in the callback of a launch on a side stream. */
bool add_module(const Sanitizer_ResourceModuleData *data, const struct module *owner) {
    module_unloading(data->module); /* The handle may be that of a module lost with its context. */
    struct context *context = context_find(data->context);
    struct module *module = context ? allocate_or_fail(1, sizeof *module) : NULL;
    if (!module)
        return false;
    *module = (struct module){
        .handle = data->module,
        .context = context,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .cubin = cubin_open(data->pCubin, data->cubinSize),
        .kernels = {PTHREAD_MUTEX_INITIALIZER},
        .has_managed_variables = owner && owner->has_managed_variables,
        .deferred = find_deferred_module(data->pCubin, data->cubinSize),
        .owner = owner,
    };
    module->plan = plan_of_module(module->cubin);
    module->engine = module->plan ? &inline_engine : &binary_engine;
    if (!module->engine->load_module(module)) {
        free_module(module);
        return false;
    }
    read_symbols(module);
    bool is_added = handles_add(&modules, module->handle, module);
    if (!is_added)
        free_module(module);
    return is_added;
}

void module_unloading(CUmodule handle) {
    struct module *module = handles_take(&modules, handle);
    unloaded += module != NULL;
    free_module(module);
}

void visit_modules(void (*visit)(void *module, void *context), void *context) {
    handles_visit(&modules, visit, context);
}

bool may_update_graphs_on_gpu(void) {
    return has_graph_updates;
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
    kernel->engine = module->engine;
    kernel->named = find_named_kernel(name);
    memcpy(kernel->name, name, strlen(name) + 1);
    if (handles_add(&module->kernels, function, kernel))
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

/* The host writes managed variables unseen. */
static void prepare_repeats(struct kernel *kernel) {
    struct repeatable_kernel *repeatable = &kernel->repeatable;
    repeatable->has_unseen_variables = kernel->module->has_managed_variables;
    if (!selection()->has_repeats ||
        !(may_repeat_with(repeatable, &repeatable->dependence) || repeatable->source.sites))
        return;
    struct store_watch *stores = store_watch_create();
    kernel->repeatable.id = kernel->id;
    if (stores &&
        (!kernel->engine->add_watched_stores || kernel->engine->add_watched_stores(kernel, stores)))
        kernel->repeatable.stores = stores;
}

uint64_t describe_kernel(struct kernel *kernel, bool is_recorded,
                         const struct launch_values *launch) {
    pthread_mutex_lock(&kernel->module->lock);
    bool is_new = !kernel->id;
    bool needs_sites = is_recorded && !kernel->has_sites;
    uint64_t id = kernel->id = is_new ? ++last_kernel_id : kernel->id;
    kernel->first_launch = launch;
    kernel->engine->describe_kernel(kernel, needs_sites);
    kernel->first_launch = NULL;
    if (is_new && !needs_sites)
        output_record(&(struct rt_record){RT_RECORD_KERNEL,
                                          .kernel = {id, kernel->name, kernel->engine->id}});
    if (needs_sites) {
        prepare_repeats(kernel);
        kernel->has_sites = true;
    }
    pthread_mutex_unlock(&kernel->module->lock);
    return id;
}

struct loaded_code code_of_kernel(struct kernel *kernel, bool needs_lines) {
    struct module *module = kernel->module;
    if (needs_lines && !module->has_opened_lines && module->cubin)
        module->lines = lines_open(module->cubin);
    module->has_opened_lines |= needs_lines;
    return (struct loaded_code){
        module->cubin,
        module->lines,
        .addresses = module->addresses,
        .tensor_maps = &kernel->tensor_map_offsets,
        .dependence = selection()->has_repeats ? &kernel->repeatable.dependence : NULL,
        .variants = &kernel->repeatable.source,
        .first_launch = kernel->first_launch,
        .is_from_library = kernel->is_from_library};
}

void expect_packets(struct context *context, const struct rt_launch *launch, uint64_t grid_id,
                    uint64_t tag, uint64_t senders, struct submission *submission) {
    uint64_t blocks = launch->grid[0] * launch->grid[1] * launch->grid[2];
    submission->context = context;
    submission->tag = tag;
    in_flight_add(&context->in_flight, tag,
                  needs_packets(launch) ? (uint32_t)launch->id : OMITTED_LAUNCH,
                  rt_sampled_blocks(blocks, launch->block_step) * senders,
                  probed_launch_begin(launch, grid_id, context->sides));
}
