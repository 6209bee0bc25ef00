#include "analyzer/model/public_names.h"

#include "analyzer/base/names.h"

char *kernel_name(const struct kernel *kernel) {
    return demangle(kernel->name ? kernel->name : "(unknown)");
}

const char *engine_name(uint64_t engine) {
    return engine == RT_ENGINE_INLINE ? "inline" : engine == RT_ENGINE_BINARY ? "binary" : NULL;
}

const char *space_name(uint64_t space) {
    return space == RT_SPACE_SHARED ? "shared" : space == RT_SPACE_GLOBAL ? "global" : "none";
}

const char *omission_name(unsigned omission) {
    static const char *const names[OMISSION_COUNT] = {NULL,     "name", "count", "range",
                                                      "budget", "size", "other"};
    return names[omission];
}

const char *stall_cause_name(uint64_t cause) {
    if (cause == RT_STALL_TIMEOUT)
        return "timeout";
    return cause == RT_STALL_SIGNAL ? "signal" : cause == RT_STALL_FAULT ? "fault" : "other";
}
