/* Any term of a sum could serve as its base, since the others then decide. The likeliest address
 * is chosen, and none where two are alike: it also says which memory a store changes. */
#include "recorder/code/flow/ssa.h"

struct finder {
    const struct ssa *ssa;
    struct base *bases;
    bool *has_address; /* For each value: whether one that is no argument has gone into it. */
    bool is_address_stored;
};

static const struct base number = {LIKELIHOOD_NUMBER};

uint64_t aligned_bits(const struct ssa *ssa, const struct operation *operation, uint32_t *address) {
    uint64_t mask = 0;
    *address = beside_constant(ssa, operation, &mask);
    uint64_t changed = (operation->kind == OP_AND ? ~mask : mask) & low_bits(operation->bits);
    return *address && changed <= UINT16_MAX ? and_lower_bits(changed | 1) : 0;
}

static bool are_same(struct base a, struct base b) {
    return a.memory == b.memory && a.origin == b.origin;
}

static struct base either(struct base a, struct base b) {
    if (!a.likelihood || !b.likelihood)
        return a.likelihood ? a : b;
    struct base base = {a.likelihood > b.likelihood ? a.likelihood : b.likelihood};
    if (a.memory == b.memory && (a.memory != MEMORY_GLOBAL || a.origin == b.origin))
        base = (struct base){base.likelihood, a.memory, a.origin == b.origin ? a.origin : 0};
    return base;
}

static struct base of_sum(struct base a, struct base b) {
    return a.likelihood == b.likelihood  ? (struct base){a.likelihood}
           : a.likelihood > b.likelihood ? a
                                         : b;
}

/* That of two addresses is a number. */
static struct base of_difference(struct base a, struct base b) {
    if (a.likelihood <= b.likelihood || (b.memory && are_same(a, b)))
        return number;
    return b.likelihood == LIKELIHOOD_NUMBER || a.memory == MEMORY_GLOBAL
               ? a
               : (struct base){LIKELIHOOD_POSSIBLE};
}

static struct base of_pointer(const struct operation *pointer, struct base source) {
    bool is_global = source.memory == MEMORY_GLOBAL || source.memory == MEMORY_VARIABLES ||
                     source.memory == MEMORY_CONSTANT;
    if (pointer->memory == MEMORY_GENERIC || pointer->memory == source.memory ||
        (pointer->memory == MEMORY_GLOBAL && is_global))
        return (struct base){LIKELIHOOD_DECLARED, source.memory, source.origin};
    return (struct base){LIKELIHOOD_DECLARED,
                         pointer->memory == MEMORY_GLOBAL ? MEMORY_GENERIC : pointer->memory};
}

/* What is computed from a declared address may still be one. */
static struct base of_unknown(const struct finder *finder, const struct operation *operation) {
    for (size_t i = 0; operation->bits == 64 && i < MOST_SOURCES; i++)
        if (finder->bases[operation->sources[i]].likelihood == LIKELIHOOD_DECLARED)
            return (struct base){LIKELIHOOD_POSSIBLE};
    return number;
}

