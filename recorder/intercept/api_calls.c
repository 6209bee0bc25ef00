#include "recorder/intercept/api_calls.h"

#include "format/fault_codes.h"
#include "recorder/engines/quiescence.h"
#include "recorder/intercept/graphs.h"
#include "recorder/intercept/host_work.h"
#include "recorder/intercept/launch_calls.h"
#include "recorder/transport/contexts.h"
#include "recorder/transport/nvidia.h"
#include "recorder/transport/pages.h"

#include <string.h>

/* A few calls return something else. */
static bool returns_status(const char *function) {
    return !strstr(function, "GetErrorString") && !strstr(function, "GetErrorName") &&
           !strstr(function, "CreateChannelDesc");
}

static int result_of(const Sanitizer_CallbackData *call) {
    return call->functionReturnValue ? *(const int *)call->functionReturnValue : 0;
}

static void run_handlers(enum rt_api api, Sanitizer_CallbackId id,
                         const Sanitizer_CallbackData *call) {
    request_reported(api, id, call);
    if (api == RT_API_DRIVER)
        driver_call_reported(id, call);
}

static enum handling handling_of(enum rt_api api, Sanitizer_CallbackId id,
                                 const Sanitizer_CallbackData *call) {
    static _Atomic(enum handling) by_id[MAX_CALLS][2][2];
    if (id >= MAX_CALLS)
        return HANDLING_FULL;
    bool is_driver = api == RT_API_DRIVER;
    _Atomic(enum handling) *cached =
        &by_id[id][is_driver][call->callbackSite == SANITIZER_API_ENTER];
    if (*cached == HANDLING_UNKNOWN) {
        enum handling request = handling_of_request(api, id, call);
        enum handling effect = is_driver ? handling_of_driver_call(id, call) : HANDLING_NONE;
        *cached = may_retry_call(api, id, call) ? HANDLING_FULL
                  : request > effect            ? request
                                                : effect;
    }
    return *cached;
}

/* True when the thread's outermost call has returned: what the runtime asks of the driver is not
 * the program's doing. The call that loaded the recorder may leave without having entered. */
static inline bool follow_call(struct thread_state *thread, enum handling handling, enum rt_api api,
                               Sanitizer_CallbackId id, const Sanitizer_CallbackData *call) {
    bool enters = call->callbackSite == SANITIZER_API_ENTER;
    if (enters && thread->call_depth++ == 0 && thread->call_had_effect)
        launch_call_ended(false);
    if (handling >= HANDLING_FAST) {
        thread->call_had_effect = true;
        run_handlers(api, id, call);
    } else if (handling == HANDLING_LOCK && enters) {
        quiescence_enter();
    } else if (handling == HANDLING_LOCK) {
        quiescence_leave();
    }
    return !enters && (thread->call_depth == 0 || --thread->call_depth == 0);
}

static bool ends_failure_or_graph(const struct thread_state *thread,
                                  const Sanitizer_CallbackData *call) {
    return call->callbackSite == SANITIZER_API_EXIT && thread->call_depth <= 1 &&
           (result_of(call) != 0 || (thread->call_had_effect && is_graph_call()));
}

bool try_fast_path(struct thread_state *thread, enum rt_api api, Sanitizer_CallbackId id,
                   const Sanitizer_CallbackData *call) {
    enum handling handling = handling_of(api, id, call);
    if (handling == HANDLING_FULL || ends_failure_or_graph(thread, call))
        return false;
    if (follow_call(thread, handling, api, id, call) && thread->call_had_effect) {
        thread->call_had_effect = false;
        launch_call_ended(false);
        pages_send_changes();
    }
    return true;
}

void api_call_reported(enum rt_api api, Sanitizer_CallbackId id,
                       const Sanitizer_CallbackData *call) {
    if (!follow_call(&this_thread, HANDLING_FULL, api, id, call))
        return;
    this_thread.call_had_effect = false;
    int code = result_of(call);
    bool has_faulted = is_kernel_fault(code) && returns_status(call->functionName);
    if (code == CUDA_ERROR_OUT_OF_MEMORY)
        launch_lacked_memory();
    launch_call_ended(code != 0 && !has_faulted); /* A blocking launch reports its own fault. */
    graph_call_ended(code != 0);
    pages_send_changes();
    if (code == 0 || returns_status(call->functionName))
        write_call_result(api, id, call, code);
    if (has_faulted) {
        contexts_abandon_kernels();
        contexts_dump_unfinished(RT_STALL_FAULT);
    }
}
