/* Accesses and synchronisation. Whatever steps.h records of an instruction is an event here. */
#include "recorder/code/rewrite/lowering.h"

#include "recorder/code/rewrite/steps.h"

enum {
    TENSOR_MAP_BYTES = 128,
};

enum memory_kind memory_of_instruction(const struct statement *statement) {
    enum rt_space space = space_of_instruction(statement);
    if (space)
        return space == RT_SPACE_SHARED   ? MEMORY_SHARED
               : space == RT_SPACE_GLOBAL ? MEMORY_GLOBAL
                                          : MEMORY_GENERIC;
    return has_modifier(statement, "param")   ? MEMORY_ARGUMENTS
           : has_modifier(statement, "local") ? MEMORY_LOCAL
                                              : MEMORY_CONSTANT;
}

static uint32_t varying(struct lowering *lowering) {
    return lower_value(lowering, (struct operation){OP_VARYING});
}

static void add_event(struct lowering *lowering, uint32_t value) {
    lower_effect(lowering, (struct operation){OP_EVENT, .sources = {value}});
}

/* With the operands from `first` on. A cache policy decides nothing. */
static void add_event_from(struct lowering *lowering, size_t first) {
    const struct statement *statement = lowering->statement;
    add_event(lowering,
              read_operands(lowering, first,
                            statement->operands.count - has_modifier(statement, "L2::cache_hint")));
}

static struct operation access_at(struct lowering *lowering, enum operation_kind kind, size_t index,
                                  enum memory_kind memory) {
    const struct call_frame *frame = lowering->frame;
    const struct operand *address = lowered_operand(lowering, index);
    uint32_t base = address->is_expression ? read_operands(lowering, index, index + 1)
                                           : read_term(lowering, *address->terms.items);
    return (struct operation){
        kind, .memory = memory, .sources = {base},
        .site =
            frame->sites + 1 + (uint32_t)(lowering->statement - frame->function->statements.items),
        .number = (uint64_t)address->number};
}

/* The elements that a load or store moves, and the operand that has them. */
struct elements {
    const struct operand *operand;
    size_t count;
    uint32_t bytes; /* Of each. */
};

static struct elements elements_of(const struct lowering *lowering, size_t index) {
    const struct operand *operand = lowered_operand(lowering, index);
    unsigned length = vector_length(lowering->statement);
    uint32_t bytes = type_bits(lowering->statement) / 8;
    if (!bytes || bytes > 16 || (operand->terms.count != length && operand->terms.count != 1))
        refuse_instruction(lowering->arena, lowering->statement);
    return operand->terms.count == length ? (struct elements){operand, length, bytes}
                                          : (struct elements){operand, 1, length * bytes};
}

static void write_loaded(struct lowering *lowering, struct elements elements, size_t index,
                         uint32_t value) {
    struct term result = elements.operand->terms.items[index];
    bool may_have_sign = result.reg && result.reg->bits > 8 * elements.bytes;
    if (may_have_sign &&
        (has_modifier(lowering->statement, "s8") || has_modifier(lowering->statement, "s16") ||
         has_modifier(lowering->statement, "s32")))
        value = combined(lowering, value, 0);
    write_term(lowering, result, value);
}

static void lower_load(struct lowering *lowering, enum memory_kind memory, bool is_pointer) {
    struct elements elements = elements_of(lowering, 0);
    struct operation load = access_at(lowering, OP_LOAD, 1, memory);
    load.sources[0] =
        lower_value(lowering, (struct operation){OP_COPY, .sources = {*load.sources}});
    load.bytes = elements.bytes;
    load.bits = elements.bytes < 8 ? (uint8_t)(8 * elements.bytes) : 0;
    for (size_t i = 0; i < elements.count; i++, load.number += load.bytes) {
        uint32_t value = lower_value(lowering, load);
        if (is_pointer)
            value = lower_value(lowering, (struct operation){OP_POINTER, .sources = {value}});
        write_loaded(lowering, elements, i, value);
    }
}

