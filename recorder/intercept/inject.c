/* The injected library's entry point, which the driver calls in the recorded program, and the one
 * callback through which the Sanitizer API reports all that the program does. It hands each event
 * to the module of this folder that records it. */
#include "recorder/allocators/allocators.h"
#include "recorder/code/rewrite/probe_tasks.h"
#include "recorder/config/selection/selection.h"
#include "recorder/config/settings.h"
#include "recorder/engines/engine.h"
#include "recorder/host/sections.h"
#include "recorder/host/watch.h"
#include "recorder/intercept/api_calls.h"
#include "recorder/intercept/graphs.h"
#include "recorder/intercept/host_work.h"
#include "recorder/intercept/launch_calls.h"
#include "recorder/intercept/shutdown.h"
#include "recorder/output/output.h"
#include "recorder/output/stacks.h"
#include "recorder/output/threads.h"
#include "recorder/transport/contexts.h"
#include "support/paths.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

int InitializeInjection(void);

static const char *patches_path;
static uint64_t pool_bytes;

static void on_resource(Sanitizer_CallbackId id, const void *data) {
    const Sanitizer_ResourceContextData *context = data;
    const Sanitizer_ResourceModuleData *module = data;
    switch (id) {
    case SANITIZER_CBID_RESOURCE_CONTEXT_CREATION_STARTING:
        engines_context_starting();
        break;
    case SANITIZER_CBID_RESOURCE_CONTEXT_CREATION_FINISHED:
        if (engines_prepare_context(context->context, patches_path))
            context_created(context->context, pool_bytes);
        legacy_stream_created(context->context);
        allocators_follow_callers();
        break;
    case SANITIZER_CBID_RESOURCE_CONTEXT_DESTROY_STARTING:
        host_waited(context->context, NULL);
        context_memory_ending(context->context);
        watch_context_ending(context_id(context->context));
        context_close(context->context);
        break;
    case SANITIZER_CBID_RESOURCE_STREAM_DESTROY_STARTING:
        stream_ending(((const Sanitizer_ResourceStreamData *)data)->context);
        break;
    case SANITIZER_CBID_RESOURCE_MODULE_LOADED:
        add_module(module, NULL);
        allocators_follow_callers();
        break;
    case SANITIZER_CBID_RESOURCE_MODULE_UNLOAD_STARTING:
        module_unloading(module->module);
        break;
    default:
        memory_reported(id, data);
    }
}

static void on_synchronized(Sanitizer_CallbackId id, const Sanitizer_SynchronizeData *data) {
    bool of_stream = id == SANITIZER_CBID_SYNCHRONIZE_STREAM_SYNCHRONIZED;
    host_waited(data->context, of_stream ? data->hStream : NULL);
    struct context *context = of_stream ? NULL : context_find(data->context);
    if (context)
        context->in_flight.is_over = true;
}

static void dispatch(Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id, const void *data) {
    bool is_launch = domain == SANITIZER_CB_DOMAIN_LAUNCH && id == SANITIZER_CBID_LAUNCH_BEGIN;
    if (has_shut_down()) {
        if (is_launch)
            recording_failed("a kernel was launched while the program was exiting");
    } else if (is_launch) {
        kernel_launching(data);
    } else if (domain == SANITIZER_CB_DOMAIN_DRIVER_API) {
        api_call_reported(RT_API_DRIVER, id, data);
    } else if (domain == SANITIZER_CB_DOMAIN_RUNTIME_API) {
        api_call_reported(RT_API_RUNTIME, id, data);
    } else if (domain == SANITIZER_CB_DOMAIN_RESOURCE) {
        on_resource(id, data);
    } else if (domain == SANITIZER_CB_DOMAIN_SYNCHRONIZE) {
        on_synchronized(id, data);
    } else if (domain == SANITIZER_CB_DOMAIN_GRAPHS) {
        graph_reported(id, data);
    } else if (domain == SANITIZER_CB_DOMAIN_MEMCPY) {
        copy_starting(data);
    } else if (domain == SANITIZER_CB_DOMAIN_MEMSET) {
        fill_starting(data);
    } else if (domain == SANITIZER_CB_DOMAIN_EVENTS) {
        event_used(id, data);
    }
    /* The pool goes with its context, and the thread that shuts down may still be draining it. */
    if (domain == SANITIZER_CB_DOMAIN_RESOURCE &&
        id == SANITIZER_CBID_RESOURCE_CONTEXT_DESTROY_STARTING && has_shut_down())
        shut_down();
}

