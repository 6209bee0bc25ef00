#include "recorder/inject/api_calls.h"

#include "recorder/inject/contexts.h"
#include "recorder/inject/driver_calls.h"
#include "recorder/inject/graphs.h"
#include "recorder/inject/launches.h"
#include "recorder/inject/looks.h"
#include "recorder/inject/output.h"
#include "recorder/inject/requests.h"
#include "recorder/inject/stacks.h"
#include "recorder/selection/choices.h"

#include <string.h>

static const struct {
    int code;
    const char *name;
} runtime_errors[] = {
#include "runtime_errors.inc"
};

/* What the runtime asks of the driver is its own affair. */
static _Thread_local unsigned depth;

static const char *error_name(enum rt_api api, int code) {
    const char *name = NULL;
    for (size_t i = 0; api == RT_API_RUNTIME && !name && i < COUNT_OF(runtime_errors); i++)
        if (runtime_errors[i].code == code)
            name = runtime_errors[i].name;
    if (!name)
        nvidia.cuGetErrorName((CUresult)code, &name);
    return name;
}

/* The few calls that return something else than a status. */
static bool returns_status(const char *function) {
    return !strstr(function, "GetErrorString") && !strstr(function, "GetErrorName") &&
           !strstr(function, "CreateChannelDesc");
}

static void write_failure(enum rt_api api, const char *function, int code) {
    struct rt_api_error error = {api, function, (uint32_t)code, error_name(api, code),
                                 capture_stack()};
    output_record(&(struct rt_record){RT_RECORD_API_ERROR, .api_error = error});
}

void api_call_reported(enum rt_api api, Sanitizer_CallbackId id,
                       const Sanitizer_CallbackData *call) {
    bool enters = call->callbackSite == SANITIZER_API_ENTER;
    if (enters && depth++ == 0)
        launch_call_ended(false);
    if (selection()->omits_launches)
        request_reported(api, id, call);
    if (api == RT_API_DRIVER)
        driver_call_reported(id, call);
    if (enters)
        return;
    /* The call that loaded the recorder may leave without having entered. */
    if (depth > 0 && --depth > 0)
        return;
    int code = call->functionReturnValue ? *(const int *)call->functionReturnValue : 0;
    bool has_faulted = is_kernel_fault(code) && returns_status(call->functionName);
    if (code == CUDA_ERROR_OUT_OF_MEMORY)
        launch_lacked_memory();
    launch_call_ended(code != 0 && !has_faulted); /* A blocking launch reports its own fault. */
    graph_call_ended(code != 0);
    /* Programs poll for readiness by the million. */
    if (code != 0 && code != CUDA_ERROR_NOT_READY && returns_status(call->functionName))
        write_failure(api, call->functionName, code);
    if (has_faulted) {
        contexts_abandon_kernels();
        contexts_find_faults();
    }
}
