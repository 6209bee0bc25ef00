#include "recorder/intercept/api_calls.h"

#include "recorder/config/selection/selection.h"
#include "recorder/engines/quiescence.h"
#include "recorder/intercept/driver_calls.h"
#include "recorder/intercept/graphs.h"
#include "recorder/intercept/launch_requests.h"
#include "recorder/intercept/launches.h"
#include "recorder/output/output.h"
#include "recorder/output/stacks.h"
#include "recorder/transport/contexts.h"
#include "recorder/transport/hang_dump.h"
#include "recorder/transport/nvidia.h"

#include <string.h>

static const struct {
    int code;
    const char *name;
} runtime_errors[] = {
#include "runtime_errors.inc"
};

static const char *error_name(enum rt_api api, int code) {
    const char *name = NULL;
    for (size_t i = 0; api == RT_API_RUNTIME && !name && i < COUNT_OF(runtime_errors); i++)
        if (runtime_errors[i].code == code)
            name = runtime_errors[i].name;
    if (!name)
        nvidia.cuGetErrorName((CUresult)code, &name);
    return name;
}

bool returns_status(const char *function) {
    return !strstr(function, "GetErrorString") && !strstr(function, "GetErrorName") &&
           !strstr(function, "CreateChannelDesc");
}

void write_if_failed(enum rt_api api, const char *function, int code) {
    /* Programs poll for readiness by the million. */
    if (code == 0 || code == CUDA_ERROR_NOT_READY || !returns_status(function))
        return;
    struct rt_api_error error = {api, function, (uint32_t)code, error_name(api, code),
                                 capture_stack()};
    output_record(&(struct rt_record){RT_RECORD_API_ERROR, .api_error = error});
}

static int result_of(const Sanitizer_CallbackData *call) {
    return call->functionReturnValue ? *(const int *)call->functionReturnValue : 0;
}

static void run_handlers(enum rt_api api, Sanitizer_CallbackId id,
                         const Sanitizer_CallbackData *call) {
    if (selection()->omits_launches)
        request_reported(api, id, call);
    if (api == RT_API_DRIVER)
        driver_call_reported(id, call);
}

static enum attention attention_to(enum rt_api api, Sanitizer_CallbackId id,
                                   const Sanitizer_CallbackData *call) {
    static _Atomic(enum attention) by_id[MAX_CALLS][2][2];
    if (id >= MAX_CALLS)
        return ATTENTION_FULL;
    bool is_driver = api == RT_API_DRIVER;
    _Atomic(enum attention) *known =
        &by_id[id][is_driver][call->callbackSite == SANITIZER_API_ENTER];
    if (*known == ATTENTION_UNKNOWN) {
        enum attention request =
            selection()->omits_launches ? attention_to_request(api, id, call) : ATTENTION_NONE;
        enum attention effect = is_driver ? attention_to_driver_call(id, call) : ATTENTION_NONE;
        *known = request > effect ? request : effect;
    }
    return *known;
}

/* True when the thread's outermost call has returned: what the runtime asks of the driver is its
 * own affair. The call that loaded the recorder may leave without having entered. */
static inline bool follow_call(struct thread_state *thread, enum attention attention,
                               enum rt_api api, Sanitizer_CallbackId id,
                               const Sanitizer_CallbackData *call) {
    bool enters = call->callbackSite == SANITIZER_API_ENTER;
    if (enters && thread->call_depth++ == 0 && thread->call_had_effect)
        launch_call_ended(false);
    if (attention >= ATTENTION_BRIEF) {
        thread->call_had_effect = true;
        run_handlers(api, id, call);
    } else if (attention == ATTENTION_GATE && enters) {
        gate_enter();
    } else if (attention == ATTENTION_GATE) {
        gate_leave();
    }
    return !enters && (thread->call_depth == 0 || --thread->call_depth == 0);
}

static bool ends_failure_or_graph(const struct thread_state *thread,
                                  const Sanitizer_CallbackData *call) {
    return call->callbackSite == SANITIZER_API_EXIT && thread->call_depth <= 1 &&
           (result_of(call) != 0 || (thread->call_had_effect && is_graph_call()));
}

bool pass_routine_call(struct thread_state *thread, enum rt_api api, Sanitizer_CallbackId id,
                       const Sanitizer_CallbackData *call) {
    enum attention attention = attention_to(api, id, call);
    if (attention == ATTENTION_FULL || ends_failure_or_graph(thread, call))
        return false;
    if (follow_call(thread, attention, api, id, call) && thread->call_had_effect) {
        thread->call_had_effect = false;
        launch_call_ended(false);
    }
    return true;
}

void api_call_reported(enum rt_api api, Sanitizer_CallbackId id,
                       const Sanitizer_CallbackData *call) {
    if (!follow_call(&this_thread, ATTENTION_FULL, api, id, call))
        return;
    this_thread.call_had_effect = false;
    int code = result_of(call);
    bool has_faulted = is_kernel_fault(code) && returns_status(call->functionName);
    if (code == CUDA_ERROR_OUT_OF_MEMORY)
        launch_lacked_memory();
    launch_call_ended(code != 0 && !has_faulted); /* A blocking launch reports its own fault. */
    graph_call_ended(code != 0);
    write_if_failed(api, call->functionName, code);
    if (has_faulted) {
        contexts_abandon_kernels();
        contexts_find_faults();
    }
}
