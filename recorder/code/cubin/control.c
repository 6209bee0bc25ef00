/* tests/cubin/paths.sh holds this against nvdisasm. */
#include "recorder/code/cubin/control.h"

#include "recorder/code/cubin/fields.h"

#define PREDICATE 12, 4    /* In the first word */
#define LOW_DISTANCE 16, 8 /* From Hopper on. */
#define BRANCH_MODE 32, 2
#define DISTANCE 34, 30
#define SECOND_PREDICATE 23, 4 /* In the second */

enum {
    DISTANCE_UNIT = 4,
    FORM_IMMEDIATE = 4,
    OPCODE_CALL_REL = 0x144,
    OPCODE_BRA = 0x147,
    OPCODE_BRX = 0x149,
    OPCODE_EXIT = 0x14d,
    OPCODE_RET = 0x150,
    OPCODE_BRXU = 0x158,
};

static int32_t distance_of(uint64_t word, unsigned architecture) {
    int64_t units = rt_unpack_signed(word, DISTANCE);
    if (architecture >= 90)
        units = units * 256 + (int64_t)rt_unpack(word, LOW_DISTANCE);
    return (int32_t)(units * DISTANCE_UNIT);
}

struct control decode_control(const uint64_t words[2], unsigned architecture) {
    struct control control = {
        .distance = distance_of(words[0], architecture),
        .guard = (uint8_t)rt_unpack(words[0], PREDICATE),
        .is_predicated = rt_unpack(words[0], PREDICATE) != GUARD_ALWAYS,
        .returns = rt_unpack(words[0], OPCODE) == OPCODE_RET,
        .exits = rt_unpack(words[0], OPCODE) == OPCODE_EXIT,
    };
    bool is_certain = rt_unpack(words[1], SECOND_PREDICATE) == GUARD_ALWAYS;
    bool is_immediate = rt_unpack(words[0], OPERAND_FORM) == FORM_IMMEDIATE;
    switch (rt_unpack(words[0], OPCODE)) {
    case OPCODE_CALL_REL:
        control.target = is_immediate ? TARGET_AT_DISTANCE : TARGET_ANY_CALLEE;
        break;
    case OPCODE_BRA:
        control.target = TARGET_AT_DISTANCE;
        /* The other forms and modes ask a uniform predicate, or whether the warp has diverged. */
        control.diverts = is_certain && is_immediate && !rt_unpack(words[0], BRANCH_MODE);
        break;
    case OPCODE_BRX:
    case OPCODE_BRXU:
    case OPCODE_EXIT:
    case OPCODE_RET:
        control.diverts = is_certain;
        break;
    default:
        break;
    }
    control.ends_path = control.diverts && !control.is_predicated;
    return control;
}
