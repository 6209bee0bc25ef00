#include "recorder/transport/contexts.h"

#include "format/fault_codes.h"
#include "recorder/config/settings.h"
#include "recorder/output/output.h"
#include "recorder/output/threads.h"
#include "recorder/transport/snapshots.h"
#include "support/system.h"

#include <stddef.h>
#include <stdlib.h>

#define SNAPSHOT_SECONDS 1.5
#define PACKET_SECONDS 0.5 /* For a packet that a warp has begun to write. */
#define HUNG_SECONDS 1.0

enum {
    SLOTS_AT_ONCE = 256,
    BETWEEN_SNAPSHOTS_MICROSECONDS = 100000, /* A warp that stays still so long counts as stuck. */
};

enum snapshot_result {
    SNAPSHOT_FAILED,
    SNAPSHOT_TAKEN,
    SNAPSHOT_FOUND_FAULT,
};

struct job {
    CUcontext handle;
    uintptr_t state;
    Sanitizer_StreamHandle stream;
    struct snapshot snapshot;
    enum snapshot_result result;
};

static bool read_state(const struct job *job, size_t offset, void *target, size_t size) {
    void *source = (void *)(job->state + offset); /* NOLINT(performance-no-int-to-ptr) */
    return target && nvidia.sanitizerMemcpyDeviceToHost(target, source, size, job->stream) ==
                         SANITIZER_SUCCESS;
}

static bool read_slots(struct job *job) {
    struct snapshot *snapshot = &job->snapshot;
    struct warp_slot *slots = malloc(SLOTS_AT_ONCE * sizeof *slots);
    snapshot->warps = calloc(snapshot->warp_count, sizeof *snapshot->warps);
    bool is_read = snapshot->warps;
    for (size_t i = 0; is_read && i < snapshot->warp_count; i++) {
        size_t left = snapshot->warp_count - i;
        if (i % SLOTS_AT_ONCE == 0)
            is_read = read_state(job, SLOTS_OFFSET + i * sizeof *slots, slots,
                                 (left < SLOTS_AT_ONCE ? left : SLOTS_AT_ONCE) * sizeof *slots);
        if (is_read)
            view_slot(&slots[i % SLOTS_AT_ONCE], &snapshot->warps[i]);
    }
    free(slots);
    return is_read;
}

static bool read_marks(struct job *job) {
    struct snapshot *snapshot = &job->snapshot;
    snapshot->marks = calloc(snapshot->mark_count, sizeof *snapshot->marks);
    return read_state(job, MARKS_OFFSET, snapshot->marks,
                      snapshot->mark_count * sizeof *snapshot->marks);
}

/* The pool's position comes last, so that it covers all that the slots have sent. */
static bool read_all(struct job *job, CUstream stream) {
    return nvidia.sanitizerGetStreamHandle(job->handle, stream, &job->stream) ==
               SANITIZER_SUCCESS &&
           (!job->snapshot.warp_count || read_slots(job)) &&
           (!job->snapshot.mark_count || read_marks(job)) &&
           read_state(job, offsetof(struct device_state, ring.reserved), &job->snapshot.reserved,
                      sizeof job->snapshot.reserved);
}

static void *run(void *argument) {
    struct job *job = argument;
    CUstream stream = NULL;
    this_thread.is_in_recorder = true;
    nvidia.cuCtxSetCurrent(job->handle);
    CUresult status = nvidia.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
    if (status == CUDA_SUCCESS) {
        job->result = read_all(job, stream) ? SNAPSHOT_TAKEN : SNAPSHOT_FAILED;
        status = nvidia.cuStreamQuery(stream);
        nvidia.cuStreamDestroy_v2(stream);
    }
    job->result = is_kernel_fault((int)status) ? SNAPSHOT_FOUND_FAULT : job->result;
    return NULL;
}

/* `snapshot` comes with the numbers of slots and marks to read, and is empty unless it is taken. A
 * blocked thread of the program may hold the driver's locks, so this gives up after a while. */
