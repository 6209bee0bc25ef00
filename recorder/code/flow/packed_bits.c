/* Machine code has few predicates, and keeps the others in bits of registers. */
#include "recorder/code/flow/ssa.h"

enum {
    MOST_STEPS = 64, /* In search of one bit. */
};

static uint64_t plain_bits(const struct ssa *ssa, uint32_t value) {
    const struct operation *operation = operation_of(ssa, value);
    return operation->kind == OP_CONSTANT ? operation->number : low_bits(operation->bits);
}

/* Those that may be set. */
static uint64_t possible_bits(const struct ssa *ssa, uint32_t value) {
    const struct operation *operation = operation_of(ssa, value);
    uint64_t a = plain_bits(ssa, operation->sources[0]);
    uint64_t b = plain_bits(ssa, operation->sources[1]);
    uint64_t bits = plain_bits(ssa, value);
    if (operation->kind == OP_SHIFT_LEFT && operation->number < 64)
        return bits & a << operation->number;
    return bits & (operation->kind == OP_AND ? a & b : operation->kind == OP_SELECT ? a | b : bits);
}

static bool is_constant(const struct ssa *ssa, uint32_t value, uint64_t number) {
    return value && operation_of(ssa, value)->kind == OP_CONSTANT &&
           operation_of(ssa, value)->number == number;
}

/* A value of one bit that equals that bit of `value`, or 0. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as MOST_STEPS. */
static uint32_t source_of_bit(struct ssa *ssa, uint32_t value, uint64_t bit, unsigned *steps) {
    struct operation operation = *operation_of(ssa, value);
    if (bit >= operation.bits || operation.kind == OP_CONSTANT)
        return make_constant(ssa, bit < operation.bits && (operation.number >> bit & 1));
    if (operation.bits == 1 || !*steps)
        return operation.bits == 1 ? value : 0;
    --*steps;
    if (operation.kind == OP_COPY)
        return source_of_bit(ssa, operation.sources[0], bit, steps);
    if (operation.kind == OP_SHIFT_LEFT)
        return bit < operation.number
                   ? make_constant(ssa, 0)
                   : source_of_bit(ssa, operation.sources[0], bit - operation.number, steps);
    if (operation.kind != OP_AND && operation.kind != OP_OR && operation.kind != OP_SELECT)
        return 0;
    uint32_t b = source_of_bit(ssa, operation.sources[1], bit, steps);
    bool absorbing = operation.kind == OP_OR;
    if (operation.kind != OP_SELECT && is_constant(ssa, b, absorbing))
        return b;
    uint32_t a = source_of_bit(ssa, operation.sources[0], bit, steps);
    if (operation.kind != OP_SELECT)
        return is_constant(ssa, b, !absorbing) ? a : is_constant(ssa, a, !absorbing) ? b : 0;
    bool is_condition = is_constant(ssa, a, 1) && is_constant(ssa, b, 0) &&
                        operation_of(ssa, operation.sources[2])->bits == 1;
    return is_condition ? operation.sources[2] : a == b ? a : 0;
}

uint32_t unpacked_predicate(struct ssa *ssa, const struct operation *operation) {
    unsigned steps = MOST_STEPS;
    uint32_t packed = operation->sources[0];
    if (operation->kind == OP_SHIFT_RIGHT && operation->bits == 1)
        return source_of_bit(ssa, packed, operation->number, &steps);
    if (operation->function != FUNCTION_COMPARE || operation->number != (IF_LESS | IF_GREATER) ||
        !is_constant(ssa, operation->sources[1], 0) || operation->sources[2])
        return 0;
    uint64_t bits = possible_bits(ssa, packed);
    return __builtin_popcountll(bits) == 1
               ? source_of_bit(ssa, packed, (unsigned)__builtin_ctzll(bits), &steps)
               : 0;
}

uint32_t unchanged_by_choice(const struct ssa *ssa, const struct operation *select, uint64_t bits) {
    for (size_t side = 0; select->kind == OP_SELECT && side < 2; side++) {
        const struct operation *changed = operation_of(ssa, select->sources[side]);
        uint64_t mask = 0;
        if ((changed->kind == OP_AND || changed->kind == OP_OR) &&
            beside_constant(ssa, changed, &mask) == select->sources[!side] &&
            !(bits & ((changed->kind == OP_OR ? mask : ~mask) | ~low_bits(changed->bits))))
            return select->sources[!side];
    }
    return 0;
}
