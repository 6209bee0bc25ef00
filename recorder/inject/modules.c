#include "recorder/inject/modules.h"

#include "recorder/cubin/code.h"
#include "recorder/inject/contexts.h"
#include "recorder/inject/handles.h"
#include "recorder/inject/output.h"
#include "recorder/inject/replacements.h"
#include "recorder/inject/site_tables.h"
#include "recorder/inject/step_tables.h"
#include "recorder/ptx/rewrite.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* Both start with the handle by which their trees are sorted. */
struct kernel {
    CUfunction handle;
    struct known_kernel known;
};

struct module {
    CUmodule handle;
    pthread_mutex_t lock; /* Guards the rest. Only launches take it. */
    struct loaded_code code;
    const struct plan *plan; /* If it is rewritten. */
    struct handles kernels;
    bool was_launched;
};

static const struct {
    Sanitizer_InstructionId instruction;
    const char *function;
} patches[] = {
    {SANITIZER_INSTRUCTION_BLOCK_ENTER, "racetape_enter"},
    {SANITIZER_INSTRUCTION_BLOCK_EXIT, "racetape_exit"},
    {SANITIZER_INSTRUCTION_GLOBAL_MEMORY_ACCESS, "racetape_global"},
    {SANITIZER_INSTRUCTION_SHARED_MEMORY_ACCESS, "racetape_shared"},
    {SANITIZER_INSTRUCTION_MATRIX_MEMORY_ACCESS, "racetape_matrix"},
    {SANITIZER_INSTRUCTION_MEMCPY_ASYNC, "racetape_copy"},
    {SANITIZER_INSTRUCTION_PIPELINE_COMMIT, "racetape_commit"},
    {SANITIZER_INSTRUCTION_PIPELINE_WAIT, "racetape_await"},
    {SANITIZER_INSTRUCTION_BARRIER, "racetape_barrier"},
    {SANITIZER_INSTRUCTION_SYNCWARP, "racetape_syncwarp"},
    {SANITIZER_INSTRUCTION_DEVICE_SIDE_MALLOC, "racetape_malloc"},
    {SANITIZER_INSTRUCTION_DEVICE_ALIGNED_MALLOC, "racetape_malloc"},
    {SANITIZER_INSTRUCTION_DEVICE_SIDE_FREE, "racetape_free"},
    {SANITIZER_INSTRUCTION_CUDA_BARRIER, "racetape_mbarrier"},
    {SANITIZER_INSTRUCTION_MEMCPY_ASYNC_BARRIER, "racetape_track"},
    {SANITIZER_INSTRUCTION_CLUSTER_BARRIER_ARRIVE, "racetape_cluster_arrive"},
    {SANITIZER_INSTRUCTION_CLUSTER_BARRIER_WAIT, "racetape_cluster_wait"},
    {SANITIZER_INSTRUCTION_REMOTE_SHARED_MEMORY_ACCESS, "racetape_remote"},
    {SANITIZER_INSTRUCTION_ASYNC_STORE, "racetape_remote_store"},
    {SANITIZER_INSTRUCTION_ASYNC_REDUCTION, "racetape_remote_reduction"},
    {SANITIZER_INSTRUCTION_BULK_COPY_GLOBAL_TO_SHARED, "racetape_bulk_load"},
    {SANITIZER_INSTRUCTION_BULK_COPY_SHARED_TO_GLOBAL, "racetape_bulk_store"},
    {SANITIZER_INSTRUCTION_BULK_COPY_SHARED_TO_SHARED, "racetape_bulk_remote_store"},
    {SANITIZER_INSTRUCTION_BULK_REDUCTION_SHARED_TO_GLOBAL, "racetape_bulk_reduction"},
    {SANITIZER_INSTRUCTION_BULK_REDUCTION_SHARED_TO_SHARED, "racetape_bulk_remote_reduction"},
    {SANITIZER_INSTRUCTION_WARPGROUP_MMA_ASYNC, "racetape_product"},
    {SANITIZER_INSTRUCTION_WARPGROUP_WAIT_GROUP, "racetape_await_products"},
    {SANITIZER_INSTRUCTION_BARRIER_RELEASE, "racetape_resume"}, /* Last, to be left out. */
};

