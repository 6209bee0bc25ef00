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

enum {
    GUARD_ALWAYS = 7,
    GUARD_NEGATED = 8,
    GUARD_NEVER = GUARD_ALWAYS | GUARD_NEGATED,
};

struct control {
    int32_t distance; /* In bytes, from the next instruction. */
    uint8_t target;
    uint8_t guard; /* A predicate, plus GUARD_NEGATED. */
    bool is_predicated;
    bool diverts;   /* No thread that runs it goes on to the next one, as one does after a call. */
    bool ends_path; /* No thread at all does. */
    bool returns, exits;
};

struct control decode_control(const uint64_t words[2], unsigned architecture);

#endif
