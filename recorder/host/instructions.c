#include "recorder/host/instructions.h"

enum {
    REPEAT = 0xf3,
    WIDE = 0x48,
    SHORT_JUMP = 0xeb,
    MAX_TESTS = 6,
    SHORT_LOOP_BYTES = 48,
};

size_t string_element_bytes(const uint8_t *code, bool *has_source) {
    if (code[0] != REPEAT)
        return 0;
    bool is_wide = code[1] == WIDE;
    uint8_t opcode = code[1 + is_wide];
    *has_source = (opcode | 1) == 0xa5;
    if (!*has_source && (opcode | 1) != 0xab)
        return 0;
    return opcode & 1 ? 4U << is_wide : 1;
}

/* Of the ModRM byte and what follows from it, for a register or a local variable; else 0. */
static size_t operand_length(uint8_t mod_rm) {
    return mod_rm >> 6 == 3 ? 1 : (mod_rm & 0307) == 0105 ? 2 : 0;
}

/* Of an instruction by which compilers turn a value into a condition; else 0. */
static size_t test_length(const uint8_t *code) {
    static const struct {
        uint8_t escapes, first, last, has_operand, immediate_bytes;
    } tests[] = {
        {0, 0x38, 0x3b, 1, 0}, /* cmp */
        {0, 0x3c, 0x3c, 0, 1}, /* cmp al */
        {0, 0x3d, 0x3d, 0, 4}, /* cmp eax */
        {0, 0x80, 0x80, 1, 1}, /* cmp, and, xor and others with a constant */
        {0, 0x81, 0x81, 1, 4}, {0, 0x83, 0x83, 1, 1}, {0, 0x84, 0x85, 1, 0}, /* test */
        {0, 0xa8, 0xa8, 0, 1},                                               /* test al */
        {1, 0x90, 0x9f, 1, 0},                                               /* setcc */
        {1, 0xb6, 0xb7, 1, 0},                                               /* movzx */
    };
    size_t at = code[0] >> 4 == 4; /* Past a REX prefix. */
    bool escapes = code[at] == 0x0f;
    uint8_t opcode = code[at + escapes];
    at += 1U + escapes;
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++) {
        if (tests[i].escapes != escapes || opcode < tests[i].first || opcode > tests[i].last)
            continue;
        size_t operand = tests[i].has_operand ? operand_length(code[at]) : 0;
        return operand || !tests[i].has_operand ? at + operand + tests[i].immediate_bytes : 0;
    }
    return 0;
}

static bool is_short_branch(const uint8_t *code) {
    return code[0] >> 4 == 7;
}

static bool jumps_back_a_little(const uint8_t *code) {
    return (is_short_branch(code) || code[0] == SHORT_JUMP) && (int8_t)code[1] < 0 &&
           (int8_t)code[1] >= -SHORT_LOOP_BYTES;
}

/* The branch either closes the loop, or leads to just past the one that does. */
bool is_condition_of_short_loop(const uint8_t *next) {
    for (int i = 0; i < MAX_TESTS; i++)
        next += test_length(next);
    if (!is_short_branch(next))
        return false;
    int8_t distance = (int8_t)next[1];
    return jumps_back_a_little(next) ||
           (distance >= 2 && distance <= SHORT_LOOP_BYTES && jumps_back_a_little(next + distance));
}
