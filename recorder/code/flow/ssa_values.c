/* Makes values, and simplifies them on the way. */
#include "recorder/code/flow/ssa.h"

static uint32_t append_value(struct ssa *ssa, struct operation operation, uint32_t block) {
    spend(&ssa->budget, 1);
    APPEND(ssa->budget.arena, ssa->values, {operation, block});
    return (uint32_t)ssa->values.count - 1;
}

static uint32_t intern(struct ssa *ssa, struct map *map, uint64_t key, struct operation operation) {
    uint32_t value = map_get(map, key);
    if (!value && !map_try_put(map, key, value = append_value(ssa, operation, ENTRY_BLOCK)))
        refuse(ssa->budget.arena, "memory ran out");
    return value;
}

uint32_t make_constant(struct ssa *ssa, uint64_t number) {
    uint8_t bits = (uint8_t)(64 - __builtin_clzll(number | 1));
    return intern(ssa, &ssa->constants, number,
                  (struct operation){OP_CONSTANT, bits, .number = number});
}

static uint32_t make_argument(struct ssa *ssa, uint64_t offset, uint8_t bits) {
    if (offset > ssa->program->argument_bytes ||
        (bits + 7U) / 8 > ssa->program->argument_bytes - offset)
        return append_value(ssa, (struct operation){OP_VARYING, bits}, ENTRY_BLOCK);
    return intern(ssa, &ssa->arguments, offset << 8 | bits,
                  (struct operation){OP_ARGUMENT, bits, .number = offset});
}

uint32_t beside_constant(const struct ssa *ssa, const struct operation *operation,
                         uint64_t *constant) {
    for (size_t side = 2; side-- > 0;) {
        const struct operation *source = operation_of(ssa, operation->sources[side]);
        *constant = source->number;
        if (source->kind == OP_CONSTANT)
            return operation->sources[!side];
    }
    return 0;
}

bool is_fixed_argument(const struct ssa *ssa, uint32_t address, uint64_t *offset) {
    enum {
        LONGEST_CHAIN = 8
    };
    for (unsigned i = 0; address && i < LONGEST_CHAIN; i++) {
        const struct operation *operation = operation_of(ssa, address);
        uint64_t added = 0;
        if (operation->kind == OP_ADDRESS) {
            *offset += operation->number;
            return operation->memory == MEMORY_ARGUMENTS;
        }
        address = operation->kind == OP_POINTER ? operation->sources[0]
                  : operation->kind == OP_ADD   ? beside_constant(ssa, operation, &added)
                                                : 0;
        *offset += added;
    }
    return false;
}

/* The source that the operation only copies, or 0. */
static uint32_t copied_source(struct ssa *ssa, const struct operation *operation) {
    uint64_t constant = 0;
    uint32_t other = beside_constant(ssa, operation, &constant);
    uint64_t all = low_bits(operation->bits);
    switch (operation->kind) {
    case OP_COPY:
        return operation->sources[0];
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT:
        return operation->number ? 0 : operation->sources[0];
    case OP_SELECT:
        return operation->sources[0] == operation->sources[1] ? operation->sources[0] : 0;
    case OP_ADD:
    case OP_OR:
        return constant & all ? 0 : other;
    case OP_AND:
        return (constant & all) == all ? other : 0;
    case OP_CARRY:
        return other && !constant ? make_constant(ssa, 0) : 0;
    case OP_MULTIPLY:
        return !other || constant > 1 ? 0 : constant ? other : make_constant(ssa, 0);
    default:
        return 0;
    }
}

static uint32_t make_copy(struct ssa *ssa, uint32_t value, uint8_t bits, uint32_t block) {
    const struct operation *source = operation_of(ssa, value);
    if (source->bits <= bits)
        return value;
    if (source->kind == OP_CONSTANT)
        return make_constant(ssa, source->number & low_bits(bits));
    return append_value(ssa, (struct operation){OP_COPY, bits, .sources = {value}}, block);
}

static void note_factors(const struct ssa *ssa, const struct operation *operation) {
    for (size_t side = 0; side < 2; side++) {
        const struct operation *source = operation_of(ssa, operation->sources[side]);
        if (source->kind == OP_ARGUMENT)
            ssa->is_factor[source->number / WORD_BYTES] = true;
    }
}

uint32_t make_value(struct ssa *ssa, struct operation operation, uint32_t block) {
    operation.bits = operation.bits ? operation.bits : 64;
    uint64_t offset = operation.number;
    if (operation.kind == OP_CONSTANT)
        return make_constant(ssa, operation.number & low_bits(operation.bits));
    if (operation.kind == OP_ARGUMENT)
        return make_argument(ssa, offset, operation.bits);
    if (operation.kind == OP_LOAD && operation.bytes && operation.bytes <= WORD_BYTES &&
        (operation.memory == MEMORY_ARGUMENTS || operation.memory == MEMORY_GENERIC) &&
        is_fixed_argument(ssa, operation.sources[0], &offset))
        return make_argument(ssa, offset,
                             8 * operation.bytes < operation.bits ? (uint8_t)(8 * operation.bytes)
                                                                  : operation.bits);
    if (operation.kind == OP_PAIR)
        return intern(ssa, &ssa->pairs, (uint64_t)operation.sources[0] << 32 | operation.sources[1],
                      operation);
    uint32_t copied = unpacked_predicate(ssa, &operation);
    copied = copied ? copied : copied_source(ssa, &operation);
    if (copied)
        return make_copy(ssa, copied, operation.bits, block);
    if (operation.kind == OP_MULTIPLY || operation.kind == OP_SHIFT_LEFT)
        note_factors(ssa, &operation);
    return append_value(ssa, operation, block);
}

/* The users of a value lie between its start and the next one's. */
struct users {
    uint32_t *starts, *items;
};

/* Without items, it only counts. With them, it moves each start back from the end. */
static void list_users(const struct ssa *ssa, struct users users) {
    for (uint32_t user = 1; user < ssa->values.count; user++) {
        const struct value *value = &ssa->values.items[user];
        size_t inputs = value->inputs ? ssa->blocks.items[value->block].input_count : 0;
        for (size_t i = 0; i < (value->inputs ? inputs : MOST_SOURCES); i++) {
            uint32_t used = value->inputs ? value->inputs[i].value : value->operation.sources[i];
            if (used && users.items)
                users.items[--users.starts[used]] = user;
            else if (used)
                users.starts[used]++;
        }
    }
}

void propagate(struct ssa *ssa, bool (*update)(void *context, uint32_t value), void *context) {
    struct arena *arena = ssa->budget.arena;
    uint32_t count = (uint32_t)ssa->values.count;
    struct users users = {arena_take(arena, (size_t)count + 1, sizeof *users.starts)};
    list_users(ssa, users);
    for (uint32_t value = 0; value < count; value++)
        users.starts[value + 1] += users.starts[value];
    users.items = arena_take(arena, users.starts[count], sizeof *users.items);
    list_users(ssa, users);
    uint32_t *queue = arena_take(arena, count, sizeof *queue);
    bool *is_done = arena_take(arena, count, sizeof *is_done);
    for (uint32_t value = 0; value < count; value++)
        queue[value] = value;
    for (size_t head = 0, tail = count; head < tail; head++) {
        uint32_t value = queue[head % count];
        is_done[value] = true;
        if (!update(context, value))
            continue;
        spend(&ssa->budget, users.starts[value + 1] - users.starts[value]);
        for (uint32_t i = users.starts[value]; i < users.starts[value + 1]; i++) {
            if (is_done[users.items[i]])
                queue[tail++ % count] = users.items[i];
            is_done[users.items[i]] = false;
        }
    }
}