static void lower_passed(struct lowering *lowering, const struct operand *address, bool loads) {
    struct elements elements = elements_of(lowering, !loads);
    struct passed_bytes *bytes = passed_bytes_of(lowering, address->terms.items->text);
    uint8_t bits = (uint8_t)(8 * elements.bytes);
    for (size_t i = 0; i < elements.count; i++) {
        uint64_t offset = (uint64_t)address->number + i * elements.bytes;
        uint64_t shift = offset % 8 * 8;
        uint32_t word = passed_word(lowering, bytes, offset);
        if (offset % 8 + elements.bytes > 8 || address->is_expression)
            refuse_instruction(lowering->arena, lowering->statement);
        if (loads) {
            struct operation field = {OP_SHIFT_RIGHT, bits, .sources = {word}, .number = shift};
            write_loaded(lowering, elements, i, lower_value(lowering, field));
            continue;
        }
        uint32_t value = elements.count == 1
                             ? read_operand(lowering, 1, 0)
                             : read_term(lowering, elements.operand->terms.items[i]);
        value = lower_value(lowering, (struct operation){OP_COPY, bits, .sources = {value}});
        value = lower_value(lowering,
                            (struct operation){OP_SHIFT_LEFT, .sources = {value}, .number = shift});
        uint32_t kept = lower_value(
            lowering, (struct operation){OP_CONSTANT, .number = ~(first_bytes(bits) << shift)});
        if (bits < 64)
            kept = lower_value(lowering, (struct operation){OP_AND, .sources = {word, kept}});
        lower_effect(lowering, (struct operation){OP_OR, .result = word, .sources = {value, kept}});
    }
}

/* A callee's parameter lies in local memory once its address has been taken. */
static void lower_parameter_access(struct lowering *lowering, bool loads) {
    const struct function *function = lowering->frame->function;
    const struct operand *address = lowered_operand(lowering, loads);
    struct term base = *address->terms.items;
    const struct formal *formal = base.reg ? NULL : find_formal(&function->parameters, base.text);
    if (!base.reg && !(formal && function->is_kernel))
        lower_passed(lowering, address, loads);
    else if (!loads)
        refuse_instruction(lowering->arena, lowering->statement);
    else
        lower_load(lowering, function->is_kernel ? MEMORY_ARGUMENTS : MEMORY_GENERIC,
                   formal && formal->is_pointer);
}

static void lower_access(struct lowering *lowering, const struct semantics *semantics) {
    const struct statement *statement = lowering->statement;
    enum memory_kind memory = memory_of_instruction(statement);
    bool loads = opcode_is(statement, "ld") || opcode_is(statement, "ldu");
    bool returns = has_destination(statement);
    if (memory == MEMORY_ARGUMENTS) {
        lower_parameter_access(lowering, loads);
    } else if (loads && !semantics->scope) {
        struct rewriter rewriter = {.function = lowering->frame->function,
                                    .summary = lowering->frame->summary,
                                    .statement = statement};
        const struct reg *keeps =
            semantics->kind ? choice_after_load(&rewriter).predicate.reg : NULL;
        if (keeps)
            add_event(lowering, value_of_register(lowering, keeps));
        lower_load(lowering, memory, false);
    } else {
        struct operation access = access_at(lowering, loads ? OP_LOAD : OP_STORE, returns, memory);
        access.sources[1] = opcode_is(statement, "st") ? read_operands(lowering, 1, 2) : 0;
        lower_effect(lowering, access);
        if (returns)
            write_results(lowering, varying(lowering));
    }
}

static void lower_matrix_access(struct lowering *lowering) {
    bool loads = has_destination(lowering->statement);
    lower_effect(lowering, access_at(lowering, loads ? OP_LOAD : OP_STORE, loads,
                                     memory_of_instruction(lowering->statement)));
    add_event_from(lowering, 2);
}

static enum memory_kind memory_of_form(enum form form) {
    return form == FORM_GLOBAL ? MEMORY_GLOBAL : MEMORY_SHARED;
}

static void lower_copy(struct lowering *lowering) {
    const struct statement *statement = lowering->statement;
    uint32_t data = lower_value(
        lowering, access_at(lowering, OP_LOAD, 1, memory_of_form(form_of_source(statement))));
    struct operation store =
        access_at(lowering, OP_STORE, 0, memory_of_form(form_of_target(statement)));
    store.sources[1] = has_modifier(statement, "reduce") ? 0 : data;
    lower_effect(lowering, store);
    add_event_from(lowering, 2);
}

/* The site's global addresses are not those of the map, so reading that belongs to no site. */
static void lower_tensor_copy(struct lowering *lowering) {
    enum memory_kind target = memory_of_form(form_of_target(lowering->statement));
    struct operation map = access_at(lowering, OP_LOAD, target == MEMORY_SHARED, MEMORY_GENERIC);
    map.site = 0;
    map.bytes = TENSOR_MAP_BYTES;
    add_event(lowering, lower_value(lowering, map));
    add_event_from(lowering, 0);
    lower_effect(lowering, (struct operation){OP_STORE, .memory = target});
}

