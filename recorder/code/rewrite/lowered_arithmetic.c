/* What may move a pointer or pick bits of an argument is exact. The rest only names its sources. */
#include "recorder/code/rewrite/lowering.h"

#include "support/text.h"

#include <string.h>

struct integer_type {
    uint8_t bits; /* 0 if it is none. */
    bool is_signed;
};

/* Passes a type such as ".u32". */
static struct integer_type read_type(const char **at) {
    static const char *const sizes[] = {"8", "16", "32", "64"};
    if (strcmp(*at, ".pred") == 0) {
        *at += strlen(*at);
        return (struct integer_type){1};
    }
    for (size_t i = 0; **at == '.' && (*at)[1] && strchr("bsu", (*at)[1]) && i < 4; i++) {
        if (starts_with(*at + 2, sizes[i])) {
            struct integer_type type = {(uint8_t)(8 << i), (*at)[1] == 's'};
            *at += 2 + strlen(sizes[i]);
            return type;
        }
    }
    return (struct integer_type){0};
}

/* The bits of the statement's integers if it has that name and no other modifier, or else 0. */
static uint8_t plain_bits(const struct statement *statement, const char *name) {
    if (!starts_with(statement->opcode, name))
        return 0;
    const char *rest = statement->opcode + strlen(name);
    uint8_t bits = read_type(&rest).bits;
    return *rest ? 0 : bits;
}

static uint32_t binary(struct lowering *lowering, enum operation_kind kind, uint8_t bits) {
    uint32_t a = read_operand(lowering, 1, bits);
    uint32_t b = read_operand(lowering, 2, bits);
    return lower_value(lowering, (struct operation){kind, bits, .sources = {a, b}});
}

static uint32_t plus_addend(struct lowering *lowering, uint32_t product, uint8_t bits) {
    uint32_t addend = read_operand(lowering, 3, bits);
    return lower_value(lowering, (struct operation){OP_ADD, bits, .sources = {product, addend}});
}

static uint32_t cut(struct lowering *lowering, uint32_t value, uint8_t bits) {
    return lower_value(lowering, (struct operation){OP_COPY, bits, .sources = {value}});
}

/* These return the result, or 0 if the statement is not of their kind. */

static uint32_t lower_conversion(struct lowering *lowering) {
    const char *rest = lowering->statement->opcode + strlen("cvt");
    struct integer_type to = read_type(&rest);
    struct integer_type from = read_type(&rest);
    const struct reg *result = lowered_operand(lowering, 0)->terms.items->reg;
    if (!to.bits || !from.bits || *rest || !result)
        return 0;
    uint32_t value =
        cut(lowering, read_operand(lowering, 1, 0), to.bits < from.bits ? to.bits : from.bits);
    bool extends_sign =
        (from.is_signed && to.bits > from.bits) || (to.is_signed && result->bits > to.bits);
    return extends_sign ? combined(lowering, value, 0) : value;
}

static uint32_t lower_pointer(struct lowering *lowering) {
    const struct statement *statement = lowering->statement;
    bool maps = opcode_is(statement, "mapa");
    uint32_t source = maps ? read_operands(lowering, 1, SIZE_MAX) : read_operand(lowering, 1, 0);
    enum memory_kind memory = maps ? MEMORY_SHARED : memory_of_instruction(statement);
    return lower_value(lowering,
                       (struct operation){OP_POINTER, .memory = memory, .sources = {source}});
}

static uint32_t lower_move(struct lowering *lowering) {
    const struct operand *source = lowered_operand(lowering, 1);
    if (source->terms.count != 2 || source->is_expression ||
        !plain_bits(lowering->statement, "mov") || type_bits(lowering->statement) != 64)
        return read_operand(lowering, 1, 0);
    uint32_t low = read_term(lowering, source->terms.items[0]);
    uint32_t high = read_term(lowering, source->terms.items[1]);
    return lower_value(lowering, (struct operation){OP_PAIR, .sources = {low, high}});
}

