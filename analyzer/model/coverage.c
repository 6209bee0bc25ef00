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

uint32_t count_sampled_blocks(uint32_t blocks, uint64_t block_step) {
    if (block_step < 2)
        return blocks;
    uint64_t period = 2 * (block_step < UINT32_MAX ? block_step : UINT32_MAX);
    uint64_t rest = blocks % period;
    return (uint32_t)(blocks / period * 2 + (rest < 2 ? rest : 2));
}
