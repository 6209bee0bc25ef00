#include "recorder/code/rewrite/lowering.h"

#include <string.h>

enum {
    MOST_PASSED_WORDS = 1 << 12,
};

/* The guard is copied, since the statement may assign it. */
void begin_statement(struct lowering *lowering, const struct statement *statement) {
    lowering->statement = statement;
    lowering->guard = 0;
    if (statement->guard.text.start)
        lowering->guard = lower_value(
            lowering,
            (struct operation){OP_COPY, .sources = {read_term(lowering, statement->guard)}});
}

static struct operation guarded(const struct lowering *lowering, struct operation operation) {
    operation.guard = lowering->guard;
    operation.is_guard_negated = lowering->statement->is_guard_negated;
    return operation;
}

void lower_effect(struct lowering *lowering, struct operation operation) {
    add_operation(&lowering->program, guarded(lowering, operation));
}

uint32_t lower_value(struct lowering *lowering, struct operation operation) {
    return add_value(&lowering->program, guarded(lowering, operation));
}

uint32_t combined(struct lowering *lowering, uint32_t a, uint32_t b) {
    return lower_value(lowering, (struct operation){OP_COMPUTE, .sources = {a, b}});
}

const struct operand *lowered_operand(const struct lowering *lowering, size_t index) {
    return operand_at(lowering->arena, lowering->statement, index);
}

uint32_t value_of_register(const struct lowering *lowering, const struct reg *reg) {
    return reg ? lowering->frame->registers + reg->number : 0;
}

const struct formal *find_formal(const formal_list *formals, struct text name) {
    FOR_EACH (formal, *formals)
        if (compare_texts(formal->name.text, name) == 0)
            return formal;
    return NULL;
}

struct passed_bytes *passed_bytes_of(struct lowering *lowering, struct text name) {
    FOR_EACH (binding, lowering->frame->bindings)
        if (compare_texts(binding->name, name) == 0)
            return binding->bytes;
    struct passed_bytes *bytes = arena_take(lowering->arena, 1, sizeof *bytes);
    APPEND(lowering->arena, lowering->frame->bindings, {name, bytes});
    return bytes;
}

uint32_t passed_word(struct lowering *lowering, struct passed_bytes *bytes, uint64_t offset) {
    if (offset / 8 >= MOST_PASSED_WORDS)
        refuse_instruction(lowering->arena, lowering->statement);
    while (bytes->words.count <= offset / 8)
        APPEND(lowering->arena, bytes->words, new_variable(&lowering->program));
    return bytes->words.items[offset / 8];
}

/* It moves to local memory, where stores may change it. */
static uint32_t address_of_passed(struct lowering *lowering, struct text name) {
    uint32_t address =
        lower_value(lowering, (struct operation){OP_ADDRESS, .memory = MEMORY_LOCAL});
    struct operation access = {OP_STORE, .memory = MEMORY_LOCAL, .sources = {address}};
    FOR_EACH (word, passed_bytes_of(lowering, name)->words) {
        access.sources[1] = *word;
        lower_effect(lowering, access);
        lower_effect(lowering, (struct operation){OP_LOAD, .memory = MEMORY_LOCAL, .result = *word,
                                                  .sources = {address}});
    }
    return address;
}

static bool has_keyword(const struct variable *variable, const char *keyword) {
    return memmem(variable->text.start, (size_t)(variable->name.start - variable->text.start),
                  keyword, strlen(keyword));
}

/* The host can change a managed one unseen. An instruction's space tells where the others lie. */
static enum memory_kind memory_of_symbol(const struct module *module, struct text name) {
    if (text_begins(name, MATH_TABLE_PREFIX))
        return MEMORY_CONSTANT;
    FOR_EACH (variable, module->variables)
        if (compare_texts(variable->name, name) == 0)
            return variable->space == VARIABLE_GLOBAL && !has_keyword(variable, ".managed") &&
                           !has_keyword(variable, ".extern")
                       ? MEMORY_VARIABLES
                       : MEMORY_GENERIC;
    return MEMORY_GENERIC;
}

