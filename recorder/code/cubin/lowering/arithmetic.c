/* Lowers what addresses and guards are commonly made of to exact operations, and the rest to
 * OP_COMPUTE. */
#include "recorder/code/cubin/lowering/lowering.h"

#include "support/message.h"

#define LOGIC_TABLE 8, 8 /* In the second word */
#define FLAG_MODE 16, 1
#define SHIFT_MODE 8, 9
#define SCALE_SHIFT 11, 5
#define SCALE_IS_HIGH 16, 1
#define IS_SIGNED 9, 1
#define TEST 12, 3 /* The outcomes, as for FUNCTION_COMPARE. */
#define COMBINATION 10, 2
#define PERMUTE_MODE 8, 3
#define PACKED_BYTE 12, 2

enum {
    TEST_UNEQUAL = IF_LESS | IF_GREATER,
    SHIFTS_LEFT = 0x006,       /* a, without wrapping the distance. */
    SHIFTS_RIGHT = 0x116,      /* c, with zeros. */
    SHIFTS_PAIR_RIGHT = 0x012, /* Of a and c, for the low half. */
};

/* A sum under construction. Each member is a variable, or 0. */
struct sum {
    uint32_t value, carries[2];
    bool has_carries;
};

static bool is_absent(const struct operand *operand) {
    return operand->kind == OPERAND_NONE || (is_number(operand, 0) && !operand->is_negated);
}

static void add_term(struct lowering *lowering, struct sum *sum, unsigned bits, uint32_t term) {
    if (!term)
        return;
    if (sum->value && sum->has_carries) {
        uint32_t carry = emit_pair(lowering, OP_CARRY, 1, sum->value, term);
        uint32_t *slot = &sum->carries[sum->carries[0] && lowering->effects.flags[1].kind];
        *slot = *slot ? emit_pair(lowering, OP_COMPUTE, 1, *slot, carry) : carry;
    }
    sum->value = sum->value ? emit_pair(lowering, OP_ADD, bits, sum->value, term) : term;
}

/* A negated term is a complement, to which 1 is added unless the sum continues another. That may
 * carry too, so then the term's value is left unknown. */
static uint32_t term_of(struct lowering *lowering, const struct operand *operand) {
    if (is_absent(operand))
        return 0;
    uint32_t value = read_whole(lowering, operand);
    unsigned bits = operand->words * WORD_BITS;
    if (!operand->is_negated)
        return value;
    if (lowering->effects.flags[0].kind || lowering->effects.conditions[0].kind)
        return emit_pair(lowering, OP_COMPUTE, bits, value, 0);
    return emit_pair(lowering, OP_SUBTRACT, bits, lowering->zero, value);
}

static void finish_sum(struct lowering *lowering, struct sum *sum) {
    const struct effects *effects = &lowering->effects;
    unsigned bits = effects->result.words == 2 ? 2 * WORD_BITS : WORD_BITS;
    for (size_t i = 0; i < 2; i++)
        if (!is_absent(&effects->conditions[i]))
            add_term(lowering, sum, bits, read_condition(lowering, &effects->conditions[i]));
    uint32_t carries[2];
    for (size_t i = 0; i < 2; i++)
        carries[i] = sum->carries[i]          ? sum->carries[i]
                     : effects->flags[i].kind ? emit_value(lowering, computation_of_all(lowering))
                                              : 0;
    set_results(lowering, sum->value ? sum->value : lowering->zero, carries[0], carries[1]);
}

/* The carries of a longer sum remain unknown functions. */
static struct sum new_sum(const struct lowering *lowering) {
    const struct effects *effects = &lowering->effects;
    return (struct sum){.has_carries = effects->flags[0].kind && effects->sources[2].words < 2};
}

static void lower_sum(struct lowering *lowering) {
    const struct operand *sources = lowering->effects.sources;
    struct sum sum = new_sum(lowering);
    for (size_t i = 0; i < 3; i++)
        add_term(lowering, &sum, sources[0].words * WORD_BITS, term_of(lowering, &sources[i]));
    finish_sum(lowering, &sum);
}

static uint32_t emit_shift(struct lowering *lowering, enum operation_kind kind, uint32_t value,
                           unsigned distance) {
    return emit_value(lowering,
                      (struct operation){kind, WORD_BITS, .sources = {value}, .number = distance});
}

