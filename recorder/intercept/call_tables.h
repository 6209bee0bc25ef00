/* Tables of rules for API calls. A rule matches calls by name, since each call comes in several
 * versions and newer drivers add more. The first that matches counts, and is cached by the
 * callback's id. */
#ifndef RACETAPE_INTERCEPT_CALL_TABLES_H
#define RACETAPE_INTERCEPT_CALL_TABLES_H

#include "recorder/transport/nvidia.h"

#include <fnmatch.h>
#include <stdatomic.h>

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

/* A table ends with the pattern "*". */
struct call_rule {
    const char *pattern;
    int role;
    size_t parameter;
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
    for (rule = table; fnmatch(rule->pattern, name, 0) != 0;)
        rule++;
    if (id < MAX_CALLS)
        by_id->rules[id] = rule;
    return rule;
}

/* The parameters are a struct, in which those that are read this way lie a pointer apart. */
static inline void *const *parameter(const Sanitizer_CallbackData *call, size_t index) {
    return (void *const *)call->functionParams + index;
}

#endif
