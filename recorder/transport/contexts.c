#include "recorder/transport/contexts.h"

#include "recorder/abi/state.h"
#include "recorder/code/rewrite/probe_tasks.h"
#include "recorder/config/selection/selection.h"
#include "recorder/output/output.h"
#include "recorder/transport/pages.h"
#include "support/system.h"

#include <stdlib.h>
#include <string.h>

enum {
    SIDES_AT_WORD = 64, /* Keeps the host's progress word away from what the GPU writes. */
    PERMITS_AT_WORD = 512,
    POOL_HEADER_WORDS = PERMITS_AT_WORD + PERMIT_COUNT,
    DEVICE_NAME_BYTES = 256,
};
_Static_assert(2 * sizeof(struct side_sites) <= sizeof(uint64_t[PERMITS_AT_WORD - SIDES_AT_WORD]),
               "the sides lie in the pool's header");

/* How long closing waits for a silent kernel that the program did not wait for. */
#define QUIET_SECONDS 5.0
#define LAST_PACKET_SECONDS 0.05 /* The same, once the host has waited for all work. */
#define FAULT_CHECK_SECONDS 0.05

/* How long an exiting program waits for one that keeps sending, perhaps for ever. */
#define EXIT_SECONDS 60.0

static atomic_uint_fast64_t last_id;
static atomic_uint_fast64_t last_abandoned_id;
static _Atomic(struct context *) contexts; /* They are only ever added, at the front. */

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
        .host_pages = context->pages,
        .host_permits = context->permits,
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
    return succeeded(nvidia.sanitizerMemset(address, 0, size, stream), task) &&
           succeeded(nvidia.sanitizerMemcpyHostToDeviceAsync(address, &state, sizeof state, stream),
                     task) &&
           succeeded(nvidia.sanitizerStreamSynchronize(stream), task);
}

static bool set_up(struct context *context, uint64_t pool_words) {
    void *memory = NULL;
    size_t size = (POOL_HEADER_WORDS + pool_words) * sizeof(uint64_t);
    if (!succeeded(nvidia.sanitizerAllocHost(context->handle, &memory,
                                             size + TABLES_BYTES + PAGE_TABLE_BYTES),
                   "pin host memory for the pool (--pool sets its size)"))
        return false;
    annotation_tables_init(&context->tables, (char *)memory + size);
    context->pages = (uint32_t *)((char *)memory + size + TABLES_BYTES);
    uint64_t *pool = memset(memory, 0, size);
    struct device_ring ring = {pool + POOL_HEADER_WORDS, pool, pool_words};
    context->drained = pool;
    context->sides = (struct side_sites *)(pool + SIDES_AT_WORD);
    context->permits = pool + PERMITS_AT_WORD;
    if (upload_state(context, ring))
        context->drain =
            drain_start(ring.words, pool_words, pool, &context->in_flight, &context->tentative);
    return context->drain != NULL;
}

/* Any stream of the program's may be waiting for the kernel that is about to be launched. */
SanitizerResult context_upload(struct context *context, uintptr_t address, const void *bytes,
                               size_t size) {
    CUstream stream = NULL;
    Sanitizer_StreamHandle handle = NULL;
    void *target = (void *)address; /* NOLINT(performance-no-int-to-ptr) */
    nvidia.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
    SanitizerResult result = nvidia.sanitizerGetStreamHandle(context->handle, stream, &handle);
    if (result == SANITIZER_SUCCESS)
        result = nvidia.sanitizerMemcpyHostToDeviceAsync(target, (void *)bytes, size, handle);
    if (result == SANITIZER_SUCCESS)
        result = nvidia.sanitizerStreamSynchronize(handle);
    if (stream)
        nvidia.cuStreamDestroy_v2(stream);
    return result;
}

void context_created(CUcontext handle, uint64_t pool_bytes) {
    struct context *context = allocate_or_fail(1, sizeof *context);
    if (!context)
        return;
    context->handle = handle;
    context->id = ++last_id;
    pthread_mutex_init(&context->dump_lock, NULL);
    in_flight_init(&context->in_flight);
    context->in_flight.drops_unannounced = selection()->omits_launches;
    if (!set_up(context, pool_bytes / sizeof(uint64_t))) {
        free(context);
        return;
    }
    while (!atomic_compare_exchange_weak(&contexts, &context->next, context))
        continue;
    pages_fill_table(context);
}

void context_describe(struct context *context, CUdevice device) {
    if (context->is_described || atomic_exchange(&context->is_described, true))
        return;
    char name[DEVICE_NAME_BYTES] = "";
    nvidia.cuDeviceGetName(name, sizeof name, device);
    output_record(&(struct rt_record){RT_RECORD_CONTEXT,
                                      .context = {context->id, name, architecture_of(device)}});
}

struct context *context_find(CUcontext handle) {
    struct context *context = handle ? contexts : NULL;
    while (context && context->handle != handle)
        context = context->next;
    return context;
}

uint64_t context_id(CUcontext handle) {
    const struct context *context = context_find(handle);
    return context ? context->id : 0;
}

void contexts_abandon_kernels(void) {
    last_abandoned_id = last_id;
}

struct context *next_open_context(const struct context *context, CUcontext *handle) {
    struct context *next = context ? context->next : contexts;
    while (next && !(*handle = next->handle))
        next = next->next;
    return next;
}

bool contexts_are_stalled(double seconds) {
    CUcontext handle = NULL;
    for (struct context *context = NULL; (context = next_open_context(context, &handle));)
        if (context->drain && in_flight_stalled_seconds(&context->in_flight) >= seconds)
            return true;
    return false;
}

/* A program may exit without asking how its last kernel went. */
static void find_unreported_faults(void) {
    for (double start = seconds_now(); last_abandoned_id < last_id && contexts_are_stalled(0);) {
        if (seconds_now() - start > FAULT_CHECK_SECONDS) {
            contexts_dump_unfinished(RT_STALL_FAULT);
            return;
        }
        sleep_microseconds(100);
    }
}

void context_close(CUcontext handle) {
    if (!handle)
        find_unreported_faults();
    CUcontext open = NULL;
    for (struct context *context = NULL; (context = next_open_context(context, &open));) {
        if ((handle && open != handle) || !atomic_exchange(&context->handle, NULL))
            continue;
        pthread_mutex_lock(&context->dump_lock);
        struct drain *drain = atomic_exchange(&context->drain, NULL);
        pthread_mutex_unlock(&context->dump_lock);
        if (drain && !handle)
            drain_set_deadline(drain, EXIT_SECONDS);
        /* The drain never sees the end of a launch that has launched others. */
        drain_stop(drain, context->id <= last_abandoned_id ? 0
                          : context->in_flight.is_over     ? LAST_PACKET_SECONDS
                                                           : QUIET_SECONDS);
    }
}