static void lower_scaled_sum(struct lowering *lowering) {
    const struct operand *sources = lowering->effects.sources;
    struct sum sum = new_sum(lowering);
    if (modifier_bits(lowering, SCALE_IS_HIGH) || sources[0].is_negated) {
        struct operation shifted = {OP_COMPUTE, WORD_BITS};
        take_operand(lowering, &shifted, &sources[0]);
        take_operand(lowering, &shifted, &sources[2]);
        sum.value = emit_value(lowering, shifted);
    } else {
        sum.value = emit_shift(lowering, OP_SHIFT_LEFT, read_word(lowering, &sources[0], 0),
                               modifier_bits(lowering, SCALE_SHIFT));
    }
    add_term(lowering, &sum, WORD_BITS, term_of(lowering, &sources[1]));
    finish_sum(lowering, &sum);
}

/* ptxas also moves and adds by multiplying with 0 and 1. */
static void lower_product(struct lowering *lowering) {
    const struct operand *sources = lowering->effects.sources;
    unsigned bits = sources[2].words * WORD_BITS;
    bool is_exact = (bits == WORD_BITS || !modifier_bits(lowering, IS_SIGNED)) &&
                    !sources[0].is_negated && !sources[1].is_negated;
    struct sum sum = new_sum(lowering);
    if (is_exact && is_number(&sources[1], 1))
        sum.value = read_word(lowering, &sources[0], 0);
    else if (!is_absent(&sources[0]) && !is_absent(&sources[1]))
        sum.value =
            emit_pair(lowering, is_exact ? OP_MULTIPLY : OP_COMPUTE, bits,
                      read_word(lowering, &sources[0], 0), read_word(lowering, &sources[1], 0));
    add_term(lowering, &sum, bits, term_of(lowering, &sources[2]));
    finish_sum(lowering, &sum);
}

static const uint8_t tables_of_sources[3] = {TABLE_OF_A, TABLE_OF_B, TABLE_OF_C};

static unsigned table_given(unsigned table, size_t source, bool value) {
    unsigned distance = 4U >> source;
    unsigned half = value ? (table & tables_of_sources[source]) >> distance
                          : table & ~tables_of_sources[source] & UINT8_MAX;
    return half | half << distance;
}

/* As a formula of AND and OR in which each source stands once, as far as there is one. */
/* NOLINTNEXTLINE(misc-no-recursion): each level has a source less. */
static uint32_t emit_logic(struct lowering *lowering, unsigned table, const uint32_t values[3],
                           unsigned bits) {
    if (table == 0 || table == UINT8_MAX)
        return emit_number(lowering, table ? UINT32_MAX >> (WORD_BITS - bits) : 0);
    struct operation rest = {OP_COMPUTE, (uint8_t)bits, .function = FUNCTION_LOGIC,
                             .number = table};
    for (size_t i = 0; i < 3; i++) {
        unsigned without = table_given(table, i, false);
        unsigned with = table_given(table, i, true);
        if (table == tables_of_sources[i])
            return values[i];
        if (without == 0 || with == UINT8_MAX)
            return emit_pair(lowering, without ? OP_OR : OP_AND, bits,
                             emit_logic(lowering, without ? without : with, values, bits),
                             values[i]);
        rest.sources[i] = with != without ? values[i] : 0;
    }
    return emit_value(lowering, rest);
}

/* Sources that are numbers with equal bits drop out of the table. */
static uint32_t emit_table(struct lowering *lowering, unsigned table,
                           const struct operand operands[3], unsigned bits) {
    uint32_t values[3];
    for (size_t i = 0; i < 3; i++) {
        values[i] = bits == 1 ? read_condition(lowering, &operands[i])
                              : read_word(lowering, &operands[i], 0);
        if (is_number(&operands[i], 0) || is_number(&operands[i], UINT32_MAX >> (WORD_BITS - bits)))
            table = table_given(table, i, operands[i].number);
    }
    return emit_logic(lowering, table, values, bits);
}

/* The flag tells whether the result is not 0, and takes in the condition. */
static void lower_logic(struct lowering *lowering) {
    const struct effects *effects = &lowering->effects;
    uint32_t value =
        emit_table(lowering, modifier_bits(lowering, LOGIC_TABLE), effects->sources, WORD_BITS);
    struct operation test = {OP_COMPUTE, 1, .sources = {value, lowering->zero},
                             .function = FUNCTION_COMPARE, .number = TEST_UNEQUAL};
    uint32_t flag = effects->flags[0].kind ? emit_value(lowering, test) : 0;
    if (flag && (!is_number(&effects->conditions[0], 0) || modifier_bits(lowering, FLAG_MODE)))
        flag =
            emit_pair(lowering, OP_COMPUTE, 1, flag, read_word(lowering, effects->conditions, 0));
    set_results(lowering, value, flag, 0);
}

