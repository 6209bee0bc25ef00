#include "recorder/code/cubin/instruction.h"

#include "support/message.h"

#define UNIFORM_BASE 32, 6 /* In the first word */
#define ADDRESS 24, 40
#define CONSTANT_OFFSET 38, 16
#define CONSTANT_BANK 54, 5
#define UNIFORM_LOAD_OFFSET 37, 17 /* From Blackwell on. */
#define SECOND_IS_NEGATED 63, 1
#define FIRST_PREDICATE 17, 3 /* In the second */
#define SECOND_PREDICATE 20, 3
#define HAS_UNIFORM_BASE 27, 1
#define THIRD_SOURCE 0, 8
#define ACCESS_SIZE 9, 3
#define FIRST_IS_NEGATED 8, 1
#define THIRD_IS_NEGATED 11, 1

enum {
    SIZE_OF_TWO_WORDS = 5,
    SIZE_OF_FOUR_WORDS = 6,
    OPCODE_R2P = 0x004,
    OPCODE_IMAD_WIDE = 0x025,
    FIRST_DOUBLE_OPCODE = 0x028,
    LAST_DOUBLE_OPCODE = 0x02b,
    OPCODE_UIADD3_64 = 0x097,
    OPCODE_UIMAD_WIDE = 0x0a5,
    OPCODE_ULDC = 0x0b9,
    OPCODE_ULDC_INDEXED = 0x0bb,
    OPCODE_R2UR = 0x0ca,
    LAST_ARITHMETIC_OPCODE = 0x113,
    OPCODE_S2R = 0x119,
    OPCODE_LDC = 0x182,
    OPCODE_LDL = 0x183,
    OPCODE_SHFL = 0x189,
    OPCODE_MATCH = 0x1a1,
    OPCODE_LDCU = 0x1ac,
    RETURNED_REGISTER = 4,
    MOST_RESULTS = 8,
    OLD_UNIFORM_ZERO = 0x3f, /* Before Blackwell. */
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
    0x1ab, 0x1c3, 0x1c6,        /* ERRBAR, S2UR, FENCE */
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
    static const uint16_t set_one_predicate[] = {0x011, 0x012, 0x024, 0x025,
                                                 0x181}; /* LEA, LOP3, IMAD, IMAD.WIDE, LDG */
    if (is_uniform(instruction) ||
        is_among(instruction, set_no_predicate, COUNT_OF(set_no_predicate)))
        return false;
    return instruction->calls || rt_unpack(instruction->words[0], OPCODE) == OPCODE_R2P ||
           rt_unpack(instruction->words[1], FIRST_PREDICATE) == predicate ||
           (rt_unpack(instruction->words[1], SECOND_PREDICATE) == predicate &&
            !is_among(instruction, set_one_predicate, COUNT_OF(set_one_predicate)));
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
    return is_thread_site || instruction->acquires || instruction->proxy_spaces ||
           instruction->control.diverts;
}

/* Whether it is one of the common instructions that set one register of the thread's. */
static bool computes_register(const struct instruction *instruction) {
    static const struct {
        uint16_t first, last;
    } ranges[] = {
        {0x002, 0x002}, /* MOV */
        {0x005, 0x00a}, /* CS2R to FSET */
        {0x00f, 0x01b}, /* IADD3 to BMSK */
        {0x020, 0x029}, /* FMUL to DADD */
        {0x030, 0x032}, /* HADD2 to HMUL2 */
        {0x035, 0x036}, /* HFMA2.MMA, VIADD */
        {0x045, 0x046}, /* I2FP, VIADDMNMX */
        {0x048, 0x048}, /* VIMNMX */
        {0x100, 0x101}, /* FLO, BREV */
        {0x104, 0x113}, /* Conversions, MUFU, POPC */
        {OPCODE_S2R, OPCODE_S2R},
        {OPCODE_LDC, OPCODE_LDL},
        {OPCODE_SHFL, OPCODE_SHFL},
        {OPCODE_MATCH, OPCODE_MATCH},
    };
    uint64_t opcode = rt_unpack(instruction->words[0], OPCODE);
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (opcode >= ranges[i].first && opcode <= ranges[i].last)
            return true;
    return false;
}

