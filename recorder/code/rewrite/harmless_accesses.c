/* What the PTX shows about accesses that may race without harm: stores of one value, and loads
 * whose value a thread discards. */
#include "recorder/code/flow/uniform_values.h"
#include "recorder/code/rewrite/steps.h"

#include <string.h>

enum {
    LONGEST_VECTOR = 8,
    FARTHEST_CHOICE = 16, /* From a load, in statements. */
    FARTHEST_DEFINITION = 64,
};

static uint64_t value_of_text(struct text text, enum rt_uniformity uniformity) {
    uint64_t value = value_of_hash(1, uniformity);
    for (const char *at = text.start; at < text.end; at++)
        value = value_of_pair(value, value_of_number((uint8_t)*at));
    return value;
}

/* The results of calls are parameters too, but the kernel's header does not name them. */
static bool loads_launch_parameter(const struct function *function, const struct statement *load) {
    if (!function->is_kernel || load->scope || !opcode_is(load, "ld") ||
        !has_modifier(load, "param") || load->operands.count != 2 ||
        load->operands.items[1].terms.count != 1)
        return false;
    struct term name = load->operands.items[1].terms.items[0];
    return !name.reg &&
           memmem(function->text.start, (size_t)(function->body - function->text.start),
                  name.text.start, (size_t)(name.text.end - name.text.start));
}

static bool mentions(const struct operand *operand, const struct reg *reg) {
    FOR_EACH (term, operand->terms)
        if (term->reg == reg)
            return true;
    return false;
}

/* A variable that is set in several places is still known from the last one to the next label. */
static const struct statement *definition_before(const struct function *function,
                                                 const struct statement *user,
                                                 const struct reg *reg) {
    for (size_t i = (size_t)(user - function->statements.items), looked = 0;
         reg->definitions > 1 && i-- && looked < FARTHEST_DEFINITION; looked++) {
        const struct statement *at = &function->statements.items[i];
        if (!at->opcode)
            break;
        if (has_destination(at) && mentions(at->operands.items, reg))
            return at->guard.text.start ? NULL : at;
    }
    return only_definition(reg);
}

/* NOLINTBEGIN(misc-no-recursion): as deep as DEEPEST_EXPRESSION. */
static uint64_t value_of_term(const struct function *function, const struct statement *user,
                              struct term term, unsigned depth);

static uint64_t value_of_operand(const struct function *function, const struct statement *user,
                                 const struct operand *operand, unsigned depth) {
    if (operand->is_number)
        return value_of_number((uint64_t)operand->number);
    return operand->terms.count == 1 && !operand->is_expression
               ? value_of_term(function, user, operand->terms.items[0], depth)
               : 0;
}

static uint64_t value_of_register(const struct function *function, const struct statement *user,
                                  const struct reg *reg, unsigned depth) {
    const struct statement *definition = definition_before(function, user, reg);
    if (!definition || depth == DEEPEST_EXPRESSION || definition->operands.count < 2)
        return 0;
    const struct operand *operands = definition->operands.items;
    const char *opcode = definition->opcode;
    uint64_t value =
        value_of_text((struct text){opcode, opcode + strlen(opcode)}, RT_UNIFORM_IN_LAUNCH);
    if (loads_launch_parameter(function, definition)) {
        uint64_t element = 0;
        while (element < operands[0].terms.count && operands[0].terms.items[element].reg != reg)
            element++;
        return value_of_pair(value_of_pair(value, value_of_number(element)),
                             value_of_text(operands[1].text, RT_UNIFORM_IN_LAUNCH));
    }
    if (!is_arithmetic(definition) || opcode_is(definition, "mapa") ||
        operands[0].terms.count != 1 || *operands[0].text.start == '{')
        return 0;
    if (opcode_is(definition, "mov"))
        return value_of_operand(function, definition, &operands[1], depth + 1);
    for (size_t i = 1; value && i < definition->operands.count; i++)
        value =
            value_of_pair(value, value_of_operand(function, definition, &operands[i], depth + 1));
    return value;
}

/* A variable's address is left out, since that of a local or shared one is not the launch's. */
static uint64_t value_of_term(const struct function *function, const struct statement *user,
                              struct term term, unsigned depth) {
    int64_t number = 0;
    if (term.reg)
        return value_of_register(function, user, term.reg, depth);
    if (read_integer(term.text, &number))
        return value_of_number((uint64_t)number);
    if (text_begins(term.text, "%ctaid"))
        return value_of_text(term.text, RT_UNIFORM_IN_BLOCK);
    bool is_float = *term.text.start == '0';
    return is_float || text_begins(term.text, "%ntid") || text_begins(term.text, "%nctaid")
               ? value_of_text(term.text, RT_UNIFORM_IN_LAUNCH)
               : 0;
}
/* NOLINTEND(misc-no-recursion) */

uint64_t stored_value(const struct rewriter *rewriter) {
    const struct operand *stored = operand(rewriter, 1);
    size_t count = vector_length(rewriter->statement);
    uint64_t elements[LONGEST_VECTOR] = {0};
    if (count == 1)
        elements[0] = value_of_operand(rewriter->function, rewriter->statement, stored, 0);
    else if (count > LONGEST_VECTOR || stored->terms.count != count || stored->is_expression ||
             memchr(stored->text.start, '-', (size_t)(stored->text.end - stored->text.start)))
        return 0;
    for (size_t i = 0; count > 1 && i < count; i++)
        elements[i] =
            value_of_term(rewriter->function, rewriter->statement, stored->terms.items[i], 0);
    return value_of_store(elements, count, type_bits(rewriter->statement) / 8);
}

/* The compiler adds a load only where it cannot fault, as that of a variable. */
static bool may_be_speculated(const struct rewriter *rewriter, const struct statement *load) {
    return load && opcode_is(load, "ld") && !semantics_at(rewriter, load)->scope &&
           load->operands.count == 2 && load->operands.items[0].terms.count == 1 &&
           load->operands.items[1].terms.count == 1 && !load->operands.items[1].terms.items[0].reg;
}

struct choice choice_after_load(const struct rewriter *rewriter) {
    const struct statement *load = rewriter->statement;
    const struct statement *end =
        rewriter->function->statements.items + rewriter->function->statements.count;
    const struct reg *result =
        may_be_speculated(rewriter, load) ? load->operands.items[0].terms.items[0].reg : NULL;
    for (const struct statement *at = load + 1;
         result && result->mentions == 2 && at < end && at < load + FARTHEST_CHOICE && at->opcode &&
         !opcode_is(at, "bra");
         at++) {
        const struct operand *operands = at->operands.items;
        if (!opcode_is(at, "selp") || at->operands.count != 4 || operands[3].is_expression ||
            !operands[1].terms.count || !operands[2].terms.count || !operands[3].terms.count ||
            !(mentions(&operands[1], result) || mentions(&operands[2], result)))
            continue;
        bool is_first = mentions(&operands[1], result);
        struct term predicate = operands[3].terms.items[0];
        bool is_ready = predicate.reg && at->scope == load->scope;
        for (const struct statement *between = load + 1; between < at; between++)
            is_ready &=
                !between->operands.count || !mentions(between->operands.items, predicate.reg);
        if (is_ready)
            return (struct choice){true, predicate, is_first};
        const struct reg *other = operands[is_first ? 2 : 1].terms.items[0].reg;
        return (struct choice){may_be_speculated(rewriter, only_definition(other))};
    }
    return (struct choice){0};
}
