#include "recorder/code/cubin/instruction.h"

#include "support/message.h"

#define UNIFORM_BASE 32, 6 /* In the first word */
#define ADDRESS 24, 40
#define SECOND_SOURCE 32, 8
#define FIRST_PREDICATE 17, 3 /* In the second */
#define SECOND_PREDICATE 20, 3
#define HAS_UNIFORM_BASE 27, 1
#define THIRD_SOURCE 0, 8
#define SPECIAL_REGISTER 8, 8
#define ACCESS_SIZE 9, 3

enum {
    FORM_OF_REGISTERS = 1,
    SIZE_OF_TWO_WORDS = 5,
    SIZE_OF_FOUR_WORDS = 6,
    OPCODE_R2P = 0x004,
    OPCODE_IMNMX = 0x017,
    OPCODE_VIADDMNMX = 0x046,
    OPCODE_VIMNMX = 0x048,
    OPCODE_S2R = 0x119,
    OPCODE_SHFL = 0x189,
    OPCODE_MATCH = 0x1a1,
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

enum operand {
    HAS_FIRST = 1,
    HAS_SECOND = 2,
    HAS_THIRD = 4,
    HAS_RESULT = 8,
    FROM_NONE = HAS_RESULT,
    FROM_ONE = HAS_RESULT | HAS_SECOND,
    FROM_TWO = FROM_ONE | HAS_FIRST,
    FROM_THREE = FROM_TWO | HAS_THIRD,
};

/* A field that an instruction lacks holds 0, which would read as a register. The first match
 * counts. */
static const struct {
    uint16_t first, last;
    uint8_t operands;
} operand_ranges[] = {
    {0x002, 0x002, FROM_ONE},  /* MOV */
    {0x005, 0x006, FROM_NONE}, /* CS2R, VOTE */
    {0x007, 0x00a, FROM_TWO},  /* SEL to FSET */
    {0x013, 0x013, FROM_ONE},  /* IABS */
    {OPCODE_IMNMX, OPCODE_IMNMX, FROM_TWO},
    {0x00f, 0x019, FROM_THREE}, /* IADD3, LEA, LOP3, PRMT, SHF */
    {0x01a, 0x01b, FROM_TWO},   /* SGXT, BMSK */
    {0x023, 0x027, FROM_THREE}, /* FFMA, IMAD */
    {0x020, 0x029, FROM_TWO},   /* FMUL to DADD */
    {0x030, 0x032, FROM_TWO},   /* HADD2 to HMUL2 */
    {0x035, 0x036, FROM_TWO},   /* HFMA2.MMA, VIADD */
    {0x045, 0x045, FROM_ONE},   /* I2FP */
    {OPCODE_VIADDMNMX, OPCODE_VIADDMNMX, FROM_THREE},
    {OPCODE_VIMNMX, OPCODE_VIMNMX, FROM_TWO},
    {0x100, 0x101, FROM_ONE},               /* FLO, BREV */
    {0x104, 0x113, FROM_ONE},               /* Conversions, MUFU, POPC */
    {0x182, 0x183, HAS_RESULT | HAS_FIRST}, /* LDC, LDL */
    {OPCODE_SHFL, OPCODE_SHFL, HAS_RESULT | HAS_FIRST},
    {OPCODE_MATCH, OPCODE_MATCH, HAS_RESULT | HAS_FIRST},
    {OPCODE_S2R, OPCODE_S2R, FROM_NONE},
};

static unsigned operands_of(const uint64_t words[2]) {
    uint64_t opcode = rt_unpack(words[0], OPCODE);
    for (size_t i = 0; i < COUNT_OF(operand_ranges); i++)
        if (opcode >= operand_ranges[i].first && opcode <= operand_ranges[i].last)
            return operand_ranges[i].operands;
    return 0;
}

/* SR_LANEID, SR_TID and the masks of lanes. */
static bool names_lane(uint64_t special) {
    return special == 0 || (special >= 0x20 && special <= 0x23) ||
           (special >= 0x38 && special <= 0x3c);
}

static struct register_use computation_of(const uint64_t words[2], unsigned operands) {
    uint64_t opcode = rt_unpack(words[0], OPCODE);
    bool has_second =
        operands & HAS_SECOND && rt_unpack(words[0], OPERAND_FORM) == FORM_OF_REGISTERS;
    struct register_use use = {
        USE_COMPUTES,
        {operands & HAS_FIRST ? (uint8_t)rt_unpack(words[0], FIRST_SOURCE) : ZERO_REGISTER,
         has_second ? (uint8_t)rt_unpack(words[0], SECOND_SOURCE) : ZERO_REGISTER,
         operands & HAS_THIRD ? (uint8_t)rt_unpack(words[1], THIRD_SOURCE) : ZERO_REGISTER},
        (uint8_t)rt_unpack(words[0], RESULT),
        1};
    if (opcode == OPCODE_S2R && names_lane(rt_unpack(words[1], SPECIAL_REGISTER)))
        use.kind = USE_READS_LANE;
    if (opcode == OPCODE_IMNMX || opcode == OPCODE_VIADDMNMX || opcode == OPCODE_VIMNMX)
        use.kind = USE_CLAMPS;
    return use;
}

struct register_use register_use_of(const struct instruction *instruction) {
    const uint64_t *words = instruction->words;
    if (instruction->space == RT_SPACE_NONE || (instruction->flags & RT_SITE_MATRIX) ||
        (instruction->traits & TRAIT_CALLS_BACK)) {
        unsigned operands = operands_of(words);
        return operands ? computation_of(words, operands) : (struct register_use){USE_UNKNOWN};
    }
    struct register_use use = computation_of(words, HAS_FIRST);
    uint64_t size = rt_unpack(words[1], ACCESS_SIZE);
    use.kind = USE_ACCESSES;
    if (instruction->operation == RT_OP_LOAD)
        use.result_count = size == SIZE_OF_FOUR_WORDS ? 4 : size == SIZE_OF_TWO_WORDS ? 2 : 1;
    else
        use.result_count = is_atomic(instruction) && !(instruction->flags & RT_SITE_NO_RESULT);
    return use;
}
