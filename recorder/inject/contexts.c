#include "recorder/inject/contexts.h"

#include "recorder/inject/context_memory.h"
#include "recorder/inject/output.h"
#include "recorder/inject/rescue.h"
#include "recorder/selection/choices.h"
#include "recorder/settings.h"
#include "support/system.h"

#include <stdlib.h>

enum {
    DEVICE_NAME_BYTES = 256,
};

/* How long closing waits for a silent kernel that the program did not wait for. */
#define PATIENCE_SECONDS 5.0
#define PATIENCE_BEFORE_ASKING_SECONDS 0.05

/* How long an exiting program waits for one that keeps sending, which may be meant to run for ever.
 */
#define EXIT_SECONDS 60.0

static atomic_uint_fast64_t last_id;
static atomic_uint_fast64_t last_abandoned_id;
static _Atomic(struct context *) contexts; /* They are only ever added, at the front. */

void context_created(CUcontext handle) {
    struct context *context = allocate_or_fail(1, sizeof *context);
    if (!context)
        return;
    context->handle = handle;
    context->id = ++last_id;
    pthread_mutex_init(&context->rescue_lock, NULL);
    flights_init(&context->flights);
    context->flights.drops_strays = selection()->omits_launches;
    if (!context_set_up(context)) {
        free(context);
        return;
    }
    while (!atomic_compare_exchange_weak(&contexts, &context->next, context))
        continue;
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

bool has_timeout(void) {
    return getenv(TIMEOUT_VARIABLE);
}

/* The open context after `context`, or the first. */
static struct context *next_open(const struct context *context, CUcontext *handle) {
    struct context *next = context ? context->next : contexts;
    while (next && !(*handle = next->handle))
        next = next->next;
    return next;
}

void contexts_find_faults(void) {
    CUcontext handle = NULL;
    for (struct context *context = NULL; (context = next_open(context, &handle));) {
        pthread_mutex_lock(&context->rescue_lock);
        rescue_if_faulted(context, handle);
        pthread_mutex_unlock(&context->rescue_lock);
    }
}

bool contexts_are_stalled(double seconds) {
    CUcontext handle = NULL;
    for (struct context *context = NULL; (context = next_open(context, &handle));)
        if (context->drain && flights_stalled_seconds(&context->flights) >= seconds)
            return true;
    return false;
}

void contexts_rescue(enum rt_stall_cause cause) {
    CUcontext handle = NULL;
    for (struct context *context = NULL; (context = next_open(context, &handle));) {
        pthread_mutex_lock(&context->rescue_lock);
        rescue(context, handle, cause);
        pthread_mutex_unlock(&context->rescue_lock);
    }
}

/* A program may exit without asking how its last kernel went. */
static void find_unreported_faults(void) {
    for (double start = seconds_now(); last_abandoned_id < last_id && contexts_are_stalled(0);) {
        if (seconds_now() - start > PATIENCE_BEFORE_ASKING_SECONDS) {
            contexts_find_faults();
            return;
        }
        sleep_microseconds(100);
    }
}

void context_close(CUcontext handle) {
    if (!handle)
        find_unreported_faults();
    CUcontext open = NULL;
    for (struct context *context = NULL; (context = next_open(context, &open));) {
        if ((handle && open != handle) || !atomic_exchange(&context->handle, NULL))
            continue;
        pthread_mutex_lock(&context->rescue_lock);
        struct drain *drain = atomic_exchange(&context->drain, NULL);
        pthread_mutex_unlock(&context->rescue_lock);
        if (drain && !handle)
            drain_set_deadline(drain, EXIT_SECONDS);
        drain_stop(drain, context->id <= last_abandoned_id ? 0 : PATIENCE_SECONDS);
    }
}
