#include "recorder/inject/context_memory.h"

#include "recorder/abi/state.h"
#include "recorder/inject/output.h"
#include "recorder/inject/patching.h"
#include "recorder/probes/tasks.h"
#include "recorder/selection/choices.h"

#include <string.h>

enum {
    POOL_HEADER_WORDS = 512, /* Keeps the host's progress word away from what the GPU writes. */
    SIDES_AT_WORD = 64,
};
_Static_assert(2 * sizeof(struct side_sites) <= sizeof(uint64_t[POOL_HEADER_WORDS - SIDES_AT_WORD]),
               "the sides lie in the pool's header");

static const char *patches;
static uint64_t pool_words;

void contexts_configure(const char *patches_path, uint64_t pool_bytes) {
    patches = patches_path;
    pool_words = pool_bytes / sizeof(uint64_t);
}

/* The callback's field for the context's device moves from one release to the next. */
static uint32_t largest_attribute(CUdevice_attribute which) {
    int count = 0;
    uint32_t largest = 0;
    nvidia.cuDeviceGetCount(&count);
    for (CUdevice device = 0; device < count; device++)
        largest =
            device_attribute(device, which) > largest ? device_attribute(device, which) : largest;
    return largest;
}

static bool upload_state(struct context *context, struct device_ring ring) {
    uint32_t warps =
        largest_attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR) / RT_WARP_LANES;
    struct device_state state = {
        .ring = ring,
        .slot_count = warps * largest_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
        .warps_per_sm = warps,
        .host_tables = context->tables.memory,
        .block_step = selection()->block_step,
        .probes = initial_probe_state(context->sides),
    };
    if (!state.slot_count) {
        recording_failed("the driver does not tell the size of the GPU");
        return false;
    }
    context->slot_count = state.slot_count;
    size_t size = SLOTS_OFFSET + state.slot_count * sizeof(struct warp_slot);
    const size_t alignment = (size_t)1 << STATE_ALIGN_BITS;
    const char *task = "set up the recorder's GPU memory";
    void *memory = NULL;
    if (!succeeded(nvidia.sanitizerAlloc(context->handle, &memory, size + alignment), task))
        return false;
    char *address = (char *)memory + -(uintptr_t)memory % alignment;
    context->device_state = (uintptr_t)address;
    if (state_address(callback_word(context->device_state, 0, 0)) != context->device_state) {
        recording_failed("GPU addresses beyond 48 bits are not supported");
        return false;
    }
    Sanitizer_StreamHandle stream = NULL;
    if (!succeeded(nvidia.sanitizerGetStreamHandle(context->handle, NULL, &stream), task))
        return false;
    output_record(
        &(struct rt_record){RT_RECORD_STREAM, .stream = {(uintptr_t)stream, RT_STREAM_LEGACY}});
    return succeeded(nvidia.sanitizerMemset(address, 0, size, stream), task) &&
           succeeded(nvidia.sanitizerMemcpyHostToDeviceAsync(address, &state, sizeof state, stream),
                     task) &&
           succeeded(nvidia.sanitizerStreamSynchronize(stream), task);
}

bool context_set_up(struct context *context) {
    void *memory = NULL;
    size_t size = (POOL_HEADER_WORDS + pool_words) * sizeof(uint64_t);
    if (!load_patches(patches, context->handle) ||
        !succeeded(nvidia.sanitizerAllocHost(context->handle, &memory, size + TABLES_BYTES),
                   "pin host memory for the pool (--pool sets its size)"))
        return false;
    note_tables_init(&context->tables, (char *)memory + size);
    uint64_t *pool = memset(memory, 0, size);
    struct device_ring ring = {pool + POOL_HEADER_WORDS, pool, pool_words};
    context->drained = pool;
    context->sides = (struct side_sites *)(pool + SIDES_AT_WORD);
    if (upload_state(context, ring))
        context->drain = drain_start(ring.words, pool_words, pool, &context->flights);
    return context->drain != NULL;
}

/* Any stream of the program's may be waiting for the kernel that is about to be launched. */
bool context_send_state(struct context *context, CUdeviceptr variable) {
    const char *task = "connect a rewritten module";
    CUstream stream = NULL;
    Sanitizer_StreamHandle handle = NULL;
    void *target = (void *)variable; /* NOLINT(performance-no-int-to-ptr) */
    nvidia.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
    bool is_sent =
        succeeded(nvidia.sanitizerGetStreamHandle(context->handle, stream, &handle), task) &&
        succeeded(nvidia.sanitizerMemcpyHostToDeviceAsync(target, &context->device_state,
                                                          sizeof context->device_state, handle),
                  task) &&
        succeeded(nvidia.sanitizerStreamSynchronize(handle), task);
    if (stream)
        nvidia.cuStreamDestroy_v2(stream);
    return is_sent;
}
