#include "recorder/engines/binary_engine.h"

#include "recorder/code/cubin/disassembly.h"
#include "recorder/code/rewrite/probe_tasks.h"
#include "recorder/config/selection/selection.h"
#include "recorder/config/settings.h"
#include "recorder/engines/quiescence.h"
#include "recorder/transport/contexts.h"
#include "support/message.h"
#include "support/system.h"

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

bool load_patches(const char *path, CUcontext context) {
    pthread_mutex_lock(&patch_lock);
    bool loaded = succeeded(nvidia.sanitizerAddPatchesFromFile(path, context),
                            "load the patches for this GPU");
    pthread_mutex_unlock(&patch_lock);
    return loaded;
}

bool patch_module(CUmodule handle, const struct cubin *cubin) {
    bool sees_releases = has_timeout() || (cubin && has_barrier_arrive(cubin));
    size_t count = COUNT_OF(patches) - !sees_releases;
    const char *task = "patch a module";
    bool patched = true;
    pthread_mutex_lock(&patch_lock);
    for (size_t i = 0; patched && i < count; i++)
        patched = succeeded(
            nvidia.sanitizerPatchInstructions(patches[i].instruction, handle, function_of(i)),
            task);
    patched = patched && succeeded(nvidia.sanitizerPatchModule(handle), task);
    pthread_mutex_unlock(&patch_lock);
    return patched;
}

bool unpatch_module(CUmodule handle) {
    pthread_mutex_lock(&patch_lock);
    bool unpatched = succeeded(nvidia.sanitizerUnpatchModule(handle), "unpatch a module");
    pthread_mutex_unlock(&patch_lock);
    return unpatched;
}

/* Switching, and waiting in vain for it, is paid from an allowance that grows with time. */
#define ALLOWED_SHARE 0.2
#define FIRST_ALLOWANCE_SECONDS 0.5
#define LARGEST_ALLOWANCE_SECONDS 2.0

/* Recorded launches take long, but send packets. So may a kernel that waits for ever. */
static const struct patience no_patience = {0.001, 0.001};
static const struct patience short_patience = {2, 30};
static const struct patience long_patience = {10, 60};

static atomic_bool has_stopped;
static pthread_mutex_t allowance_lock = PTHREAD_MUTEX_INITIALIZER; /* Guards the next two. */
static double allowance = FIRST_ALLOWANCE_SECONDS;
static double counted_at;
static _Thread_local double switch_began_at;

/* Tells whether some is left. */
static bool spend(double seconds) {
    pthread_mutex_lock(&allowance_lock);
    double now = seconds_now();
    allowance += counted_at > 0 ? ALLOWED_SHARE * (now - counted_at) : 0;
    allowance = allowance < LARGEST_ALLOWANCE_SECONDS ? allowance : LARGEST_ALLOWANCE_SECONDS;
    allowance -= seconds;
    counted_at = now;
    bool is_left = allowance > 0;
    pthread_mutex_unlock(&allowance_lock);
    return is_left;
}

/* A wait that succeeds is free, since the GPU works meanwhile. */
static bool begin_switch(struct context *context, struct patience patience) {
    double start = seconds_now();
    bool has_begun = gate_close(context, patience);
    switch_began_at = seconds_now();
    if (!has_begun)
        spend(2 * (switch_began_at - start));
    return has_begun;
}

bool begin_optional_switch(struct context *context) {
    return spend(0) && begin_switch(context, short_patience);
}

bool begin_switch_if_idle(struct context *context) {
    return begin_switch(context, no_patience);
}

void end_switch(void) {
    gate_open();
    spend(seconds_now() - switch_began_at);
}

void stop_switching(void) {
    has_stopped = true;
}

static bool may_switch(const struct module *module) {
    return !module->plan && module->is_wanted && !module->is_in_graph && !has_stopped;
}

void rest_module(struct module *module, enum rt_omission reason) {
    struct context *context = module->context;
    if (module->rest || !may_switch(module) || context->has_long_kernels ||
        !begin_optional_switch(context))
        return;
    if (!module->rest && may_switch(module) && unpatch_module(module->handle)) {
        module->rest = reason;
        context->unpatched_modules++;
    }
    end_switch();
}

/* Kernels that have once outlasted the patience will do so again. */
static bool begin_waking(struct context *context) {
    if (is_capturing() || has_stopped)
        return false;
    if (context->has_long_kernels)
        return begin_optional_switch(context);
    if (begin_switch(context, long_patience))
        return true;
    context->has_long_kernels = true;
    return false;
}

static void patch_again(void *item, void *context) {
    struct module *module = item;
    if (module->context != context || !module->rest || !may_switch(module))
        return;
    module->context->unpatched_modules--;
    if (patch_module(module->handle, module->code.cubin))
        module->rest = RT_RECORDED;
    else
        module->is_wanted = false;
}

/* Another thread may close the gate again before this one is back through it. */
void wake_module(struct module *module) {
    while (module->rest && may_switch(module) && begin_waking(module->context)) {
        patch_again(module, module->context);
        end_switch();
    }
}

void wake_modules(struct context *context) {
    while (context->unpatched_modules && begin_waking(context)) {
        visit_modules(patch_again, context);
        context->unpatched_modules = 0; /* Some may be unloaded, or in a graph. */
        end_switch();
    }
}