static struct base of_operation(const struct finder *finder, uint32_t value) {
    const struct ssa *ssa = finder->ssa;
    const struct operation *operation = operation_of(ssa, value);
    struct base a = finder->bases[operation->sources[0]];
    struct base b = finder->bases[operation->sources[1]];
    uint32_t address = 0;
    switch (operation->kind) {
    case OP_ARGUMENT:
        return operation->number % WORD_BYTES || ssa->is_factor[operation->number / WORD_BYTES]
                   ? number
                   : (struct base){LIKELIHOOD_POSSIBLE, MEMORY_GLOBAL,
                                   (uint32_t)operation->number + 1};
    case OP_ADDRESS:
        return (struct base){LIKELIHOOD_DECLARED,
                             operation->memory == MEMORY_GLOBAL ? MEMORY_GENERIC
                                                                : operation->memory,
                             operation->memory == MEMORY_ARGUMENTS ? value : 0};
    case OP_COPY:
        return a;
    case OP_POINTER:
        return of_pointer(operation, a);
    case OP_ADD:
        return of_sum(a, b);
    case OP_SUBTRACT:
        return of_difference(a, b);
    case OP_SELECT:
        return either(a, b);
    case OP_PAIR:
        return b.likelihood == LIKELIHOOD_DECLARED
                   ? b
                   : (struct base){operation->number ? LIKELIHOOD_POSSIBLE : LIKELIHOOD_NUMBER};
    case OP_AND:
    case OP_OR:
        return aligned_bits(ssa, operation, &address) ? finder->bases[address]
                                                      : of_unknown(finder, operation);
    case OP_SHIFT_RIGHT:
        return operation->number == HALF_BITS && a.memory > MEMORY_GLOBAL ? a : number;
    case OP_COMPUTE:
        return operation->function == FUNCTION_FETCH ? (struct base){LIKELIHOOD_POSSIBLE}
                                                     : of_unknown(finder, operation);
    case OP_EXCHANGE:
    case OP_VARYING:
    case OP_LOAD:
        return (struct base){LIKELIHOOD_POSSIBLE};
    default:
        return number;
    }
}

static bool update_address(void *context, uint32_t index) {
    const struct finder *finder = context;
    const struct value *value = &finder->ssa->values.items[index];
    const struct operation *operation = &value->operation;
    bool has_address = operation->kind == OP_ADDRESS ||
                       (operation->kind == OP_POINTER && operation->memory > MEMORY_GLOBAL);
    FOR_EACH_INPUT (input, finder->ssa, value)
        has_address |= finder->has_address[input->value];
    for (size_t i = operation->kind == OP_STORE; i < MOST_SOURCES; i++)
        has_address |= finder->has_address[operation->sources[i]];
    if (operation->kind == OP_LOAD)
        has_address = finder->is_address_stored && operation->memory != MEMORY_GLOBAL &&
                      operation->memory != MEMORY_CONSTANT && operation->memory != MEMORY_ARGUMENTS;
    bool has_changed = has_address && operation->bits > 1 && !finder->has_address[index];
    finder->has_address[index] |= has_changed;
    return has_changed;
}

static void find_addresses(struct ssa *ssa, struct finder *finder) {
    propagate(ssa, update_address, finder);
    for (uint32_t index = 1; index < ssa->values.count; index++)
        finder->is_address_stored |=
            finder->has_address[index] && operation_of(ssa, index)->kind == OP_STORE;
    if (finder->is_address_stored)
        propagate(ssa, update_address, finder);
}

static bool update_base(void *context, uint32_t index) {
    const struct finder *finder = context;
    const struct value *value = &finder->ssa->values.items[index];
    const uint32_t *sources = value->operation.sources;
    struct base old = finder->bases[index];
    struct base base = {0};
    FOR_EACH_INPUT (input, finder->ssa, value)
        base = either(base, finder->bases[input->value]);
    if (!value->inputs && finder->bases[sources[0]].likelihood &&
        finder->bases[sources[1]].likelihood)
        base = of_operation(finder, index);
    if (base.likelihood && value->operation.bits < 64 && base.memory <= MEMORY_GLOBAL)
        base = number;
    base = finder->bases[index] = either(old, base);
    return base.likelihood != old.likelihood || !are_same(base, old);
}

const struct base *find_bases(struct ssa *ssa) {
    struct arena *arena = ssa->budget.arena;
    struct finder finder = {ssa, arena_take(arena, ssa->values.count, sizeof *finder.bases),
                            arena_take(arena, ssa->values.count, sizeof *finder.has_address)};
    find_addresses(ssa, &finder);
    finder.bases[0] = number;
    propagate(ssa, update_base, &finder);
    for (uint32_t index = 1; index < ssa->values.count; index++)
        finder.bases[index].may_be_offset =
            finder.has_address[index] && finder.bases[index].likelihood == LIKELIHOOD_POSSIBLE;
    return finder.bases;
}
