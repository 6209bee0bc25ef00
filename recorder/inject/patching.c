#include "recorder/inject/patching.h"

#include "recorder/code/cubin/disassembly.h"
#include "recorder/inject/contexts.h"
#include "recorder/probes/tasks.h"
#include "recorder/selection/choices.h"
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
