/* What machine code shows about accesses that may race without harm: stores of one value, and loads
 * whose value a thread may discard. */
#include "recorder/code/cubin/analyses.h"

#include "recorder/code/cubin/values.h"
#include "recorder/code/flow/uniform_values.h"

#include <ctype.h>
#include <string.h>

#define MODIFIERS 8, 24 /* In the second word */
#define ADDS_CARRY 10, 1

enum {
    OPCODE_S2R = 0x119,
    OPCODE_S2UR = 0x1c3,
    FIRST_BLOCK_INDEX = 0x25, /* Among the special registers. */
    LAST_BLOCK_INDEX = 0x27,
    WORD = 4,
    MOST_WORDS = 4,
    MOVES_LOW_HALF = 0x7610,
};

static uint64_t value_of_constant(const struct instruction *instruction, unsigned half) {
    struct constant_operand constant;
    if (!find_constant_operand(instruction, &constant) || constant.index != ZERO_REGISTER)
        return 0;
    uint64_t extension = constant.size < WORD ? rt_unpack(instruction->words[1], MODIFIERS) : 0;
    return value_of_pair(value_of_number(extension << 8 | constant.bank),
                         value_of_number(constant.offset + half * WORD));
}

/* NOLINTBEGIN(misc-no-recursion): as deep as DEEPEST_EXPRESSION. */
static uint64_t value_before(struct evaluator *evaluator, struct position at, unsigned reg,
                             unsigned depth);

static uint64_t value_of_source(struct evaluator *evaluator, struct position at, unsigned which,
                                unsigned depth) {
    const struct instruction *instruction = &evaluator->code->instructions[at.index];
    struct source source = source_of(instruction, which);
    if (source.kind == SOURCE_ZERO || source.kind == SOURCE_IMMEDIATE)
        return value_of_number(
            source.kind == SOURCE_ZERO ? 0 : rt_unpack(instruction->words[0], IMMEDIATE));
    if (source.kind == SOURCE_CONSTANT)
        return value_of_constant(instruction, 0);
    uint64_t value = value_before(
        evaluator, at, source.reg + (source.kind == SOURCE_UNIFORM ? UNIFORM_REGISTERS : 0U),
        depth + 1);
    return source.is_negated ? value_of_pair(value, value) : value;
}

static uint64_t value_of_result(struct evaluator *evaluator, struct position at, unsigned half,
                                unsigned depth) {
    const struct instruction *instruction = &evaluator->code->instructions[at.index];
    uint64_t opcode = rt_unpack(instruction->words[0], OPCODE);
    uint64_t special = rt_unpack(instruction->words[1], SPECIAL_REGISTER);
    if (opcode == OPCODE_S2R || opcode == OPCODE_S2UR)
        return special >= FIRST_BLOCK_INDEX && special <= LAST_BLOCK_INDEX
                   ? value_of_hash(special, RT_UNIFORM_IN_BLOCK)
                   : 0;
    if (loads_constant(opcode))
        return value_of_constant(instruction, half);
    opcode &= ~(uint64_t)UNIFORM_OPCODES;
    if (opcode == OPCODE_MOV)
        return value_of_source(evaluator, at, 1, depth);
    if (opcode != OPCODE_VIADD && rt_unpack(instruction->words[1], ADDS_CARRY))
        return 0;
    /* ptxas also moves a value by adding it to a product of zeros. */
    if ((opcode == OPCODE_IMAD || opcode == OPCODE_HFMA2 || opcode == OPCODE_HFMA2_MMA) &&
        source_of(instruction, 0).kind == SOURCE_ZERO &&
        source_of(instruction, 1).kind == SOURCE_ZERO)
        return value_of_source(evaluator, at, 2, depth);
    unsigned sources = opcode == OPCODE_VIADD                            ? 2
                       : opcode == OPCODE_IADD3 || opcode == OPCODE_IMAD ? 3
                                                                         : 0;
    uint64_t value =
        sources
            ? value_of_number(rt_unpack(instruction->words[1], MODIFIERS) << OPCODE_BITS | opcode)
            : 0;
    for (unsigned i = 0; value && i < sources; i++)
        value = value_of_pair(value, value_of_source(evaluator, at, i, depth));
    return value;
}

static uint64_t value_before(struct evaluator *evaluator, struct position at, unsigned reg,
                             unsigned depth) {
    if (depth == DEEPEST_EXPRESSION || !find_only_definition(evaluator, &at, reg))
        return 0;
    int half = result_index(&evaluator->code->instructions[at.index], reg % UNIFORM_REGISTERS,
                            reg >= UNIFORM_REGISTERS);
    return half < 0 ? 0 : value_of_result(evaluator, at, (unsigned)half, depth);
}
/* NOLINTEND(misc-no-recursion) */

/* ptxas moves a value of 16 bits with a permutation that keeps the register's other half. */
static uint64_t low_half_before(struct evaluator *evaluator, struct position at, unsigned reg) {
    struct position source = at;
    if (find_only_definition(evaluator, &source, reg)) {
        const struct instruction *move = &evaluator->code->instructions[source.index];
        if (rt_unpack(move->words[0], OPCODE) == OPCODE_PRMT &&
            source_of(move, 1).kind == SOURCE_IMMEDIATE &&
            rt_unpack(move->words[0], IMMEDIATE) == MOVES_LOW_HALF)
            return value_of_source(evaluator, source, 0, 0);
    }
    return value_before(evaluator, at, reg, 0);
}

void find_stored_values(struct code *code) {
    struct evaluator evaluator = {code};
    for (size_t i = 0; i < code->count; i++) {
        struct instruction *store = &code->instructions[i];
        if (!is_plain_store(store))
            continue;
        unsigned size = bytes_of_access(store);
        unsigned reg = (unsigned)rt_unpack(store->words[0], SECOND_SOURCE);
        unsigned count = (size + WORD - 1) / WORD;
        uint64_t words[MOST_WORDS] = {0};
        struct position at = {i, store->control.guard};
        for (unsigned word = 0; word < count && (!word || words[word - 1]); word++)
            words[word] = reg == ZERO_REGISTER ? value_of_number(0)
                          : size < WORD        ? low_half_before(&evaluator, at, reg)
                                               : value_before(&evaluator, at, reg + word, 0);
        store->value = value_of_store(words, count, size < WORD ? size : WORD);
    }
    evaluator_release(&evaluator);
}

static bool loads_variable(const char *line) {
    return strstr(line, "ld.shared.") && !strchr(line, '{') && !strstr(line, "[%");
}

static bool names_register(const char *line, const char *name, size_t length) {
    for (const char *at = line; (at = memmem(at, strlen(at), name, length)); at += length)
        if (!isalnum((unsigned char)at[length]))
            return true;
    return false;
}

/* Two loads of variables and a selp, which alone uses the value. */
bool may_be_discarded(const struct ptx_lines *ptx, size_t line) {
    const char *name = strchr(ptx->lines[line], '%');
    size_t choice = line + 1 + (line + 1 < ptx->count && loads_variable(ptx->lines[line + 1]));
    if (!name || choice < 2 || choice >= ptx->count || !loads_variable(ptx->lines[choice - 2]) ||
        !loads_variable(ptx->lines[choice - 1]) || !strstr(ptx->lines[choice], "selp."))
        return false;
    size_t length = strcspn(name, ", ");
    for (size_t i = choice + 1;
         i < ptx->count && !strstr(ptx->lines[i], ".entry") && !strstr(ptx->lines[i], ".func"); i++)
        if (names_register(ptx->lines[i], name, length))
            return false;
    return names_register(ptx->lines[choice], name, length);
}
