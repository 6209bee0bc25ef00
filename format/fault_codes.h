/* The results of API calls that tell of a kernel's fault. The driver and the runtime number them
 * alike, and return the same one from every later call. */
#ifndef RACETAPE_FORMAT_FAULT_CODES_H
#define RACETAPE_FORMAT_FAULT_CODES_H

#include <stdbool.h>
#include <stdint.h>

enum fault_code {
    ILLEGAL_ADDRESS = 700,
    LAUNCH_TIMEOUT = 702,
    FAILED_ASSERTION = 710,
    STACK_ERROR = 714, /* Up to the next: instructions, alignments, spaces and jumps. */
    LAUNCH_FAILURE = 719,
    TENSOR_MEMORY_LEAK = 721,
};

static inline bool is_kernel_fault(int64_t code) {
    return code == ILLEGAL_ADDRESS || code == LAUNCH_TIMEOUT || code == FAILED_ASSERTION ||
           (code >= STACK_ERROR && code <= LAUNCH_FAILURE) || code == TENSOR_MEMORY_LEAK;
}

#endif