/* For the common integer instructions and accesses, without the high halves of 64-bit results. */
static unsigned count_results(const struct instruction *instruction) {
    if (instruction->space == RT_SPACE_NONE || (instruction->flags & RT_SITE_MATRIX) ||
        (instruction->traits & TRAIT_CALLS_BACK))
        return computes_register(instruction);
    uint64_t size = rt_unpack(instruction->words[1], ACCESS_SIZE);
    if (instruction->operation == RT_OP_LOAD)
        return size == SIZE_OF_FOUR_WORDS ? 4 : size == SIZE_OF_TWO_WORDS ? 2 : 1;
    return is_atomic(instruction) && !(instruction->flags & RT_SITE_NO_RESULT);
}

static struct source register_source(uint64_t reg, bool is_uniform, bool is_negated) {
    bool is_zero = reg == ZERO_REGISTER || (is_uniform && reg == OLD_UNIFORM_ZERO);
    return (struct source){is_zero      ? SOURCE_ZERO
                           : is_uniform ? SOURCE_UNIFORM
                                        : SOURCE_REGISTER,
                           (unsigned)reg, is_negated};
}

/* The second source's field may hold any kind. Where the third has that kind, the two swap. */
struct source source_of(const struct instruction *instruction, unsigned which) {
    static const struct {
        uint8_t kind, owner;
    } forms[8] = {{SOURCE_REGISTER, 1}, {SOURCE_REGISTER, 1},  {SOURCE_IMMEDIATE, 2},
                  {SOURCE_CONSTANT, 2}, {SOURCE_IMMEDIATE, 1}, {SOURCE_CONSTANT, 1},
                  {SOURCE_UNIFORM, 1},  {SOURCE_UNIFORM, 2}};
    const uint64_t *words = instruction->words;
    uint64_t form = rt_unpack(words[0], OPERAND_FORM);
    if (which == 0)
        return register_source(rt_unpack(words[0], FIRST_SOURCE), is_uniform(instruction),
                               rt_unpack(words[1], FIRST_IS_NEGATED));
    if (which != forms[form].owner)
        return register_source(rt_unpack(words[1], THIRD_SOURCE), is_uniform(instruction),
                               rt_unpack(words[1], THIRD_IS_NEGATED));
    if (forms[form].kind == SOURCE_IMMEDIATE || forms[form].kind == SOURCE_CONSTANT)
        return (struct source){forms[form].kind};
    return register_source(rt_unpack(words[0], SECOND_SOURCE),
                           is_uniform(instruction) || forms[form].kind == SOURCE_UNIFORM,
                           rt_unpack(words[0], SECOND_IS_NEGATED));
}

bool loads_constant(uint64_t opcode) {
    return opcode == OPCODE_LDC || opcode == OPCODE_LDCU || opcode == OPCODE_ULDC ||
           opcode == OPCODE_ULDC_INDEXED;
}

bool is_plain_store(const struct instruction *instruction) {
    static const uint16_t stores[] = {0x185, 0x186, 0x188}; /* ST, STG, STS */
    return is_among(instruction, stores, COUNT_OF(stores));
}

unsigned bytes_of_access(const struct instruction *instruction) {
    static const uint8_t bytes[8] = {1, 1, 2, 2, 4, 8, 16, 16};
    return bytes[rt_unpack(instruction->words[1], ACCESS_SIZE)];
}

static bool has_uniform_result(const struct instruction *instruction) {
    static const uint16_t also_uniform[] = {OPCODE_R2UR, 0x0cb, OPCODE_LDCU, 0x1c3,
                                            0x1c4}; /* CS2UR, S2UR, REDUX */
    return is_uniform(instruction) || is_among(instruction, also_uniform, COUNT_OF(also_uniform));
}