static uint32_t lower_shift(struct lowering *lowering, enum operation_kind kind, uint8_t bits) {
    const struct operand *count = lowered_operand(lowering, 2);
    if (!count->is_number || (uint64_t)count->number >= bits)
        return 0;
    uint32_t source = read_operand(lowering, 1, bits);
    return lower_value(lowering, (struct operation){kind, bits, .sources = {source},
                                                    .number = (uint64_t)count->number});
}

static uint32_t lower_integers(struct lowering *lowering) {
    static const struct {
        const char *name;
        enum operation_kind kind;
    } plain[] = {{"add", OP_ADD}, {"sub", OP_SUBTRACT},  {"mul.lo", OP_MULTIPLY}, {"and", OP_AND},
                 {"or", OP_OR},   {"setp.eq", OP_EQUAL}, {"setp.ne", OP_EQUAL}};
    const struct statement *statement = lowering->statement;
    uint8_t bits = 0;
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        if ((bits = plain_bits(statement, plain[i].name)))
            return binary(lowering, plain[i].kind, bits);
    if ((bits = plain_bits(statement, "mad.lo")))
        return plus_addend(lowering, binary(lowering, OP_MULTIPLY, bits), bits);
    if ((bits = plain_bits(statement, "mad.wide")) && bits <= 32)
        return plus_addend(lowering, read_operands(lowering, 1, 3), (uint8_t)(2 * bits));
    if ((bits = plain_bits(statement, "shl")))
        return lower_shift(lowering, OP_SHIFT_LEFT, bits);
    if ((bits = plain_bits(statement, "shr")) && !starts_with(statement->opcode, "shr.s"))
        return lower_shift(lowering, OP_SHIFT_RIGHT, bits);
    return 0;
}

static uint32_t lower_exactly(struct lowering *lowering) {
    const struct statement *statement = lowering->statement;
    if (opcode_is(statement, "mov"))
        return lower_move(lowering);
    if (opcode_is(statement, "cvt"))
        return lower_conversion(lowering);
    if (opcode_is(statement, "cvta") || opcode_is(statement, "mapa"))
        return lower_pointer(lowering);
    if (!opcode_is(statement, "selp") && !opcode_is(statement, "isspacep"))
        return lower_integers(lowering);
    uint32_t a = read_operand(lowering, 1, 0);
    if (opcode_is(statement, "isspacep")) /* No move changes that. */
        return lower_value(lowering, (struct operation){OP_EQUAL, .sources = {a, a}});
    uint32_t b = read_operand(lowering, 2, 0);
    uint32_t condition = read_operand(lowering, 3, 0);
    return lower_value(lowering, (struct operation){OP_SELECT, .sources = {a, b, condition}});
}

static bool lower_unpacking(struct lowering *lowering) {
    const struct operand *results = lowered_operand(lowering, 0);
    uint8_t bits = plain_bits(lowering->statement, "mov");
    if (!bits)
        return false;
    uint32_t whole = read_operand(lowering, 1, 0);
    for (size_t i = 0; i < results->terms.count; i++)
        write_term(
            lowering, results->terms.items[i],
            lower_value(lowering, (struct operation){OP_SHIFT_RIGHT, .sources = {whole},
                                                     .number = i * bits / results->terms.count}));
    return true;
}

void lower_arithmetic(struct lowering *lowering) {
    const struct statement *statement = lowering->statement;
    bool has_one_result = lowered_operand(lowering, 0)->terms.count == 1;
    if (!has_one_result && lower_unpacking(lowering))
        return;
    uint32_t value = has_one_result ? lower_exactly(lowering) : 0;
    if (value) {
        write_results(lowering, value);
        return;
    }
    value = read_operands(lowering, 1, SIZE_MAX);
    if (opcode_is(statement, "addc") || opcode_is(statement, "subc") ||
        opcode_is(statement, "madc"))
        value = combined(lowering, value, lowering->carry);
    if (has_modifier(statement, "cc"))
        lower_effect(lowering,
                     (struct operation){OP_COMPUTE, .result = lowering->carry, .sources = {value}});
    write_results(lowering, value);
}