static bool takes_fast_path(struct thread_state *thread, Sanitizer_CallbackDomain domain,
                            Sanitizer_CallbackId id, const void *data) {
    if (domain == SANITIZER_CB_DOMAIN_DRIVER_API)
        return try_fast_path(thread, RT_API_DRIVER, id, data);
    return domain == SANITIZER_CB_DOMAIN_RUNTIME_API &&
           try_fast_path(thread, RT_API_RUNTIME, id, data);
}

/* A second module's literals lie in memory that the trace must know of. */
static bool is_about_module_memory(Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id,
                                   const Sanitizer_ResourceMemoryData *data) {
    return domain == SANITIZER_CB_DOMAIN_RESOURCE &&
           (id == SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_ALLOC ||
            id == SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_FREE) &&
           (data->flags & SANITIZER_MEMORY_FLAG_MODULE) && !has_shut_down();
}

/* A thread that was cancelled in here could take a lock with it that the drain needs. */
static void SANITIZERAPI on_callback(void *unused, Sanitizer_CallbackDomain domain,
                                     Sanitizer_CallbackId id, const void *data) {
    (void)unused;
    struct thread_state *thread = &this_thread;
    if (thread->is_in_recorder && is_about_module_memory(domain, id, data))
        memory_reported(id, data);
    if (is_forked_child() || thread->is_in_recorder || takes_fast_path(thread, domain, id, data))
        return;
    int program_errno = errno;
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    thread->is_in_recorder = thread->call_had_effect = true;
    budget_count_work(1);
    dispatch(domain, id, data);
    budget_count_work(-1);
    thread->is_in_recorder = false;
    pthread_setcancelstate(cancel_state, NULL);
    errno = program_errno;
}

static void write_process(void) {
    char *program = realpath("/proc/self/exe", NULL);
    output_process((struct rt_process){
        .program = program ? basename(program) : NULL,
        .kinds = ((UINT64_C(2) << RT_RECORD_UNSEEN) - (UINT64_C(1) << RT_RECORD_PROCESS)) |
                 UINT64_C(1) << RT_RECORD_SUBALLOCATION,
        .flags = getenv(LEAKS_VARIABLE) ? RT_PROCESS_CHECKS_LEAKS : 0,
    });
    free(program);
}

static bool start_selection(void) {
    bool is_started = selection_start() && probes_start();
    if (!is_started)
        recording_failed("the options of the recording cannot be read");
    return is_started;
}

int InitializeInjection(void) {
    static atomic_flag started = ATOMIC_FLAG_INIT;
    const char *trace = getenv(TRACE_VARIABLE);
    const char *sanitizer = getenv(SANITIZER_VARIABLE);
    pool_bytes = number_setting(POOL_VARIABLE);
    if (!trace || !sanitizer || pool_bytes < sizeof(uint64_t[RING_ALIGN_WORDS]) ||
        (pool_bytes & (pool_bytes - 1))) {
        message("not recording: start the program with 'racetape record', and keep its "
                "RACETAPE_ variables in the environment");
        return 1;
    }
    Dl_info self;
    if (atomic_flag_test_and_set(&started) || !dladdr(&started, &self) || !output_open(trace))
        return 1;
    write_process();
    if (!stacks_start() || !start_selection()) {
        output_close();
        return 1;
    }
    sections_start();
    allocators_start();
    watch_start();
    patches_path = path_beside(self.dli_fname, PATCHES_FILE);
    if (nvidia_load(sanitizer))
        nvidia_subscribe(on_callback);
    shutdown_arm();
    return 1;
}
