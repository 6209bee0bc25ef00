/* The binary engine has the Sanitizer API patch each module as it loads, so that instructions call
 * the functions of recorder/device/patches.cu. A launch tells them where to record through one word
 * of callback data.
 *
 * Even patches that return at once cost tens of times the kernel. So a module is unpatched while
 * its launches are left out, and patched again for one that is to be recorded. Unpatching breaks a
 * graph that has one of the module's kernels, and cannot serve a repeat, since the next launch must
 * be recorded even if the GPU does not become idle for it. So where there are repeats, a kernel
 * that shares nothing with its module runs natively from a second load of that. */
#include "recorder/code/cubin/analyses.h"
#include "recorder/code/cubin/disassembly.h"
#include "recorder/code/rewrite/probe_tasks.h"
#include "recorder/config/selection/selection.h"
#include "recorder/config/settings.h"
#include "recorder/engines/engine.h"
#include "recorder/engines/kernel_tables.h"
#include "recorder/engines/quiescence.h"
#include "recorder/engines/replacements.h"
#include "support/message.h"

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

static const struct {
    Sanitizer_InstructionId instruction;
    uint32_t tasks; /* For any of which it stands in. */
    const char *function;
} probed_patches[] = {
    {SANITIZER_INSTRUCTION_GLOBAL_MEMORY_ACCESS, PROBE_DIGEST | PROBE_COMPARE | PROBE_DELAY,
     "racetape_global_probed"},
    {SANITIZER_INSTRUCTION_SHARED_MEMORY_ACCESS, PROBE_COMPARE | PROBE_DELAY,
     "racetape_shared_probed"},
    {SANITIZER_INSTRUCTION_REMOTE_SHARED_MEMORY_ACCESS, PROBE_COMPARE | PROBE_DELAY,
     "racetape_remote_probed"},
    {SANITIZER_INSTRUCTION_BARRIER, PROBE_COMPARE, "racetape_barrier_probed"},
};

static pthread_mutex_t patch_lock = PTHREAD_MUTEX_INITIALIZER; /* The Sanitizer API asks for it. */
static atomic_bool is_frozen;

/* An access to a space that is left out is recorded only if it may order others. */
static const char *function_of(size_t index) {
    Sanitizer_InstructionId instruction = patches[index].instruction;
    enum rt_space only = selection()->only_space;
    if (only == RT_SPACE_SHARED && instruction == SANITIZER_INSTRUCTION_GLOBAL_MEMORY_ACCESS)
        return "racetape_global_order";
    if (only == RT_SPACE_GLOBAL && instruction == SANITIZER_INSTRUCTION_SHARED_MEMORY_ACCESS)
        return "racetape_shared_order";
    if (only == RT_SPACE_GLOBAL && instruction == SANITIZER_INSTRUCTION_MATRIX_MEMORY_ACCESS)
        return "racetape_matrix_order";
    for (size_t i = 0; i < COUNT_OF(probed_patches); i++)
        if (probed_patches[i].instruction == instruction &&
            (probed_patches[i].tasks & probe_tasks()))
            return probed_patches[i].function;
    return patches[index].function;
}

bool engines_prepare_context(CUcontext context, const char *patches_path) {
    pthread_mutex_lock(&patch_lock);
    bool loaded = succeeded(nvidia.sanitizerAddPatchesFromFile(patches_path, context),
                            "load the patches for this GPU");
    pthread_mutex_unlock(&patch_lock);
    return loaded;
}

static bool patch_module(const struct module *module) {
    bool sees_releases = has_timeout() || (module->cubin && has_barrier_arrive(module->cubin));
    size_t count = COUNT_OF(patches) - !sees_releases;
    const char *task = "patch a module";
    bool patched = true;
    pthread_mutex_lock(&patch_lock);
    for (size_t i = 0; patched && i < count; i++)
        patched = succeeded(nvidia.sanitizerPatchInstructions(patches[i].instruction,
                                                              module->handle, function_of(i)),
                            task);
    patched = patched && succeeded(nvidia.sanitizerPatchModule(module->handle), task);
    pthread_mutex_unlock(&patch_lock);
    return patched;
}

