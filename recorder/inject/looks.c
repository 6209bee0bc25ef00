#include "recorder/inject/looks.h"

#include "recorder/inject/output.h"
#include "recorder/inject/thread.h"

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