static void lower_predicate_logic(struct lowering *lowering) {
    const struct effects *effects = &lowering->effects;
    const unsigned tables[2] = {modifier_bits(lowering, 8, 5) << 3 | modifier_bits(lowering, 0, 3),
                                (unsigned)rt_unpack(lowering->instruction->words[0], RESULT)};
    uint32_t flags[2];
    for (size_t i = 0; i < 2; i++)
        flags[i] =
            effects->flags[i].kind ? emit_table(lowering, tables[i], effects->conditions, 1) : 0;
    for (size_t i = 0; flags[0] && flags[1] && i < 2; i++) /* One may be the other's source. */
        flags[i] = emit_pair(lowering, OP_COPY, 1, flags[i], 0);
    set_results(lowering, 0, flags[0], flags[1]);
}

static bool lower_shift(struct lowering *lowering) {
    const struct operand *sources = lowering->effects.sources;
    unsigned mode = modifier_bits(lowering, SHIFT_MODE);
    if (sources[1].kind != OPERAND_NUMBER || sources[1].number >= WORD_BITS ||
        (mode != SHIFTS_LEFT && mode != SHIFTS_RIGHT && mode != SHIFTS_PAIR_RIGHT))
        return false;
    uint32_t value = read_word(lowering, &sources[mode == SHIFTS_RIGHT ? 2 : 0], 0);
    if (mode == SHIFTS_PAIR_RIGHT)
        value = emit_pair(lowering, OP_PAIR, 0, value, read_word(lowering, &sources[2], 0));
    set_results(lowering,
                emit_shift(lowering, mode == SHIFTS_LEFT ? OP_SHIFT_LEFT : OP_SHIFT_RIGHT, value,
                           sources[1].number),
                0, 0);
    return true;
}

static bool lower_permutation(struct lowering *lowering) {
    const struct operand *sources = lowering->effects.sources;
    if (sources[1].kind != OPERAND_NUMBER || modifier_bits(lowering, PERMUTE_MODE))
        return false;
    set_all_results(lowering, (struct operation){OP_COMPUTE,
                                                 .sources = {read_word(lowering, &sources[0], 0),
                                                             read_word(lowering, &sources[2], 0)},
                                                 .function = FUNCTION_PERMUTE,
                                                 .number = sources[1].number & UINT16_MAX});
    return true;
}

static struct low_comparison *comparison_in(struct lowering *lowering,
                                            const struct operand *predicate) {
    return &lowering->comparisons[predicate->number - PREDICATES];
}

/* Two instructions compare 64 bits. As one OP_EQUAL, they test a pointer for null. */
static uint32_t emit_test(struct lowering *lowering, struct low_comparison *started) {
    const struct effects *effects = &lowering->effects;
    const struct operand *earlier = &effects->conditions[2];
    unsigned test = modifier_bits(lowering, TEST);
    uint32_t sides[2] = {read_word(lowering, &effects->sources[0], 0),
                         read_word(lowering, &effects->sources[1], 0)};
    bool tests_equality = test == IF_EQUAL || test == TEST_UNEQUAL;
    bool is_signed = !tests_equality && modifier_bits(lowering, IS_SIGNED);
    struct operation operation = {OP_COMPUTE, 1, .sources = {sides[0], sides[1]},
                                  .function = FUNCTION_COMPARE,
                                  .number = test | (is_signed ? COMPARES_SIGNED_WORDS : 0U)};
    if (tests_equality && !earlier->kind && !lowering->guard) {
        for (size_t i = 0; i < 2; i++)
            started->sides[i] = sides[i] == lowering->zero
                                    ? sides[i]
                                    : emit_pair(lowering, OP_COPY, WORD_BITS, sides[i], 0);
        started->test = test;
    } else if (tests_equality && earlier->kind == OPERAND_REGISTER && !earlier->is_negated &&
               comparison_in(lowering, earlier)->test == test) {
        const uint32_t *low = comparison_in(lowering, earlier)->sides;
        operation.kind = OP_EQUAL;
        for (size_t i = 0; i < 2; i++)
            operation.sources[i] = low[i] == lowering->zero && sides[i] == lowering->zero
                                       ? lowering->zero
                                       : emit_pair(lowering, OP_PAIR, 0, low[i], sides[i]);
    } else if (earlier->kind) {
        operation.sources[2] = read_condition(lowering, earlier);
    }
    return emit_value(lowering, operation);
}

