/* Each rule replaces a pair by an equal operation on simpler pairs. For example, the pair of
 * a + b and c + carry(a, b) is the pair of a and c, plus b.
 *
 * Hints choose which terms belong together, and a wrong choice only proves less. A value's hint has
 * a bit for each word of the arguments, whole or in part, that may be a term of it. */
#include "recorder/code/flow/ssa.h"

enum {
    ARGUMENT_HINTS = 61,
    ADDRESS_HINT = 62,
    LOADED_HINT = 63,
    DEEPEST_CARRY = 4,
};

struct joiner {
    struct ssa *ssa;
    VECTOR(uint64_t) hints;
};

static uint64_t hint_from_sources(const struct joiner *joiner, const struct value *value) {
    const struct operation *operation = &value->operation;
    const uint64_t *hints = joiner->hints.items;
    uint64_t hint = 0;
    switch (operation->kind) {
    case OP_ARGUMENT:
        hint = !joiner->ssa->is_factor[operation->number / WORD_BYTES];
        return hint << operation->number / WORD_BYTES % ARGUMENT_HINTS;
    case OP_ADDRESS:
        return UINT64_C(1) << ADDRESS_HINT;
    case OP_LOAD:
    case OP_EXCHANGE:
        return UINT64_C(1) << LOADED_HINT;
    case OP_COMPUTE:
        return (uint64_t)(operation->function == FUNCTION_FETCH) << LOADED_HINT;
    case OP_PHI:
        FOR_EACH_INPUT (input, joiner->ssa, value)
            hint |= hints[input->value];
        return hint;
    case OP_SHIFT_RIGHT:
        return operation->number == HALF_BITS ? hints[operation->sources[0]] : 0;
    case OP_PAIR:
        return hints[operation->sources[0]] & hints[operation->sources[1]];
    case OP_COPY:
    case OP_POINTER:
    case OP_ADD:
    case OP_AND:
    case OP_OR:
    case OP_SELECT:
        return hints[operation->sources[0]] | hints[operation->sources[1]];
    default:
        return 0;
    }
}

static bool update_hint(void *context, uint32_t value) {
    struct joiner *joiner = context;
    uint64_t old = joiner->hints.items[value];
    joiner->hints.items[value] |= hint_from_sources(joiner, &joiner->ssa->values.items[value]);
    return joiner->hints.items[value] != old;
}

static uint32_t make(struct joiner *joiner, struct operation operation) {
    struct ssa *ssa = joiner->ssa;
    uint32_t value = make_value(ssa, operation, ENTRY_BLOCK);
    while (joiner->hints.count < ssa->values.count)
        APPEND(ssa->budget.arena, joiner->hints,
               hint_from_sources(joiner, &ssa->values.items[joiner->hints.count]));
    return value;
}

static uint32_t make_pair(struct joiner *joiner, uint32_t low, uint32_t high) {
    return make(joiner, (struct operation){OP_PAIR, .sources = {low, high}});
}

static bool is_sum(const struct operation *operation) {
    return operation->kind == OP_ADD && operation->bits >= HALF_BITS;
}

/* The side of a sum that alone goes with `other`, or -1. */
static int side_for(const struct joiner *joiner, const struct operation *sum, uint32_t other) {
    const uint64_t *hints = joiner->hints.items;
    bool first = hints[sum->sources[0]] & hints[other];
    bool second = hints[sum->sources[1]] & hints[other];
    return first == second ? -1 : second;
}

/* Whether a carry out of a sum with that hint is among the value's terms. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as DEEPEST_CARRY. */
static bool has_carry(const struct joiner *joiner, uint32_t value, uint64_t hint, unsigned depth) {
    const struct operation *sum = operation_of(joiner->ssa, value);
    const uint32_t *terms = sum->sources;
    if (sum->kind == OP_CARRY)
        return (joiner->hints.items[terms[0]] | joiner->hints.items[terms[1]]) & hint;
    return is_sum(sum) && depth < DEEPEST_CARRY &&
           (has_carry(joiner, terms[0], hint, depth + 1) ||
            has_carry(joiner, terms[1], hint, depth + 1));
}

/* `high` less the carry out of `low`, or 0 if that is none of its terms. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as DEEPEST_CARRY. */
static uint32_t without_carry(struct joiner *joiner, uint32_t high, const struct operation *low,
                              unsigned depth) {
    struct operation sum = *operation_of(joiner->ssa, high);
    const uint32_t *terms = sum.sources;
    if (sum.kind == OP_CARRY && ((terms[0] == low->sources[0] && terms[1] == low->sources[1]) ||
                                 (terms[0] == low->sources[1] && terms[1] == low->sources[0])))
        return make(joiner, (struct operation){OP_CONSTANT});
    for (size_t side = 0; is_sum(&sum) && depth < DEEPEST_CARRY && side < 2; side++) {
        uint32_t rest = without_carry(joiner, terms[side], low, depth + 1);
        if (rest && operation_of(joiner->ssa, rest)->kind == OP_CONSTANT &&
            !operation_of(joiner->ssa, rest)->number)
            return terms[!side];
        if (rest)
            return make(joiner,
                        (struct operation){OP_ADD, HALF_BITS, .sources = {rest, terms[!side]}});
    }
    return 0;
}

/* These return an OP_PAIR if they do not apply. */