static bool unpatch_module(const struct module *module) {
    pthread_mutex_lock(&patch_lock);
    bool unpatched = succeeded(nvidia.sanitizerUnpatchModule(module->handle), "unpatch a module");
    pthread_mutex_unlock(&patch_lock);
    return unpatched;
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

static bool load_module(struct module *module) {
    bool is_wanted = !has_only_unwanted_kernels(module->cubin);
    module->binary.is_patchable = is_wanted;
    module->binary.unpatched_for = is_wanted ? RT_RECORDED : RT_OMITTED_BY_NAME;
    return !is_wanted || patch_module(module);
}

static void unload_module(struct module *module) {
    kept_ptx_release(&module->binary.ptx);
}

void engines_freeze_code(void) {
    is_frozen = true;
}

static bool may_change(const struct module *module) {
    return module->binary.is_patchable && !module->is_in_graph && !is_frozen;
}

static void load_copy(struct kernel *kernel) {
    struct module *module = kernel->module;
    if (kernel->binary.copy == COPY_UNTRIED) {
        pthread_mutex_lock(&module->lock);
        bool is_possible = module->cubin && is_self_contained(module->cubin, kernel->name);
        kernel->binary.copy = is_possible ? COPY_POSSIBLE : COPY_IMPOSSIBLE;
        pthread_mutex_unlock(&module->lock);
    }
    if (kernel->binary.copy == COPY_IMPOSSIBLE ||
        !begin_code_change(module->context, IF_AFFORDABLE))
        return;
    if (!module->binary.copy)
        module->binary.copy = load_second_module(module, module->cubin->image);
    load_stand_in(&kernel->native, kernel->handle, module->binary.copy, kernel->name);
    kernel->binary.copy = kernel->native.handle ? COPY_POSSIBLE : COPY_IMPOSSIBLE;
    end_code_change();
}

static CUfunction provide_native_code(struct kernel *kernel, enum rt_omission reason) {
    struct module *module = kernel->module;
    struct context *context = module->context;
    if (module->binary.unpatched_for)
        return NULL;
    if (selection()->has_repeats && !kernel->native.handle)
        load_copy(kernel);
    CUfunction copy = stand_in_for(&kernel->native, kernel->handle);
    if (copy || !reason || !may_change(module) || context->has_long_kernels ||
        !begin_code_change(context, IF_AFFORDABLE))
        return copy;
    if (!module->binary.unpatched_for && may_change(module) && unpatch_module(module)) {
        module->binary.unpatched_for = reason;
        context->unpatched_modules++;
    }
    end_code_change();
    return NULL;
}

static bool begin_repatching(struct context *context) {
    return !is_frozen && begin_code_change(context, REQUIRED);
}

static void repatch(void *item, void *context) {
    struct module *module = item;
    if (module->context != context || !module->binary.unpatched_for || !may_change(module))
        return;
    module->context->unpatched_modules--;
    if (patch_module(module))
        module->binary.unpatched_for = RT_RECORDED;
    else
        module->binary.is_patchable = false;
}

/* Another thread may unpatch it again before this one has the shared lock back. */
static void provide_recording_code(struct kernel *kernel) {
    struct module *module = kernel->module;
    while (module->binary.unpatched_for && may_change(module) &&
           begin_repatching(module->context)) {
        repatch(module, module->context);
        end_code_change();
    }
}

void engines_expect_any_launch(struct context *context) {
    while (context->unpatched_modules && begin_repatching(context)) {
        visit_modules(repatch, context);
        context->unpatched_modules = 0; /* Some may be unloaded, or in a graph. */
        end_code_change();
    }
}

static bool is_launched(const struct kernel *kernel, const Sanitizer_LaunchData *data) {
    return data->function == kernel->handle || data->function == kernel->native.handle;
}

static enum rt_omission final_omission(const struct kernel *kernel, enum rt_omission chosen) {
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    enum rt_omission unpatched_for = kernel->module->binary.unpatched_for;
    if (!chosen && unpatched_for && !atomic_flag_test_and_set(&has_warned))
        message("leaving out chosen launches of %s, and perhaps others: the GPU did not become "
                "idle for their code to be patched again",
                kernel->name);
    return chosen ? chosen : unpatched_for;
}

static bool find_pc(void *handle, const char *function, uint64_t *pc) {
    uint64_t size = 0;
    return nvidia.sanitizerGetFunctionPcAndSize(handle, function, pc, &size) == SANITIZER_SUCCESS;
}

static void describe(struct kernel *kernel, bool needs_sites) {
    struct module *module = kernel->module;
    if (!module->binary.unpatched_for && !kernel->binary.first_pc) {
        uint64_t pc = 0;
        find_pc(module->handle, kernel->name, &pc);
        kernel->binary.first_pc = pc;
    }
    if (!needs_sites)
        return;
    const char *reason = kernel->extracted.refusal;
    if (!reason && kernel->extracted.is_plain)
        reason = "it had not yet taken long enough to be worth compiling";
    if (!reason)
        reason = module->deferred ? "a launch could not be given its rewritten code"
                                  : reason_for_binary_engine(module->cubin, kernel->name);
    if (is_inline_engine_demanded())
        message("the binary engine records %s: %s", kernel->name, reason);
    struct loaded_code code = code_of_kernel(kernel, true);
    code.find_pc = find_pc;
    code.module = module->handle;
    code.keep_table = annotation_tables_add;
    code.tables = &module->context->tables;
    code.ptx = &module->binary.ptx;
    kernel->binary.table = write_binary_kernel(&code, kernel->id, kernel->name, reason);
}

/* The nodes of a graph share one word, so the patches stay active once one of them is recorded. The
 * drain drops the packets of the others, which are not in flight. */
static void set_callback_data(const struct kernel *kernel, const struct rt_launch *launch,
                              const Sanitizer_LaunchData *data, struct submission *submission) {
    struct context *context = kernel->module->context;
    uint32_t table = kernel->binary.table;
    if (launch->graph.node)
        annotation_tables_list(&context->tables, kernel->binary.first_pc, table);
    if (launch->graph.node && launch->original)
        context->in_flight.drops_unannounced = true;
    submission->has_recorded_patches =
        needs_packets(launch) || (launch->graph.node && submission->has_recorded_patches);
    uintptr_t bits =
        submission->has_recorded_patches
            ? callback_word(context->device_state, launch->graph.node ? SEE_DIRECTORY : table,
                            submission->serial)
            : NO_CALLBACKS;
    const void *callback_data = (const void *)bits; /* NOLINT(performance-no-int-to-ptr) */
    succeeded(nvidia.sanitizerSetLaunchCallbackData(data->hLaunch, data->function, data->hStream,
                                                    callback_data),
              "attach the recorder to a launch");
}

static void begin_launch(const struct kernel *kernel, const struct rt_launch *launch,
                         const Sanitizer_LaunchData *data, struct submission *submission) {
    uint64_t threads = launch->block[0] * launch->block[1] * launch->block[2];
    if (needs_packets(launch))
        expect_packets(kernel->module->context, launch, data->gridId,
                       binary_launch_tag(submission->serial, data->gridId),
                       (threads + RT_WARP_LANES - 1) / RT_WARP_LANES, submission);
    if (kernel->module->binary.unpatched_for || data->function != kernel->handle)
        return;
    set_callback_data(kernel, launch, data, submission);
    count_served_launch(kernel, launch, submission);
}

const struct engine binary_engine = {
    .id = RT_ENGINE_BINARY,
    .load_module = load_module,
    .unload_module = unload_module,
    .provide_recording_code = provide_recording_code,
    .provide_native_code = provide_native_code,
    .is_launched = is_launched,
    .final_omission = final_omission,
    .describe_kernel = describe,
    .begin_launch = begin_launch,
};
