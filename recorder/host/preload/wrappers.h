/* What the wrappers of the preloaded library share. */
#ifndef RACETAPE_HOST_WRAPPERS_H
#define RACETAPE_HOST_WRAPPERS_H

/* These would rename the functions that are to be defined, or define them inline. */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS

#include "recorder/host/preload/preload.h"
#include "support/system.h"

#include <stdatomic.h>

extern _Atomic(const struct watcher *) active_watcher __attribute__((visibility("hidden")));

/* Begins the definition of a wrapper, in which NEXT(name) is the function that it wraps. That is
 * looked up at load time, since dlsym must not be called in a signal handler. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define WRAPPER(type, name, parameters)                                                            \
    static type(*next_##name) parameters;                                                          \
    __attribute__((constructor)) static void find_##name(void) {                                   \
        if (!next_##name)                                                                          \
            find_function(RTLD_NEXT, #name, &next_##name);                                         \
    }                                                                                              \
    type wrap_##name parameters __asm__(#name);                                                    \
    type wrap_##name parameters
/* NOLINTEND(bugprone-macro-parentheses) */

/* Another library's constructor may come before ours. */
#define NEXT(name) (find_##name(), next_##name)

#endif