static pthread_mutex_t patch_lock = PTHREAD_MUTEX_INITIALIZER; /* The Sanitizer API asks for it. */
static struct handles modules = {PTHREAD_MUTEX_INITIALIZER};
static atomic_uint_fast64_t last_kernel_id;

static bool patch(CUmodule handle, const struct cubin *cubin) {
    size_t count = COUNT_OF(patches) - !(cubin && has_barrier_arrive(cubin));
    const char *task = "patch a module";
    bool patched = true;
    pthread_mutex_lock(&patch_lock);
    for (size_t i = 0; patched && i < count; i++)
        patched = succeeded(
            nvidia.sanitizerPatchInstructions(patches[i].instruction, handle, patches[i].function),
            task);
    patched = patched && succeeded(nvidia.sanitizerPatchModule(handle), task);
    pthread_mutex_unlock(&patch_lock);
    return patched;
}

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
    static const char prefix[] = ".nv.global";
    const struct cubin *cubin = module->code.cubin;
    for (size_t i = 1; cubin && i < cubin->symbol_count; i++) {
        struct symbol symbol = cubin_symbol(cubin, i);
        CUdeviceptr address = 0;
        size_t size = 0;
        bool is_literal = symbol.name[0] == '$' || strstr(symbol.name, "__unnamed_") ||
                          (module->plan && strstr(symbol.name, "racetape_") == symbol.name);
        if (symbol.type != STT_OBJECT || is_literal ||
            strncmp(cubin_section_name(cubin, symbol.section), prefix, strlen(prefix)) != 0 ||
            nvidia.cuModuleGetGlobal_v2(&address, &size, module->handle, symbol.name) != 0)
            continue;
        output_record(&(struct rt_record){
            RT_RECORD_VARIABLE, .variable = {0, symbol.name, RT_SPACE_GLOBAL, address, size}});
    }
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
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .code = {cubin_open(data->pCubin, data->cubinSize), NULL, find_pc, data->module,
                 note_tables_keep, &context->tables},
        .kernels = {PTHREAD_MUTEX_INITIALIZER},
    };
    module->plan = plan_of_module(module->code.cubin);
    if (module->plan ? !connect_to_pool(data->module, context)
                     : !patch(data->module, module->code.cubin)) {
        free_module(module);
        return;
    }
    write_global_variables(module);
    if (!handles_add(&modules, module))
        free_module(module);
}

void module_unloading(CUmodule handle) {
    free_module(handles_take(&modules, handle));
}

static void describe_patched_kernel(struct module *module, const char *name,
                                    struct known_kernel *known) {
    const char *reason = reason_for_binary_engine(module->code.cubin, name);
    if (is_inline_engine_demanded())
        message("the binary engine records %s: %s", name, reason);
    if (!module->was_launched && module->code.cubin)
        module->code.lines = lines_open(module->code.cubin);
    module->was_launched = true;
    known->table = write_kernel(&module->code, known->id, name, reason);
    find_pc(module->handle, name, &known->first_pc);
}

static struct known_kernel add_kernel(struct module *module, const Sanitizer_LaunchData *launch) {
    struct known_kernel known = {++last_kernel_id, .is_inline = module->plan};
    const char *name = launch->functionName ? launch->functionName : "";
    if (module->plan)
        write_inline_kernel(module->plan, module->code.cubin, known.id, name);
    else
        describe_patched_kernel(module, name, &known);
    struct kernel *kernel = allocate_or_fail(1, sizeof *kernel);
    if (kernel)
        *kernel = (struct kernel){launch->function, known};
    if (kernel && !handles_add(&module->kernels, kernel))
        free(kernel);
    return known;
}

struct known_kernel launched_kernel(const Sanitizer_LaunchData *launch) {
    struct module *module = handles_find(&modules, launch->module);
    if (!module)
        return (struct known_kernel){0};
    pthread_mutex_lock(&module->lock);
    const struct kernel *kernel = handles_find(&module->kernels, launch->function);
    struct known_kernel known = kernel ? kernel->known : add_kernel(module, launch);
    pthread_mutex_unlock(&module->lock);
    return known;
}