/* Threads meet only at instructions of one mode. */
static uint32_t exchange(struct lowering *lowering, uint32_t members, uint32_t value) {
    static const char *const modes[] = {"up", "down", "bfly", "idx", "ballot", "red"};
    uint64_t mode = 0;
    while (mode < COUNT_OF(modes) && !has_modifier(lowering->statement, modes[mode]))
        mode++;
    return lower_value(
        lowering, (struct operation){OP_EXCHANGE, .sources = {members, value}, .number = mode});
}

/* A shuffle's second result tells only whether its source is in range. */
static void lower_collective(struct lowering *lowering) {
    const struct operand *results = lowered_operand(lowering, 0);
    size_t last = lowering->statement->operands.count - 1;
    uint32_t lanes = read_operands(lowering, 2, SIZE_MAX);
    add_event(lowering, lanes);
    uint32_t members = read_operand(lowering, last, 32);
    uint32_t value = exchange(lowering, members, read_operands(lowering, 1, 2));
    for (size_t i = 0; i < results->terms.count; i++)
        write_term(lowering, results->terms.items[i],
                   i && opcode_is(lowering->statement, "shfl") ? lanes : value);
}

static void lower_barrier(struct lowering *lowering) {
    size_t last = lowering->statement->operands.count - 1;
    if (!has_destination(lowering->statement)) {
        add_event_from(lowering, 0);
        return;
    }
    uint32_t members = last == 2 ? read_operand(lowering, 1, 32) : read_operands(lowering, 1, last);
    add_event(lowering, members);
    write_results(lowering, exchange(lowering, members, read_operands(lowering, last, SIZE_MAX)));
}

/* Its state, and whether a wait has succeeded, are a matter of timing. */
static void lower_mbarrier(struct lowering *lowering) {
    bool returns = has_destination(lowering->statement);
    add_event_from(lowering, returns);
    if (returns)
        write_results(lowering, combined(lowering, 0, 0));
}

static void lower_other(struct lowering *lowering, const struct semantics *semantics) {
    const struct statement *statement = lowering->statement;
    if (opcode_is(statement, "ld") || opcode_is(statement, "st"))
        lower_access(lowering, semantics);
    else if (opcode_is(statement, "tensormap"))
        lower_effect(lowering, access_at(lowering, OP_STORE, 0, MEMORY_GENERIC));
    else if (has_destination(statement) && !opcode_is(statement, "nanosleep"))
        write_results(lowering, varying(lowering));
}

void lower_instruction(struct lowering *lowering, const struct semantics *semantics) {
    switch (semantics->kind) {
    case KIND_ACCESS:
        lower_access(lowering, semantics);
        break;
    case KIND_MATRIX_ROWS:
    case KIND_MATRIX_TILE:
        lower_matrix_access(lowering);
        lower_other(lowering, semantics);
        break;
    case KIND_PRODUCT: /* Its first matrix may be in registers. */
        add_event(
            lowering,
            read_operands(lowering, *lowered_operand(lowering, 1)->text.start == '{' ? 2 : 1, 3));
        lower_other(lowering, semantics);
        break;
    case KIND_COPY:
    case KIND_BULK_COPY:
        lower_copy(lowering);
        break;
    case KIND_TENSOR_COPY:
        lower_tensor_copy(lowering);
        break;
    case KIND_REMOTE_STORE:
        lower_effect(lowering, access_at(lowering, OP_STORE, 0, MEMORY_SHARED));
        add_event_from(lowering, 2);
        break;
    case KIND_BARRIER:
        lower_barrier(lowering);
        break;
    case KIND_COLLECTIVE:
        lower_collective(lowering);
        break;
    case KIND_MBARRIER:
        lower_mbarrier(lowering);
        break;
    case KIND_GROUP:
    case KIND_FENCE:
    case KIND_SYNCWARP:
    case KIND_CLUSTER_BARRIER:
    case KIND_GRID:
        add_event_from(lowering, 0);
        break;
    case KIND_IRRELEVANT:
    case KIND_TEXTURE:
    case KIND_REGISTER_HINT:
        lower_other(lowering, semantics);
        break;
    default:
        refuse_instruction(lowering->arena, lowering->statement);
    }
}
