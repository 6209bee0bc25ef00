#include "recorder/engines/quiescence.h"

#include "recorder/output/threads.h"
#include "support/system.h"

enum {
    POLL_MICROSECONDS = 20,
};

static pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;
static pthread_mutex_t capture_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int captures; /* Changes under capture_lock. */
static _Thread_local unsigned depth;

void gate_enter(void) {
    if (depth++ == 0)
        pthread_rwlock_rdlock(&gate);
}

/* The call that loaded the recorder leaves without having entered. */
void gate_leave(void) {
    if (depth > 0 && --depth == 0)
        pthread_rwlock_unlock(&gate);
}

static bool await_event(const struct context *context, CUevent event, struct patience patience) {
    double start = seconds_now();
    double moved_at = start;
    uint64_t drained = 0;
    CUresult status = CUDA_SUCCESS;
    while ((status = nvidia.cuEventQuery(event)) == CUDA_ERROR_NOT_READY) {
        double now = seconds_now();
        uint64_t present = __atomic_load_n(context->drained, __ATOMIC_RELAXED);
        moved_at = present == drained ? moved_at : now;
        drained = present;
        if (now - moved_at >= patience.silent_seconds || now - start >= patience.seconds)
            break;
        sleep_microseconds(POLL_MICROSECONDS);
    }
    return status == CUDA_SUCCESS;
}

void count_captures(int change) {
    pthread_mutex_lock(&capture_lock);
    captures += captures + change < 0 ? 0 : change;
    pthread_mutex_unlock(&capture_lock);
}

bool is_capturing(void) {
    return captures > 0;
}

/* It would spoil a capture. */
static bool record_event(const struct context *context, CUevent event) {
    pthread_mutex_lock(&capture_lock);
    bool is_recorded =
        !is_capturing() && nvidia.cuCtxRecordEvent(context->handle, event) == CUDA_SUCCESS;
    pthread_mutex_unlock(&capture_lock);
    return is_recorded;
}

/* In the usual mode, asking for an event would spoil a capture that begins meanwhile. */
static bool await_rest(const struct context *context, struct patience patience) {
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    CUevent event = NULL;
    if (nvidia.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS)
        return false;
    nvidia.cuThreadExchangeStreamCaptureMode(&mode);
    bool is_at_rest = record_event(context, event) && await_event(context, event, patience);
    nvidia.cuThreadExchangeStreamCaptureMode(&mode);
    nvidia.cuEventDestroy_v2(event);
    return is_at_rest;
}

static bool take_gate(double seconds) {
    struct timespec deadline = deadline_in(seconds);
    return pthread_rwlock_timedwrlock(&gate, &deadline) == 0;
}

/* The first wait lets other threads launch what the running kernels wait for. */
bool gate_close(struct context *context, struct patience patience) {
    pthread_rwlock_unlock(&gate);
    if (!await_rest(context, patience) || !take_gate(patience.silent_seconds)) {
        pthread_rwlock_rdlock(&gate);
        return false;
    }
    if (await_rest(context, patience))
        return true;
    gate_open();
    return false;
}

void gate_open(void) {
    pthread_rwlock_unlock(&gate);
    pthread_rwlock_rdlock(&gate);
}
