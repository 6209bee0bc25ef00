/* Reads from an instruction where a thread goes after it. */
#ifndef RACETAPE_CUBIN_CONTROL_H
#define RACETAPE_CUBIN_CONTROL_H

#include <stdbool.h>
#include <stdint.h>

enum target {
    TARGET_NONE, /* Or in another section. */
    TARGET_AT_DISTANCE,
    TARGET_ANY_CALLEE,
};

struct control {
    int32_t distance; /* In bytes, from the next instruction. */
    uint8_t target;
    bool is_predicated;
    bool ends_path; /* No thread goes on to the next instruction, as one does after a call. */
};

struct control decode_control(const uint64_t words[2], unsigned architecture);

#endif
