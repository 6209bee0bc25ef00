#include "recorder/transport/hang_dump.h"

#include "recorder/output/output.h"
#include "recorder/output/threads.h"
#include "support/system.h"

#include <stddef.h>
#include <stdlib.h>

#define LOOK_SECONDS 1.5

enum {
    SLOTS_AT_ONCE = 256,
};

struct job {
    CUcontext handle;
    uintptr_t state;
    Sanitizer_StreamHandle stream;
    struct look look;
    enum look_result result;
};

bool is_kernel_fault(int code) {
    return code == CUDA_ERROR_ILLEGAL_ADDRESS || code == CUDA_ERROR_LAUNCH_TIMEOUT ||
           code == CUDA_ERROR_ASSERT || code == CUDA_ERROR_TENSOR_MEMORY_LEAK ||
           (code >= CUDA_ERROR_HARDWARE_STACK_ERROR && code <= CUDA_ERROR_LAUNCH_FAILED);
}

static bool read_state(const struct job *job, size_t offset, void *target, size_t size) {
    void *source = (void *)(job->state + offset); /* NOLINT(performance-no-int-to-ptr) */
    return target && nvidia.sanitizerMemcpyDeviceToHost(target, source, size, job->stream) ==
                         SANITIZER_SUCCESS;
}

static bool read_slots(struct job *job) {
    struct look *look = &job->look;
    struct warp_slot *slots = malloc(SLOTS_AT_ONCE * sizeof *slots);
    look->warps = calloc(look->warp_count, sizeof *look->warps);
    bool is_read = look->warps;
    for (size_t i = 0; is_read && i < look->warp_count; i++) {
        size_t left = look->warp_count - i;
        if (i % SLOTS_AT_ONCE == 0)
            is_read = read_state(job, SLOTS_OFFSET + i * sizeof *slots, slots,
                                 (left < SLOTS_AT_ONCE ? left : SLOTS_AT_ONCE) * sizeof *slots);
        if (is_read)
            view_slot(&slots[i % SLOTS_AT_ONCE], &look->warps[i]);
    }
    free(slots);
    return is_read;
}

static bool read_marks(struct job *job) {
    struct look *look = &job->look;
    look->marks = calloc(look->mark_count, sizeof *look->marks);
    return read_state(job, MARKS_OFFSET, look->marks, look->mark_count * sizeof *look->marks);
}

/* The pool's position comes last, so that it covers all that the slots have sent. */
static bool read_all(struct job *job, CUstream stream) {
    return nvidia.sanitizerGetStreamHandle(job->handle, stream, &job->stream) ==
               SANITIZER_SUCCESS &&
           (!job->look.warp_count || read_slots(job)) &&
           (!job->look.mark_count || read_marks(job)) &&
           read_state(job, offsetof(struct device_state, ring.reserved), &job->look.reserved,
                      sizeof job->look.reserved);
}

static void *run(void *argument) {
    struct job *job = argument;
    CUstream stream = NULL;
    this_thread.is_in_recorder = true;
    nvidia.cuCtxSetCurrent(job->handle);
    CUresult status = nvidia.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING);
    if (status == CUDA_SUCCESS) {
        job->result = read_all(job, stream) ? LOOK_TAKEN : LOOK_FAILED;
        status = nvidia.cuStreamQuery(stream);
        nvidia.cuStreamDestroy_v2(stream);
    }
    job->result = is_kernel_fault((int)status) ? LOOK_FOUND_FAULT : job->result;
    return NULL;
}

enum look_result take_look(CUcontext handle, uintptr_t device_state, struct look *look) {
    struct job *job = allocate_or_fail(1, sizeof *job);
    pthread_t thread;
    if (job)
        *job = (struct job){handle, device_state, .look = *look};
    *look = (struct look){0};
    if (!job || !start_thread(&thread, run, job)) {
        free(job);
        return LOOK_FAILED;
    }
    struct timespec deadline = deadline_in(LOOK_SECONDS);
    if (pthread_timedjoin_np(thread, NULL, &deadline) != 0) {
        pthread_detach(thread); /* It keeps the job. */
        return LOOK_FAILED;
    }
    enum look_result result = job->result;
    if (result == LOOK_TAKEN)
        *look = job->look;
    else
        look_release(&job->look);
    free(job);
    return result;
}

enum {
    /* A warp that has not moved for this long counts as stuck. */
    BETWEEN_LOOKS_MICROSECONDS = 100000,
};

/* For a packet that a warp has begun to write. */
#define PACKET_SECONDS 0.5
#define HUNG_SECONDS 1.0

struct engines {
    bool has_binary, has_inline;
};

static void note_engine(const struct flight *flight, void *context) {
    struct engines *engines = context;
    bool is_inline = rt_unpack(flight->name, RING_PACKET_IS_LOGGED);
    engines->has_inline |= is_inline;
    engines->has_binary |= !is_inline;
}

static void stop_blindly(struct context *context, struct drain *drain, enum rt_stall_cause cause) {
    drain_stop_at(drain, drain_horizon(drain), 0);
    write_stalls(&context->flights, cause);
    output_flush();
}

void rescue_if_faulted(struct context *context, CUcontext handle) {
    if (!context->drain || !context->flights.count ||
        take_look(handle, context->device_state, &(struct look){0}) != LOOK_FOUND_FAULT)
        return;
    struct drain *drain = atomic_exchange(&context->drain, NULL);
    if (drain)
        stop_blindly(context, drain, RT_STALL_FAULT);
}

void rescue(struct context *context, CUcontext handle, enum rt_stall_cause cause) {
    struct drain *drain = context->flights.count ? atomic_exchange(&context->drain, NULL) : NULL;
    if (!drain)
        return;
    struct engines engines = {0};
    flights_visit(&context->flights, note_engine, &engines);
    if (engines.has_inline && !has_timeout() &&
        flights_stalled_seconds(&context->flights) > HUNG_SECONDS)
        message("to see where the threads of a hung kernel wait, record it with --timeout");
    struct look first = {.warp_count = engines.has_binary ? context->slot_count : 0,
                         .mark_count = engines.has_inline && has_timeout() ? MARK_COUNT : 0};
    struct look second = first;
    enum look_result result = take_look(handle, context->device_state, &first);
    if (result != LOOK_TAKEN) {
        stop_blindly(context, drain, result == LOOK_FOUND_FAULT ? RT_STALL_FAULT : cause);
        return;
    }
    sleep_microseconds(BETWEEN_LOOKS_MICROSECONDS);
    bool is_drained = drain_stop_at(drain, first.reserved, PACKET_SECONDS);
    take_look(handle, context->device_state, &second);
    if (is_drained)
        write_pages(&context->flights, &first, &second);
    write_stalls(&context->flights, cause);
    write_waiters(&context->flights, &first, &second, has_timeout());
    look_release(&first);
    look_release(&second);
}
