#include "recorder/engines/quiescence.h"

#include "recorder/output/threads.h"
#include "recorder/transport/drain_wait.h"
#include "support/system.h"

#include <assert.h>

/* Changes of code, and waits in vain for them, are paid from an allowance that grows with time. */
#define ALLOWED_SHARE 0.2
#define FIRST_ALLOWANCE_SECONDS 0.5
#define LARGEST_ALLOWANCE_SECONDS 2.0

static const struct timeout timeouts[] = {
    [ONLY_IF_IDLE] = {0.001, 0.001}, [IF_AFFORDABLE] = {2, 30}, [REQUIRED] = {10, 60}};

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_mutex_t capture_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int captures;                                        /* Changes under capture_lock. */
static pthread_mutex_t allowance_lock = PTHREAD_MUTEX_INITIALIZER; /* Guards the next two. */
static double allowance = FIRST_ALLOWANCE_SECONDS;
static double counted_at;
static _Thread_local unsigned depth;
static _Thread_local bool is_changing_code;
static _Thread_local double change_began_at;

void quiescence_enter(void) {
    if (depth++ == 0)
        pthread_rwlock_rdlock(&lock);
}

/* The call that loaded the recorder leaves without having entered. */
void quiescence_leave(void) {
    if (depth > 0 && --depth == 0)
        pthread_rwlock_unlock(&lock);
}

static bool await_event(const struct context *context, CUevent event, struct timeout timeout) {
    struct drain_wait wait = {context->drained, timeout};
    CUresult status = CUDA_SUCCESS;
    while ((status = nvidia.cuEventQuery(event)) == CUDA_ERROR_NOT_READY && wait_a_moment(&wait))
        continue;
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

/* Recording an event would invalidate a capture. */
static bool record_event(const struct context *context, CUevent event) {
    pthread_mutex_lock(&capture_lock);
    bool is_recorded =
        !is_capturing() && nvidia.cuCtxRecordEvent(context->handle, event) == CUDA_SUCCESS;
    pthread_mutex_unlock(&capture_lock);
    return is_recorded;
}

/* In the usual mode, asking for an event would invalidate a capture that begins meanwhile. */
static bool await_idle(const struct context *context, struct timeout timeout) {
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    CUevent event = NULL;
    if (nvidia.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS)
        return false;
    nvidia.cuThreadExchangeStreamCaptureMode(&mode);
    bool is_idle = record_event(context, event) && await_event(context, event, timeout);
    nvidia.cuThreadExchangeStreamCaptureMode(&mode);
    nvidia.cuEventDestroy_v2(event);
    return is_idle;
}

static bool lock_exclusively(double seconds) {
    struct timespec deadline = deadline_in(seconds);
    return pthread_rwlock_timedwrlock(&lock, &deadline) == 0;
}

static void return_to_shared(void) {
    pthread_rwlock_unlock(&lock);
    pthread_rwlock_rdlock(&lock);
}

/* The first wait lets other threads launch what the running kernels wait for. */
static bool quiesce(struct context *context, struct timeout timeout) {
    pthread_rwlock_unlock(&lock);
    if (!await_idle(context, timeout) || !lock_exclusively(timeout.silent_seconds)) {
        pthread_rwlock_rdlock(&lock);
        return false;
    }
    if (await_idle(context, timeout))
        return true;
    return_to_shared();
    return false;
}

/* Returns whether some of the allowance is left. */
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

/* A wait that succeeds is free, since the GPU works meanwhile. Kernels that have once outlasted the
 * longest wait will do so again. */
bool begin_code_change(struct context *context, enum urgency urgency) {
    assert(!is_changing_code);
    if (urgency == REQUIRED && is_capturing())
        return false;
    if (urgency == REQUIRED && context->has_long_kernels)
        urgency = IF_AFFORDABLE;
    if (urgency == IF_AFFORDABLE && !spend(0))
        return false;
    double start = seconds_now();
    is_changing_code = quiesce(context, timeouts[urgency]);
    change_began_at = seconds_now();
    if (!is_changing_code)
        spend(2 * (change_began_at - start));
    if (!is_changing_code && urgency == REQUIRED)
        context->has_long_kernels = true;
    return is_changing_code;
}

void end_code_change(void) {
    assert(is_changing_code);
    is_changing_code = false;
    return_to_shared();
    spend(seconds_now() - change_began_at);
}