static struct operation join_sums(struct joiner *joiner, uint32_t low, uint32_t high) {
    struct operation first = *operation_of(joiner->ssa, low);
    struct operation second = *operation_of(joiner->ssa, high);
    int side = is_sum(&second) ? side_for(joiner, &second, low) : -1;
    struct operation term = {OP_SHIFT_LEFT, .number = HALF_BITS};
    if (side >= 0 &&
        !has_carry(joiner, second.sources[!side], joiner->hints.items[second.sources[side]], 0)) {
        high = second.sources[side];
        term.sources[0] = second.sources[!side];
    } else if (is_sum(&first) && (high = without_carry(joiner, high, &first, 0)) &&
               (side = side_for(joiner, &first, high)) >= 0) {
        low = first.sources[side];
        term = (struct operation){OP_COPY, HALF_BITS, .sources = {first.sources[!side]}};
    } else {
        return (struct operation){OP_PAIR};
    }
    return (struct operation){OP_ADD,
                              .sources = {make_pair(joiner, low, high), make(joiner, term)}};
}

static struct operation join_aligned(struct joiner *joiner, uint32_t low, uint32_t high) {
    struct operation operation = *operation_of(joiner->ssa, low);
    uint64_t mask = 0;
    uint32_t other = beside_constant(joiner->ssa, &operation, &mask);
    if (!other)
        return (struct operation){OP_PAIR};
    mask &= low_bits(HALF_BITS);
    mask |= operation.kind == OP_AND ? ~low_bits(HALF_BITS) : 0;
    uint32_t constant = make(joiner, (struct operation){OP_CONSTANT, .number = mask});
    return (struct operation){operation.kind,
                              .sources = {make_pair(joiner, other, high), constant}};
}

static struct operation join_halves(struct joiner *joiner, uint32_t low, uint32_t high) {
    struct operation first = *operation_of(joiner->ssa, low);
    struct operation second = *operation_of(joiner->ssa, high);
    if (first.bits < HALF_BITS || second.bits < HALF_BITS)
        return (struct operation){OP_PAIR};
    if (second.kind == OP_SHIFT_RIGHT && second.number == HALF_BITS &&
        second.sources[0] == (first.kind == OP_COPY ? first.sources[0] : low))
        return (struct operation){OP_COPY, .sources = {second.sources[0]}};
    if (first.kind == OP_ARGUMENT && second.kind == OP_ARGUMENT &&
        second.number == first.number + HALF_BITS / 8)
        return (struct operation){OP_ARGUMENT, .number = first.number};
    if (!(joiner->hints.items[low] & joiner->hints.items[high]))
        return (struct operation){OP_PAIR};
    if (first.kind == OP_COPY || second.kind == OP_COPY) {
        const struct operation *source = operation_of(joiner->ssa, first.sources[0]);
        bool passes_low = first.kind == OP_COPY && source->kind == OP_PHI;
        if (passes_low || second.kind == OP_COPY)
            return (struct operation){
                OP_COPY, .sources = {make_pair(joiner, passes_low ? first.sources[0] : low,
                                               passes_low ? high : second.sources[0])}};
    }
    if (first.kind == OP_SELECT && second.kind == OP_SELECT &&
        first.sources[2] == second.sources[2])
        return (struct operation){
            OP_SELECT,
            .sources = {make_pair(joiner, first.sources[0], second.sources[0]),
                        make_pair(joiner, first.sources[1], second.sources[1]), first.sources[2]}};
    if (first.kind == OP_AND || first.kind == OP_OR)
        return join_aligned(joiner, low, high);
    return join_sums(joiner, low, high);
}

static void join_phis(struct joiner *joiner, uint32_t pair, uint32_t low, uint32_t high) {
    struct ssa *ssa = joiner->ssa;
    uint32_t block = ssa->values.items[low].block;
    uint32_t count = ssa->blocks.items[block].input_count;
    spend(&ssa->budget, count);
    struct phi_input *inputs = arena_take(ssa->budget.arena, count, sizeof *inputs);
    for (uint32_t i = 0; i < count; i++)
        inputs[i].value = make_pair(joiner, ssa->values.items[low].inputs[i].value,
                                    ssa->values.items[high].inputs[i].value);
    ssa->values.items[pair] = (struct value){{OP_PHI, 64, .sources = {low, high}}, block, inputs};
}

static void join_pair(struct joiner *joiner, uint32_t pair) {
    struct ssa *ssa = joiner->ssa;
    uint32_t low = operation_of(ssa, pair)->sources[0];
    uint32_t high = operation_of(ssa, pair)->sources[1];
    bool may_be_address = joiner->hints.items[low] & joiner->hints.items[high];
    if (may_be_address && ssa->values.items[low].inputs && ssa->values.items[high].inputs &&
        ssa->values.items[low].block == ssa->values.items[high].block) {
        join_phis(joiner, pair, low, high);
        return;
    }
    struct operation joined = join_halves(joiner, low, high);
    if (joined.kind == OP_PAIR)
        joined = (struct operation){OP_PAIR, .sources = {low, high}, .number = may_be_address};
    joined.bits = 64;
    ssa->values.items[pair].operation = joined;
}

void join_pairs(struct ssa *ssa) {
    if (!ssa->pairs.count)
        return;
    size_t count = ssa->values.count;
    struct joiner joiner = {ssa,
                            {arena_take(ssa->budget.arena, count, sizeof(uint64_t)), count, count}};
    propagate(ssa, update_hint, &joiner);
    for (uint32_t value = 1; value < ssa->values.count; value++)
        if (operation_of(ssa, value)->kind == OP_PAIR)
            join_pair(&joiner, value);
}