static uint32_t address_of_symbol(struct lowering *lowering, struct text name) {
    const struct function *function = lowering->frame->function;
    const struct formal *formal = find_formal(&function->parameters, name);
    if (find_formal(&function->results, name))
        refuse_instruction(lowering->arena, lowering->statement);
    if (formal && !function->is_kernel)
        return address_of_passed(lowering, name);
    if (!formal)
        return lower_value(lowering, (struct operation){OP_ADDRESS, .memory = memory_of_symbol(
                                                                        lowering->module, name)});
    return lower_value(
        lowering,
        (struct operation){OP_ADDRESS, .memory = MEMORY_ARGUMENTS, .bytes = (uint32_t)formal->bytes,
                           .number = lowering->offsets[formal - function->parameters.items]});
}

/* Whether the special register follows from the thread's place and the launch's shape. */
static bool is_steady(struct text name) {
    static const char *const prefixes[] = {"%tid",
                                           "%ntid",
                                           "%ctaid",
                                           "%nctaid",
                                           "%lane",
                                           "%cluster",
                                           "%ncluster",
                                           "%is_explicit_cluster",
                                           "%dynamic_smem_",
                                           "%total_smem_size",
                                           "%aggr_smem_size",
                                           "%reserved_smem_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_begins(name, prefixes[i]))
            return true;
    return false;
}

/* One variable stands for all of it, so none of its bits may be told apart. */
static bool is_wide(const struct reg *reg) {
    return !reg->bits || reg->bits > 64;
}

uint32_t read_term(struct lowering *lowering, struct term term) {
    uint32_t value = value_of_register(lowering, term.reg);
    char first = *term.text.start;
    if (term.reg && !is_wide(term.reg))
        return value;
    if (term.reg || (first >= '0' && first <= '9') || text_is(term.text, "WARP_SZ") ||
        is_steady(term.text))
        return combined(lowering, value, 0);
    return first == '%' ? lower_value(lowering, (struct operation){OP_VARYING})
                        : address_of_symbol(lowering, term.text);
}

uint32_t read_operands(struct lowering *lowering, size_t first, size_t end) {
    struct operation all = {OP_COMPUTE};
    size_t count = 0;
    for (size_t i = first; i < end && i < lowering->statement->operands.count; i++) {
        const struct operand *operand = &lowering->statement->operands.items[i];
        for (size_t term = 0; !operand->is_number && term < operand->terms.count; term++) {
            if (count == MOST_SOURCES) {
                all = (struct operation){OP_COMPUTE, .sources = {lower_value(lowering, all)}};
                count = 1;
            }
            all.sources[count++] = read_term(lowering, operand->terms.items[term]);
        }
    }
    return lower_value(lowering, all);
}

uint32_t read_operand(struct lowering *lowering, size_t index, unsigned bits) {
    const struct operand *operand = lowered_operand(lowering, index);
    if (operand->is_number)
        return lower_value(lowering, (struct operation){OP_CONSTANT, (uint8_t)bits,
                                                        .number = (uint64_t)operand->number});
    return operand->terms.count == 1 && !operand->is_expression
               ? read_term(lowering, *operand->terms.items)
               : read_operands(lowering, index, index + 1);
}

void write_term(struct lowering *lowering, struct term term, uint32_t value) {
    uint32_t result = value_of_register(lowering, term.reg);
    if (!term.reg)
        return;
    bool is_part = memchr(term.text.start, '.', (size_t)(term.text.end - term.text.start));
    if (is_part || is_wide(term.reg))
        value = combined(lowering, value, is_part ? result : 0);
    lower_effect(lowering,
                 (struct operation){OP_COPY, is_wide(term.reg) ? 0 : (uint8_t)term.reg->bits,
                                    .result = result, .sources = {value}});
}

void write_results(struct lowering *lowering, uint32_t value) {
    FOR_EACH (term, lowered_operand(lowering, 0)->terms)
        write_term(lowering, *term, value);
}