static void lower_comparison(struct lowering *lowering) {
    struct low_comparison started = {0};
    const struct effects *effects = &lowering->effects;
    static const uint8_t tables[4] = {TABLE_OF_A & TABLE_OF_B, TABLE_OF_A | TABLE_OF_B,
                                      TABLE_OF_A ^ TABLE_OF_B};
    const struct operand *condition = &effects->conditions[0];
    unsigned combination = modifier_bits(lowering, COMBINATION);
    uint32_t value = emit_test(lowering, &started);
    lowering->program.has_failed |= !tables[combination];
    if (combination || !is_number(condition, 1)) {
        started.test = 0;
        value = emit_logic(lowering, tables[combination],
                           (const uint32_t[3]){value, read_condition(lowering, condition)}, 1);
    }
    set_results(lowering, 0, value,
                effects->flags[1].kind ? emit_value(lowering, computation_of_all(lowering)) : 0);
    if (effects->flags[0].kind)
        *comparison_in(lowering, &effects->flags[0]) = started;
}

/* One register often holds both predicates that guard accesses and some that depend on data. */
static void lower_packing(struct lowering *lowering) {
    const struct effects *effects = &lowering->effects;
    unsigned shift = 8 * modifier_bits(lowering, PACKED_BYTE);
    uint32_t value = read_word(lowering, &effects->sources[0], 0);
    if (effects->kind == EFFECT_PACK && value != lowering->zero)
        value = emit_pair(lowering, OP_AND, WORD_BITS, value,
                          emit_number(lowering, ~(effects->predicate_mask << shift)));
    else if (effects->kind == EFFECT_UNPACK && lowering->guard)
        lowering->guard = add_value(&lowering->program,
                                    (struct operation){OP_COPY, 1, .sources = {lowering->guard}});
    for (unsigned bit = 0; bit < GUARD_ALWAYS; bit++) {
        uint32_t predicate = variable_of(effects->first_predicate + bit);
        if (!(effects->predicate_mask >> bit & 1))
            continue;
        if (effects->kind == EFFECT_PACK)
            value = emit_pair(lowering, OP_OR, WORD_BITS, value,
                              emit_shift(lowering, OP_SHIFT_LEFT, predicate, shift + bit));
        else
            emit_effect(lowering, (struct operation){OP_SHIFT_RIGHT, 1, .result = predicate,
                                                     .sources = {value}, .number = shift + bit});
    }
    set_results(lowering, value, 0, 0);
}

static void lower_selection(struct lowering *lowering) {
    const struct effects *effects = &lowering->effects;
    bool is_negated = effects->conditions[0].is_negated;
    struct operation select = {OP_SELECT,
                               .sources = {read_word(lowering, &effects->sources[is_negated], 0),
                                           read_word(lowering, &effects->sources[!is_negated], 0),
                                           read_word(lowering, &effects->conditions[0], 0)}};
    set_all_results(lowering, select);
}

/* The flag of a move to a uniform register tells whether the lanes differ. */
static void lower_move(struct lowering *lowering) {
    const struct effects *effects = &lowering->effects;
    uint32_t value = read_word(lowering, &effects->sources[!effects->sources[0].kind], 0);
    set_results(lowering, value,
                effects->flags[0].kind ? emit_pair(lowering, OP_COMPUTE, 1, value, 0) : 0, 0);
}

/* False for what has no exact form. */
static bool lower_exactly(struct lowering *lowering) {
    switch (lowering->effects.kind) {
    case EFFECT_MOVE:
        lower_move(lowering);
        return true;
    case EFFECT_SELECT:
        lower_selection(lowering);
        return true;
    case EFFECT_ADD:
        lower_sum(lowering);
        return true;
    case EFFECT_SCALE:
        lower_scaled_sum(lowering);
        return true;
    case EFFECT_PRODUCT:
        lower_product(lowering);
        return true;
    case EFFECT_LOGIC:
        lower_logic(lowering);
        return true;
    case EFFECT_PREDICATE_LOGIC:
        lower_predicate_logic(lowering);
        return true;
    case EFFECT_SHIFT:
        return lower_shift(lowering);
    case EFFECT_PERMUTE:
        return lower_permutation(lowering);
    case EFFECT_COMPARE:
        lower_comparison(lowering);
        return true;
    case EFFECT_PACK:
    case EFFECT_UNPACK:
        lower_packing(lowering);
        return true;
    default:
        return false;
    }
}

void lower_computation(struct lowering *lowering) {
    const struct effects *effects = &lowering->effects;
    if (!lower_exactly(lowering) &&
        (effects->result.kind || effects->flags[0].kind || effects->flags[1].kind))
        set_all_results(lowering, computation_of_all(lowering));
}
