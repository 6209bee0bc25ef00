#include "recorder/code/cubin/operands.h"

#include "recorder/code/cubin/fields.h"
#include "support/message.h"

#define UNIFORM_BASE 32, 6 /* In the first word */
#define ADDRESS 24, 40
#define FIRST_PREDICATE 17, 3 /* In the second */
#define SECOND_PREDICATE 20, 3
#define HAS_UNIFORM_BASE 27, 1

enum {
    OPCODE_R2P = 0x004,
    FIRST_UNIFORM_OPCODE = 0x080,
    LAST_UNIFORM_OPCODE = 0x0bf,
};

/* Their fields for predicates hold zeros or something else. */
static const uint16_t set_no_predicate[] = {
    0x002, 0x007, 0x019, 0x036, /* MOV, SEL, SHF, VIADD */
    0x035, 0x031, 0x109, 0x119, /* HFMA2.MMA, HFMA2, POPC, S2R */
    0x118, 0x11d, 0x141, 0x145, /* NOP, BAR, BSYNC, BSSY */
    0x146, 0x147, 0x148, 0x14d, /* YIELD, BRA, WARPSYNC, EXIT */
    0x182, 0x184, 0x185, 0x186, /* LDC, LDS, ST, STG */
    0x188, 0x18e, 0x18f, 0x192, /* STS, RED, CCTL, MEMBAR */
    0x1ab, 0x1c3,               /* ERRBAR, S2UR */
};

/* Likewise for the result. */
static const uint16_t set_no_register[] = {
    0x00b, 0x00c, 0x01c, 0x02a, /* FSETP, ISETP, PLOP3, DSETP */
    0x08c, 0x118, 0x141, 0x142, /* UISETP, NOP, BSYNC, BREAK */
    0x145, 0x146, 0x147, 0x148, /* BSSY, YIELD, BRA, WARPSYNC */
    0x14d, 0x15d,               /* EXIT, NANOSLEEP */
};

static bool is_among(const struct instruction *instruction, const uint16_t *opcodes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (opcodes[i] == rt_unpack(instruction->words[0], OPCODE))
            return true;
    return false;
}

static bool is_uniform(const struct instruction *instruction) {
    uint64_t opcode = rt_unpack(instruction->words[0], OPCODE);
    return opcode >= FIRST_UNIFORM_OPCODE && opcode <= LAST_UNIFORM_OPCODE;
}

bool may_set_predicate(const struct instruction *instruction, unsigned predicate) {
    if (is_uniform(instruction) ||
        is_among(instruction, set_no_predicate, COUNT_OF(set_no_predicate)))
        return false;
    return instruction->calls || rt_unpack(instruction->words[0], OPCODE) == OPCODE_R2P ||
           rt_unpack(instruction->words[1], FIRST_PREDICATE) == predicate ||
           rt_unpack(instruction->words[1], SECOND_PREDICATE) == predicate;
}

bool may_move_address(const struct instruction *instruction,
                      const struct instruction *shared_load) {
    uint64_t result = rt_unpack(instruction->words[0], RESULT);
    if (result == ZERO_REGISTER ||
        is_among(instruction, set_no_register, COUNT_OF(set_no_register)))
        return false;
    if (!is_uniform(instruction))
        return result == rt_unpack(shared_load->words[0], FIRST_SOURCE);
    return rt_unpack(shared_load->words[1], HAS_UNIFORM_BASE) &&
           result == rt_unpack(shared_load->words[0], UNIFORM_BASE);
}

bool have_one_address(const struct instruction *shared_load, const struct instruction *other) {
    return rt_unpack(shared_load->words[0], OPCODE) == rt_unpack(other->words[0], OPCODE) &&
           rt_unpack(shared_load->words[0], ADDRESS) == rt_unpack(other->words[0], ADDRESS);
}

bool has_thread_guard(const struct instruction *instruction) {
    bool is_thread_site = instruction->operation && !(instruction->traits & TRAIT_CALLS_BACK);
    return is_thread_site || instruction->acquires || instruction->control.diverts;
}
