#include "recorder/profile/command/dependence.h"

#include "recorder/code/cubin/fields.h"
#include "support/message.h"

#include <stdlib.h>

#define SECOND_SOURCE 32, 8 /* In the first word */
#define THIRD_SOURCE 0, 8   /* In the second */
#define SPECIAL_REGISTER 8, 8
#define ACCESS_SIZE 9, 3

enum {
    REGISTERS = 256,
    FORM_OF_REGISTERS = 1,
    SIZE_OF_TWO_WORDS = 5,
    SIZE_OF_FOUR_WORDS = 6,
    OPCODE_IMNMX = 0x017,
    OPCODE_VIADDMNMX = 0x046,
    OPCODE_VIMNMX = 0x048,
    OPCODE_S2R = 0x119,
    OPCODE_SHFL = 0x189,
    OPCODE_MATCH = 0x1a1,
};

/* As bits, so that paths merge by `|`. */
enum lanes {
    LANES_EQUAL = 0,
    LANES_REGULAR = 1, /* A function of the thread's index. */
    LANES_CLAMPED = 3,
    LANES_LOADED = 7,
};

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
 * counts.
 */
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

struct registers {
    uint8_t lanes[REGISTERS];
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

static unsigned computed_lanes(const struct registers *before, const uint64_t words[2],
                               unsigned operands) {
    uint64_t opcode = rt_unpack(words[0], OPCODE);
    if (opcode == OPCODE_S2R)
        return names_lane(rt_unpack(words[1], SPECIAL_REGISTER)) ? LANES_REGULAR : LANES_EQUAL;
    uint64_t form = rt_unpack(words[0], OPERAND_FORM);
    unsigned lanes = operands & HAS_FIRST ? before->lanes[rt_unpack(words[0], FIRST_SOURCE)] : 0;
    if (operands & HAS_SECOND && form == FORM_OF_REGISTERS)
        lanes |= before->lanes[rt_unpack(words[0], SECOND_SOURCE)];
    if (operands & HAS_THIRD)
        lanes |= before->lanes[rt_unpack(words[1], THIRD_SOURCE)];
    bool clamps = opcode == OPCODE_IMNMX || opcode == OPCODE_VIADDMNMX || opcode == OPCODE_VIMNMX;
    return lanes && clamps ? lanes | LANES_CLAMPED : lanes;
}

static bool has_address_register(const struct instruction *instruction) {
    return instruction->space != RT_SPACE_NONE && !(instruction->flags & RT_SITE_MATRIX) &&
           !(instruction->traits & TRAIT_CALLS_BACK);
}

static unsigned address_lanes(const struct registers *before, const struct instruction *access) {
    return before->lanes[rt_unpack(access->words[0], FIRST_SOURCE)];
}

static void set_results(struct registers *registers, const struct instruction *instruction,
                        unsigned count, unsigned lanes) {
    uint64_t first = rt_unpack(instruction->words[0], RESULT);
    for (uint64_t i = first; i < first + count && i < ZERO_REGISTER; i++)
        registers->lanes[i] =
            (uint8_t)(lanes | (instruction->control.is_predicated ? registers->lanes[i] : 0));
}

/* What all lanes load from one address is equal in all. */
static void execute(struct registers *registers, const struct instruction *instruction) {
    const uint64_t *words = instruction->words;
    unsigned operands = operands_of(words);
    uint64_t size = rt_unpack(words[1], ACCESS_SIZE);
    if (operands)
        set_results(registers, instruction, 1, computed_lanes(registers, words, operands));
    else if (!has_address_register(instruction))
        return;
    else if (instruction->operation == RT_OP_LOAD)
        set_results(registers, instruction,
                    size == SIZE_OF_FOUR_WORDS  ? 4
                    : size == SIZE_OF_TWO_WORDS ? 2
                                                : 1,
                    address_lanes(registers, instruction) ? LANES_LOADED : LANES_EQUAL);
    else if (is_atomic(instruction) && !(instruction->flags & RT_SITE_NO_RESULT))
        set_results(registers, instruction, 1,
                    address_lanes(registers, instruction) ? LANES_LOADED : LANES_EQUAL);
}

size_t jump_target(const struct code *code, size_t index) {
    const struct control *control = &code->instructions[index].control;
    size_t target = index + 1 + (size_t)(ptrdiff_t)(control->distance / INSTRUCTION_BYTES);
    return control->target == TARGET_AT_DISTANCE && target < code->count ? target : code->count;
}

/* Whether that added anything. */
static bool merge(struct registers *into, const struct registers *from) {
    unsigned added = 0;
    for (size_t i = 0; i < REGISTERS; i++) {
        added |= from->lanes[i] & ~(unsigned)into->lanes[i];
        into->lanes[i] |= from->lanes[i];
    }
    return added != 0;
}

/* `before` has an entry past the last instruction. True if a loop needs another sweep. */
static bool sweep(const struct code *code, struct registers *before) {
    bool has_changed = false;
    for (size_t i = 0; i < code->count; i++) {
        struct registers after = before[i];
        execute(&after, &code->instructions[i]);
        size_t target = jump_target(code, i);
        if (target < code->count)
            has_changed |= merge(&before[target], &after) && target <= i;
        if (!code->instructions[i].control.ends_path)
            merge(&before[i + 1], &after);
    }
    return has_changed;
}

static enum addressing addressing_of(const struct registers *before,
                                     const struct instruction *instruction) {
    unsigned lanes = has_address_register(instruction) ? address_lanes(before, instruction) : 0;
    return lanes == LANES_LOADED    ? ADDRESSING_DATA_BOUND
           : lanes == LANES_CLAMPED ? ADDRESSING_CLAMPED
                                    : ADDRESSING_REGULAR;
}

enum addressing *find_addressings(const struct code *code) {
    struct registers *before = calloc(code->count + 1, sizeof *before);
    enum addressing *addressings = before ? calloc(code->count + 1, sizeof *addressings) : NULL;
    while (addressings && sweep(code, before))
        continue;
    for (size_t i = 0; addressings && i < code->count; i++)
        addressings[i] = addressing_of(&before[i], &code->instructions[i]);
    free(before);
    return addressings;
}
