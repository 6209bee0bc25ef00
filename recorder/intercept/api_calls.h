/* Follows the nested calls of the driver and runtime APIs. It hands each to driver_calls.c and
 * launch_requests.c, and ends what the thread's outermost call has begun when that returns. */
#ifndef RACETAPE_INTERCEPT_API_CALLS_H
#define RACETAPE_INTERCEPT_API_CALLS_H

#include "racetape/records.h"
#include "recorder/output/threads.h"
#include "recorder/transport/nvidia.h"

#include <fnmatch.h>
#include <stdatomic.h>

/* One call of a library may cause dozens of callbacks. This does all that most of them need, with
 * no cancellation point and no change to errno. After false, api_call_reported must follow. */
bool try_fast_path(struct thread_state *thread, enum rt_api api, Sanitizer_CallbackId id,
                   const Sanitizer_CallbackData *call);

void api_call_reported(enum rt_api api, Sanitizer_CallbackId id,
                       const Sanitizer_CallbackData *call);

/* Tables of rules for API calls. A rule matches calls by name, since each call comes in several
 * versions and newer drivers add more. The first that matches counts, and is cached by the
 * callback's id. */
enum {
    MAX_CALLS = 2048,
};

/* What a callback needs besides a look at the call's result, from the least to the most. */
enum handling {
    HANDLING_UNKNOWN,
    HANDLING_NONE,
    HANDLING_LOCK, /* Only the quiescence lock. */
    HANDLING_FAST, /* Its handlers change only that lock and this thread's variables. */
    HANDLING_FULL,
};

typedef void call_handler(const Sanitizer_CallbackData *call);

/* A table ends with the pattern "*". Patterns are the shell's, with its extensions. */
struct call_rule {
    const char *pattern;
    int role;
    size_t parameter;
    call_handler *succeeded, *entered; /* May be NULL. */
};

struct rule_cache {
    _Atomic(const struct call_rule *) rules[MAX_CALLS];
};

static inline const struct call_rule *find_rule(const struct call_rule *table,
                                                struct rule_cache *by_id, Sanitizer_CallbackId id,
                                                const char *name) {
    const struct call_rule *rule = id < MAX_CALLS ? by_id->rules[id] : NULL;
    if (rule)
        return rule;
    for (rule = table; fnmatch(rule->pattern, name, FNM_EXTMATCH) != 0;)
        rule++;
    if (id < MAX_CALLS)
        by_id->rules[id] = rule;
    return rule;
}

/* The parameters are a struct, in which those that are read this way lie a pointer apart. */
static inline void *const *parameter(const Sanitizer_CallbackData *call, size_t index) {
    return (void *const *)call->functionParams + index;
}

static inline uint64_t number_parameter(const Sanitizer_CallbackData *call, size_t index) {
    return (uintptr_t)*parameter(call, index);
}

/* Follows driver calls at any depth, by the table in driver_calls.c, which lists them all. */
enum handling handling_of_driver_call(Sanitizer_CallbackId id, const Sanitizer_CallbackData *call);
void driver_call_reported(Sanitizer_CallbackId id, const Sanitizer_CallbackData *call);

/* failed_calls.c is told the result of each outermost call that has failed, launched a graph, or
 * may be the retry of a failed one. */
bool may_retry_call(enum rt_api api, Sanitizer_CallbackId id, const Sanitizer_CallbackData *call);
void write_call_result(enum rt_api api, Sanitizer_CallbackId id, const Sanitizer_CallbackData *call,
                       int code);

/* launch_requests.c chooses whether to record a launch, and follows the API calls that matter only
 * if launches may run natively. A request is the entry to a launch call. The choice is made there,
 * while the engine can still change the code, and is kept on the thread until the launch begins. */
enum handling handling_of_request(enum rt_api api, Sanitizer_CallbackId id,
                                  const Sanitizer_CallbackData *call);
void request_reported(enum rt_api api, Sanitizer_CallbackId id, const Sanitizer_CallbackData *call);

#endif
