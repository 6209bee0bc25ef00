/* Tables of API calls. They go by name, since each call comes in several versions, and newer
 * drivers add more. */
#ifndef RACETAPE_INTERCEPT_KNOWN_CALLS_H
#define RACETAPE_INTERCEPT_KNOWN_CALLS_H

#include "recorder/transport/nvidia.h"

#include <fnmatch.h>
#include <stdatomic.h>

enum {
    MAX_CALLS = 2048,
};

/* What a callback needs besides a look at the call's result, from the least to the most. */
enum attention {
    ATTENTION_UNKNOWN,
    ATTENTION_NONE,
    ATTENTION_GATE,
    ATTENTION_BRIEF, /* Its handlers change no more than the gate and this thread's variables. */
    ATTENTION_FULL,
};

/* A table ends with the pattern "*". */
struct known_call {
    const char *pattern;
    int role;
    size_t parameter;
};

struct calls_by_id {
    _Atomic(const struct known_call *) known[MAX_CALLS];
};

static inline const struct known_call *look_up(const struct known_call *table,
                                               struct calls_by_id *by_id, Sanitizer_CallbackId id,
                                               const char *name) {
    const struct known_call *known = id < MAX_CALLS ? by_id->known[id] : NULL;
    if (known)
        return known;
    for (known = table; fnmatch(known->pattern, name, 0) != 0;)
        known++;
    if (id < MAX_CALLS)
        by_id->known[id] = known;
    return known;
}

/* The parameters are a struct, in which those that are read this way lie a pointer apart. */
static inline void *const *parameter(const Sanitizer_CallbackData *call, size_t index) {
    return (void *const *)call->functionParams + index;
}

#endif
