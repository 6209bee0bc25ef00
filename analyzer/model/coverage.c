#include "analyzer/model/coverage.h"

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