int result_index(const struct instruction *instruction, unsigned reg, bool in_uniform) {
    static const uint16_t set_only_predicates[] = {0x084, 0x08c, 0x09c}; /* UR2UP, UISETP, UPLOP3 */
    uint64_t opcode = rt_unpack(instruction->words[0], OPCODE);
    uint64_t first = rt_unpack(instruction->words[0], RESULT);
    unsigned count = has_uniform_result(instruction) ? !is_among(instruction, set_only_predicates,
                                                                 COUNT_OF(set_only_predicates))
                                                     : count_results(instruction);
    if (loads_constant(opcode) || opcode == OPCODE_LDL)
        count = (bytes_of_access(instruction) + 3) / 4;
    if (opcode == OPCODE_IMAD_WIDE || opcode == OPCODE_UIMAD_WIDE || opcode == OPCODE_UIADD3_64 ||
        instruction->calls)
        count = 2;
    first = instruction->calls ? RETURNED_REGISTER : first;
    return has_uniform_result(instruction) == in_uniform && reg - first < count ? (int)(reg - first)
                                                                                : -1;
}

bool may_set_register(const struct instruction *instruction, unsigned reg, bool in_uniform) {
    static const uint16_t have_known_results[] = {
        0x002, 0x007, 0x010, 0x011, 0x012, /* MOV, SEL, IADD3, LEA, LOP3 */
        0x016, 0x019, 0x020, 0x021, 0x023, /* PRMT, SHF, FMUL, FADD, FFMA */
        0x024, 0x031, 0x035, 0x036, 0x119, /* IMAD, HFMA2, HFMA2.MMA, VIADD, S2R */
        0x082, 0x090, 0x1c3,               /* UMOV, UIADD3, S2UR */
        0x180, 0x181, 0x183, 0x184,        /* LD, LDG, LDL, LDS */
    };
    if (instruction->calls || (instruction->flags & RT_SITE_MATRIX))
        return true;
    if (is_among(instruction, set_no_register, COUNT_OF(set_no_register)) ||
        instruction->operation == RT_OP_STORE || instruction->operation == RT_OP_BARRIER)
        return false;
    bool computes = has_uniform_result(instruction) || computes_register(instruction);
    if (computes && has_uniform_result(instruction) != in_uniform)
        return false;
    unsigned most = computes ? 2 : MOST_RESULTS;
    if (loads_constant(rt_unpack(instruction->words[0], OPCODE)) ||
        is_among(instruction, have_known_results, COUNT_OF(have_known_results)))
        most = 1;
    return result_index(instruction, reg, in_uniform) >= 0 ||
           reg - rt_unpack(instruction->words[0], RESULT) < most;
}

bool find_constant_operand(const struct instruction *instruction,
                           struct constant_operand *operand) {
    const uint64_t *words = instruction->words;
    uint64_t opcode = rt_unpack(words[0], OPCODE);
    bool loads = loads_constant(opcode);
    if ((!loads && (opcode > LAST_ARITHMETIC_OPCODE || instruction->operation)) ||
        (source_of(instruction, 1).kind != SOURCE_CONSTANT &&
         source_of(instruction, 2).kind != SOURCE_CONSTANT))
        return false;
    struct source index =
        register_source(rt_unpack(words[0], FIRST_SOURCE), opcode != OPCODE_LDC, false);
    bool is_double = opcode >= FIRST_DOUBLE_OPCODE && opcode <= LAST_DOUBLE_OPCODE;
    *operand = (struct constant_operand){
        (unsigned)rt_unpack(words[0], CONSTANT_BANK),
        (unsigned)(opcode == OPCODE_LDCU ? rt_unpack(words[0], UNIFORM_LOAD_OFFSET)
                                         : rt_unpack(words[0], CONSTANT_OFFSET)),
        loads       ? bytes_of_access(instruction)
        : is_double ? 8
                    : 4,
        loads && opcode != OPCODE_ULDC && index.kind != SOURCE_ZERO ? index.reg : ZERO_REGISTER,
        index.kind == SOURCE_UNIFORM};
    return true;
}
