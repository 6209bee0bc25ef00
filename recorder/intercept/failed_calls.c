/* Writes each call that fails, and later what the program made of it. */
#include "recorder/intercept/api_calls.h"

#include "recorder/host/sections.h"
#include "recorder/output/output.h"
#include "recorder/output/stacks.h"
#include "support/vector.h"

#include <pthread.h>

enum {
    MOST_OPEN_FAILURES = 1024, /* Then they are forgotten. */
};

/* The first parameter of these calls is their subject: where the result goes, or an instance. */
enum role {
    MAY_BE_RETRIED = 1,
    RETRIES = 2,
    USES_SUBJECT = 4,
};

static const struct call_rule calls[] = {
    {"cu?(da)@(Malloc|HostAlloc|MemAlloc|MemHostAlloc|MemCreate|MemAddressReserve|Array?(3D)Create|"
     "?(Mem)HostRegister|ModuleLoad|LibraryLoad|GraphExecUpdate)*",
     MAY_BE_RETRIED | RETRIES},
    {"cu?(da)GraphExec*SetParams*", MAY_BE_RETRIED},
    {"cu?(da)GraphExecDestroy*", RETRIES},
    {"cu?(da)GraphLaunch*", USES_SUBJECT},
    {"*"},
};

static const struct {
    int code;
    const char *name;
} runtime_errors[] = {
#include "runtime_errors.inc"
};

struct open_failure {
    uint64_t subject, stack, code;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static VECTOR(struct open_failure) open_failures;

static int role_of(enum rt_api api, Sanitizer_CallbackId id, const Sanitizer_CallbackData *call) {
    static struct rule_cache by_id[2];
    return find_rule(calls, &by_id[api == RT_API_DRIVER], id, call->functionName)->role;
}

bool may_retry_call(enum rt_api api, Sanitizer_CallbackId id, const Sanitizer_CallbackData *call) {
    return call->callbackSite == SANITIZER_API_EXIT && (role_of(api, id, call) & RETRIES);
}

static const char *error_name(enum rt_api api, int code) {
    const char *name = NULL;
    for (size_t i = 0; api == RT_API_RUNTIME && !name && i < COUNT_OF(runtime_errors); i++)
        if (runtime_errors[i].code == code)
            name = runtime_errors[i].name;
    if (!name)
        nvidia.cuGetErrorName((CUresult)code, &name);
    return name;
}

static void write_outcomes(uint64_t subject, enum rt_outcome kind) {
    pthread_mutex_lock(&lock);
    FOR_EACH (failure, open_failures)
        if (failure->subject == subject)
            output_record(&(struct rt_record){
                RT_RECORD_API_OUTCOME, .api_outcome = {failure->stack, failure->code, kind}});
    KEEP_IF(failure, open_failures, failure->subject != subject);
    pthread_mutex_unlock(&lock);
}

void write_call_result(enum rt_api api, Sanitizer_CallbackId id, const Sanitizer_CallbackData *call,
                       int code) {
    int role = call->functionParams ? role_of(api, id, call) : 0;
    if (code == 0 && (role & (RETRIES | USES_SUBJECT)))
        write_outcomes(number_parameter(call, 0),
                       role & RETRIES ? RT_OUTCOME_RETRIED : RT_OUTCOME_IGNORED);
    /* Programs poll for readiness by the million. */
    if (code == 0 || code == CUDA_ERROR_NOT_READY)
        return;
    struct rt_api_error error = {api,
                                 call->functionName,
                                 (uint32_t)code,
                                 error_name(api, code),
                                 capture_stack(),
                                 current_section()};
    output_record(&(struct rt_record){RT_RECORD_API_ERROR, .api_error = error});
    pthread_mutex_lock(&lock);
    open_failures.count %= MOST_OPEN_FAILURES;
    if ((role & MAY_BE_RETRIED) &&
        !TRY_PUSH(open_failures,
                  ((struct open_failure){number_parameter(call, 0), error.stack, error.code})))
        report_out_of_memory();
    pthread_mutex_unlock(&lock);
}
