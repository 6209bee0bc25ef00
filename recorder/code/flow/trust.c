/* Takes out of a program the dependences that a dense routine is trusted not to have. */
#include "recorder/code/flow/ssa.h"

struct truster {
    struct ssa *ssa;
    bool *
        is_data; /* For each value: whether it is made of one that was loaded from global memory. */
    bool *is_seen;
    number_list pending;
    uint32_t ingredients; /* The last result of without_data. */
    bool has_new_data;    /* Then more may be chosen by data. */
};

/* As the special cases of a division are. */
static bool is_chosen_by_data(const struct truster *truster, uint32_t block) {
    const number_list *branches = &truster->ssa->control[block].frontier;
    spend(&truster->ssa->budget, branches->count);
    FOR_EACH (branch, *branches)
        if (truster->is_data[truster->ssa->blocks.items[*branch].condition])
            return true;
    return false;
}

static bool update_data(void *context, uint32_t index) {
    struct truster *truster = context;
    const struct value *value = &truster->ssa->values.items[index];
    const struct operation *operation = &value->operation;
    bool is_data = operation->kind == OP_LOAD && operation->memory <= MEMORY_GLOBAL;
    FOR_EACH_INPUT (input, truster->ssa, value)
        is_data |= truster->is_data[input->value] || is_chosen_by_data(truster, input->block);
    for (size_t i = 0; operation->kind != OP_LOAD && i < MOST_SOURCES; i++)
        is_data |= truster->is_data[operation->sources[i]];
    bool has_changed = is_data && !truster->is_data[index];
    truster->is_data[index] |= is_data;
    truster->has_new_data |= has_changed;
    return has_changed;
}

static void visit(struct truster *truster, uint32_t value) {
    if (value && !truster->is_seen[value])
        APPEND(truster->ssa->budget.arena, truster->pending, value);
    truster->is_seen[value] = true;
}

/* A function of all that the value is made of, but for data. Each ingredient is visited once, and a
 * load may need only some stores, so it also has those of the values before. */
static uint32_t without_data(struct truster *truster, uint32_t stored) {
    struct ssa *ssa = truster->ssa;
    uint32_t rest = truster->ingredients ? truster->ingredients : make_constant(ssa, 0);
    for (visit(truster, stored); truster->pending.count;) {
        uint32_t index = truster->pending.items[--truster->pending.count];
        struct value value = ssa->values.items[index];
        if (!truster->is_data[index]) {
            rest = make_value(ssa, (struct operation){OP_COMPUTE, .sources = {rest, index}},
                              ENTRY_BLOCK);
            continue;
        }
        FOR_EACH_INPUT (input, ssa, &value)
            visit(truster, input->value);
        for (size_t i = 0; value.operation.kind != OP_LOAD && i < MOST_SOURCES; i++)
            visit(truster, value.operation.sources[i]);
    }
    return truster->ingredients = rest;
}

enum {
    DEEPEST_SUM = 8,
    RANK_SHIFT = 24, /* From this bit on, an address names a block of the cluster. */
};

/* NOLINTNEXTLINE(misc-no-recursion): as deep as DEEPEST_SUM. */
static void add_terms(struct ssa *ssa, uint32_t value, unsigned depth, struct shared_offset *sum) {
    const struct operation *term = operation_of(ssa, value);
    spend(&ssa->budget, 1);
    if (term->kind == OP_CONSTANT) {
        sum->constant += (int32_t)term->number;
    } else if (term->kind == OP_ADD && depth < DEEPEST_SUM) {
        add_terms(ssa, term->sources[0], depth + 1, sum);
        add_terms(ssa, term->sources[1], depth + 1, sum);
    } else {
        sum->is_fixed &= term->kind == OP_SHIFT_LEFT && term->number == RANK_SHIFT;
    }
}

struct shared_offset shared_offset_of(struct ssa *ssa, const struct operation *access) {
    struct shared_offset sum = {(int64_t)access->number, true};
    if (access->memory != MEMORY_SHARED || !access->sources[0])
        return (struct shared_offset){0};
    add_terms(ssa, access->sources[0], 0, &sum);
    return sum;
}

void apply_trust(struct ssa *ssa) {
    uint32_t count = (uint32_t)ssa->values.count;
    struct truster truster = {ssa, arena_take(ssa->budget.arena, count, sizeof(bool)),
                              arena_take(ssa->budget.arena, count, sizeof(bool))};
    for (truster.has_new_data = ssa->program->trust == TRUST_STAGING; truster.has_new_data;) {
        truster.has_new_data = false;
        spend(&ssa->budget, count);
        propagate(ssa, update_data, &truster);
    }
    for (uint32_t index = 1; index < count; index++) {
        struct operation operation = *operation_of(ssa, index);
        if (operation.kind == OP_VARYING)
            operation.kind = OP_COMPUTE;
        if (operation.kind == OP_STORE && operation.memory != MEMORY_GLOBAL &&
            (!operation.is_through_map || ssa->program->trust == TRUST_STAGING) &&
            (!operation.sources[1] ||
             (operation.memory != MEMORY_LOCAL && truster.is_data[operation.sources[1]])))
            operation.sources[1] = without_data(&truster, operation.sources[1]);
        ssa->values.items[index].operation = operation;
    }
}
