/* The entry point that the driver calls in the profiled program, and CUPTI's callback. The part is
 * saved all along, since a program may end without running its exit handlers. */
#include "recorder/profile/collector/collector.h"
#include "recorder/config/settings.h"
#include "recorder/profile/collector/part.h"
#include "support/message.h"
#include "support/system.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#define DRAIN_MICROSECONDS 100000
#define LONGEST_UNSAVED_SECONDS 10.0
#define UNSAVED_SHARE 0.1 /* Of the run so far. */

int InitializeInjection(void);

static pthread_mutex_t saver_lock = PTHREAD_MUTEX_INITIALIZER; /* Held while the saver works. */
static atomic_bool is_exiting;
static pid_t profiled_process; /* A forked child inherits the exit handlers. */
static uint64_t interval_cycles;

static void finish(void) {
    if (getpid() != profiled_process || atomic_exchange(&is_exiting, true))
        return;
    pthread_mutex_lock(&saver_lock);
    activity_flush(true);
    sampler_stop(NULL);
    if (samplers_have_failed() && !part_has_launches()) {
        message("the program ended before timings were taken; profile with --interval 0");
        part_fail();
    }
    part_save();
    pthread_mutex_unlock(&saver_lock);
}

static void on_resource(CUpti_CallbackId id, const CUpti_ResourceData *data) {
    if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) {
        /* Sampling loads libraries, whose destructors must not run first. */
        if (interval_cycles && sampler_start(data->context, interval_cycles))
            atexit(finish);
    } else if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
        sampler_stop(data->context);
    } else if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED) {
        save_cubin(data->resourceDescriptor);
        samplers_drain(); /* It may have the addresses of an unloaded one. */
    }
}

static void CUPTIAPI on_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                 const void *data) {
    (void)unused;
    const CUpti_CallbackData *call = data;
    int program_errno = errno;
    if (is_exiting)
        return;
    if (domain == CUPTI_CB_DOMAIN_RESOURCE)
        on_resource(id, data);
    else if (domain == CUPTI_CB_DOMAIN_DRIVER_API && call->callbackSite == CUPTI_API_ENTER)
        image_loading(id, call->functionParams);
    errno = program_errno;
}

static CUptiResult subscribe(void) {
    static const CUpti_CallbackId resources[] = {CUPTI_CBID_RESOURCE_CONTEXT_CREATED,
                                                 CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
                                                 CUPTI_CBID_RESOURCE_MODULE_LOADED};
    CUpti_SubscriberHandle subscriber = NULL;
    CUptiResult result = cupti.cuptiSubscribe(&subscriber, on_callback, NULL);
    for (size_t i = 0; !result && i < COUNT_OF(resources); i++)
        result = cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, resources[i]);
    return result ? result : watch_images(subscriber);
}

static bool attach(void) {
    CUptiResult result = subscribe();
    result = result ? result : activity_start();
    if (result)
        message("cannot profile: %s. Detach any other profiler or debugger, and check that CUPTI "
                "is as new as the driver",
                cupti_error_name(result));
    return !result;
}

/* CUPTI has detached itself, or may yet keep its subscriber. Launches in between are lost. */
static void attach_again(void) {
    subscribe();
    CUptiResult result = activity_start();
    if (result) {
        message("cannot take timings either (%s); profile with --interval 0",
                cupti_error_name(result));
        part_fail();
    }
}

static void *save_periodically(void *unused) {
    (void)unused;
    double start = seconds_now();
    for (double due = start; !is_exiting; sleep_microseconds(DRAIN_MICROSECONDS)) {
        pthread_mutex_lock(&saver_lock);
        double now = seconds_now();
        if (!is_exiting && samplers_have_failed())
            attach_again();
        if (!is_exiting)
            samplers_drain();
        if (!is_exiting && now >= due) {
            activity_flush(false);
            double wait = fmin((now - start) * UNSAVED_SHARE, LONGEST_UNSAVED_SECONDS);
            due = now + (part_save() ? wait : HUGE_VAL);
        }
        pthread_mutex_unlock(&saver_lock);
    }
    return NULL;
}

static void start_saver(void) {
    pthread_t saver;
    if (start_thread_without_signals(&saver, save_periodically, NULL) == 0)
        pthread_detach(saver);
}

int InitializeInjection(void) {
    static atomic_flag has_started = ATOMIC_FLAG_INIT;
    const char *parts = getenv(PARTS_VARIABLE);
    const char *library = getenv(CUPTI_VARIABLE);
    if (!parts || !library) {
        message("not profiling: start the program with 'racetape profile', and keep its "
                "RACETAPE_ variables in the environment");
        return 1;
    }
    if (atomic_flag_test_and_set(&has_started) || !part_open(parts))
        return 1;
    interval_cycles = number_setting(INTERVAL_VARIABLE);
    profiled_process = getpid();
    if (cupti_load(library) && attach()) {
        start_saver();
        atexit(finish);
    } else {
        part_fail();
    }
    return 1;
}
