/* Reads operands into variables, and writes results from them. */
#include "recorder/code/cubin/lowering/lowering.h"

#include "support/message.h"

void emit_effect(struct lowering *lowering, struct operation operation) {
    uint32_t predicate = operation.result - variable_of(PREDICATES);
    if (predicate < COUNT_OF(lowering->comparisons))
        lowering->comparisons[predicate].test = 0;
    operation.guard = lowering->guard;
    operation.is_guard_negated = lowering->is_guard_negated;
    add_operation(&lowering->program, operation);
}

uint32_t emit_value(struct lowering *lowering, struct operation operation) {
    operation.result = new_variable(&lowering->program);
    emit_effect(lowering, operation);
    return operation.result;
}

uint32_t emit_number(struct lowering *lowering, uint64_t number) {
    if (number <= 1)
        return number ? lowering->one : lowering->zero;
    return add_value(&lowering->program, (struct operation){OP_CONSTANT, .number = number});
}

uint32_t emit_pair(struct lowering *lowering, enum operation_kind kind, unsigned bits, uint32_t a,
                   uint32_t b) {
    return emit_value(lowering, (struct operation){kind, (uint8_t)bits, .sources = {a, b}});
}

uint32_t emit_complement(struct lowering *lowering, unsigned bits, uint32_t a) {
    return emit_value(lowering, (struct operation){OP_COMPUTE, (uint8_t)bits, .sources = {a},
                                                   .function = FUNCTION_LOGIC,
                                                   .number = TABLE_OF_A ^ UINT8_MAX});
}

uint32_t read_word(struct lowering *lowering, const struct operand *operand, unsigned word) {
    struct operand constant = *operand;
    constant.number += word * (uint32_t)sizeof(uint32_t);
    if (operand->kind == OPERAND_CONSTANT)
        return read_constant(lowering, constant, sizeof(uint32_t), 0);
    if (operand->kind == OPERAND_REGISTER)
        return variable_of(operand->number + word);
    bool is_negative = (int32_t)operand->number < 0;
    return emit_number(lowering, !word ? operand->number : is_negative ? UINT32_MAX : 0);
}

uint32_t read_whole(struct lowering *lowering, const struct operand *operand) {
    uint32_t low = read_word(lowering, operand, 0);
    return operand->words < 2 || is_number(operand, 0)
               ? low
               : emit_pair(lowering, OP_PAIR, 0, low, read_word(lowering, operand, 1));
}

void take_source(struct lowering *lowering, struct operation *operation, uint32_t source) {
    uint32_t *sources = operation->sources;
    if (source && sources[2]) {
        sources[0] = emit_value(
            lowering, (struct operation){OP_COMPUTE, WORD_BITS,
                                         .sources = {sources[0], sources[1], sources[2]}});
        sources[1] = sources[2] = 0;
    }
    if (source)
        sources[!sources[0] ? 0 : !sources[1] ? 1 : 2] = source;
}

void take_operand(struct lowering *lowering, struct operation *operation,
                  const struct operand *operand) {
    bool is_fixed = operand->kind == OPERAND_NONE || operand->kind == OPERAND_NUMBER;
    for (unsigned word = 0; !is_fixed && word < operand->words; word++)
        take_source(lowering, operation, read_word(lowering, operand, word));
}

struct operation computation_of_all(struct lowering *lowering) {
    const struct effects *effects = &lowering->effects;
    struct operation operation = {OP_COMPUTE, WORD_BITS};
    for (size_t i = 0; i < COUNT_OF(effects->sources); i++)
        take_operand(lowering, &operation, &effects->sources[i]);
    for (size_t i = 0; i < COUNT_OF(effects->conditions); i++)
        take_operand(lowering, &operation, &effects->conditions[i]);
    return operation;
}

uint32_t read_condition(struct lowering *lowering, const struct operand *condition) {
    uint32_t value = read_word(lowering, condition, 0);
    return condition->is_negated ? emit_complement(lowering, 1, value) : value;
}

/* A flag that is also the guard must come last. */
static void set_flags(struct lowering *lowering, struct operation first, struct operation second) {
    const struct operand *flags = lowering->effects.flags;
    bool is_swapped = variable_of(flags[0].number) == lowering->guard;
    for (size_t turn = 0; turn < 2; turn++) {
        size_t i = turn ^ is_swapped;
        struct operation operation = i ? second : first;
        operation.result = variable_of(flags[i].number);
        operation.bits = 1;
        if (flags[i].kind)
            emit_effect(lowering, operation);
    }
}

static struct operation copy_of(uint32_t value) {
    return (struct operation){value ? OP_COPY : OP_VARYING, WORD_BITS, .sources = {value}};
}

void set_results(struct lowering *lowering, uint32_t value, uint32_t p, uint32_t q) {
    const struct operand *result = &lowering->effects.result;
    for (unsigned word = result->words; word-- > 0;) {
        struct operation operation = copy_of(value);
        operation.result = variable_of(result->number + word);
        if (word) {
            operation.kind = OP_SHIFT_RIGHT;
            operation.number = WORD_BITS;
        }
        emit_effect(lowering, operation);
    }
    set_flags(lowering, copy_of(p), copy_of(q));
}

void set_all_results(struct lowering *lowering, struct operation operation) {
    const struct effects *effects = &lowering->effects;
    int count = effects->result.words + !!effects->flags[0].kind + !!effects->flags[1].kind;
    operation.bits = WORD_BITS;
    bool fetches = operation.kind == OP_EXCHANGE || operation.function == FUNCTION_FETCH;
    if (count > 1 && (operation.sources[0] || operation.function))
        operation =
            (struct operation){OP_COMPUTE, WORD_BITS, .sources = {emit_value(lowering, operation)},
                               .function = fetches ? FUNCTION_FETCH : FUNCTION_UNKNOWN};
    for (unsigned word = 0; word < effects->result.words; word++) {
        operation.result = variable_of(effects->result.number + word);
        emit_effect(lowering, operation);
    }
    set_flags(lowering, operation, operation);
}