static enum snapshot_result take_snapshot(CUcontext handle, uintptr_t device_state,
                                          struct snapshot *snapshot) {
    struct job *job = allocate_or_fail(1, sizeof *job);
    pthread_t thread;
    if (job)
        *job = (struct job){handle, device_state, .snapshot = *snapshot};
    *snapshot = (struct snapshot){0};
    if (!job || !start_thread(&thread, run, job)) {
        free(job);
        return SNAPSHOT_FAILED;
    }
    struct timespec deadline = deadline_in(SNAPSHOT_SECONDS);
    if (pthread_timedjoin_np(thread, NULL, &deadline) != 0) {
        pthread_detach(thread); /* It keeps the job. */
        return SNAPSHOT_FAILED;
    }
    enum snapshot_result result = job->result;
    if (result == SNAPSHOT_TAKEN)
        *snapshot = job->snapshot;
    else
        snapshot_release(&job->snapshot);
    free(job);
    return result;
}

struct engines {
    bool has_binary, has_inline;
};

static void add_engine(const struct launch_in_flight *launch, void *context) {
    struct engines *engines = context;
    bool is_inline = rt_unpack(launch->tag, RING_PACKET_IS_INLINE);
    engines->has_inline |= is_inline;
    engines->has_binary |= !is_inline;
}

static void stop_without_snapshots(struct context *context, struct drain *drain,
                                   enum rt_stall_cause cause) {
    drain_stop_at(drain, drain_horizon(drain), 0);
    if (cause == RT_STALL_FAULT)
        write_tentative_packets(&context->tentative, &context->in_flight);
    write_stalls(&context->in_flight, cause);
    output_flush();
}

static void dump_if_faulted(struct context *context, CUcontext handle) {
    if (!context->drain || !context->in_flight.count ||
        take_snapshot(handle, context->device_state, &(struct snapshot){0}) != SNAPSHOT_FOUND_FAULT)
        return;
    struct drain *drain = atomic_exchange(&context->drain, NULL);
    if (drain)
        stop_without_snapshots(context, drain, RT_STALL_FAULT);
}

static void dump_unfinished(struct context *context, CUcontext handle, enum rt_stall_cause cause) {
    struct drain *drain = context->in_flight.count ? atomic_exchange(&context->drain, NULL) : NULL;
    if (!drain)
        return;
    struct engines engines = {0};
    in_flight_visit(&context->in_flight, add_engine, &engines);
    if (engines.has_inline && !has_timeout() &&
        in_flight_stalled_seconds(&context->in_flight) > HUNG_SECONDS)
        message("to see where the threads of a hung kernel wait, record it with --timeout");
    struct snapshot first = {.warp_count = engines.has_binary ? context->slot_count : 0,
                             .mark_count = engines.has_inline && has_timeout() ? MARK_COUNT : 0};
    struct snapshot second = first;
    enum snapshot_result result = take_snapshot(handle, context->device_state, &first);
    if (result != SNAPSHOT_TAKEN) {
        stop_without_snapshots(context, drain,
                               result == SNAPSHOT_FOUND_FAULT ? RT_STALL_FAULT : cause);
        return;
    }
    sleep_microseconds(BETWEEN_SNAPSHOTS_MICROSECONDS);
    bool is_drained = drain_stop_at(drain, first.reserved, PACKET_SECONDS);
    take_snapshot(handle, context->device_state, &second);
    if (is_drained)
        write_pages(&context->in_flight, &first, &second);
    write_stalls(&context->in_flight, cause);
    write_waiters(&context->in_flight, &first, &second, has_timeout());
    snapshot_release(&first);
    snapshot_release(&second);
}

void contexts_dump_unfinished(enum rt_stall_cause cause) {
    CUcontext handle = NULL;
    for (struct context *context = NULL; (context = next_open_context(context, &handle));) {
        pthread_mutex_lock(&context->dump_lock);
        if (cause == RT_STALL_FAULT)
            dump_if_faulted(context, handle);
        else
            dump_unfinished(context, handle, cause);
        pthread_mutex_unlock(&context->dump_lock);
    }
}
