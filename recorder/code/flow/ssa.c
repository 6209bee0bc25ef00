/* After Cytron and others, "Efficiently Computing Static Single Assignment Form and the Control
 * Dependence Graph". Only variables that need phis get them. */
#include "recorder/code/flow/ssa.h"

#include <assert.h>

enum {
    DEEPEST_CONJUNCTION = 4,
};

struct variable {
    uint32_t assigned_at, replaced_at; /* 1 + the last operation that may do so, and that does. */
    number_list blocks;                /* That assign it. */
    bool crosses_blocks, needs_phis;
    uint8_t bits; /* Of its widest assignment. */
    struct phi_input current;
};

/* What a variable held before a block assigned it. */
struct shadowed {
    uint32_t variable, block;
    struct phi_input input;
};

struct builder {
    struct ssa *ssa;
    struct arena *arena;
    struct variable *variables;
    VECTOR(struct shadowed) shadowed;
};

/* Whether the operation reads only what its own block has assigned. */
static bool is_covered(const struct builder *builder, const struct variable *variable,
                       const struct operation *reader, const struct ssa_block *block) {
    if (variable->replaced_at > block->first && variable->replaced_at <= block->end)
        return true;
    if (!reader || variable->assigned_at <= block->first || variable->assigned_at > block->end)
        return false;
    const struct operation *writer =
        &builder->ssa->program->operations.items[variable->assigned_at - 1];
    uint32_t guard_at = builder->variables[reader->guard].assigned_at;
    return writer->guard == reader->guard && writer->is_guard_negated == reader->is_guard_negated &&
           (guard_at < variable->assigned_at || guard_at > block->end);
}

static void note_read(const struct builder *builder, uint32_t number,
                      const struct operation *reader, uint32_t block) {
    const struct ssa *ssa = builder->ssa;
    assert(number <= ssa->program->variables);
    struct variable *variable = &builder->variables[number];
    if (!number || is_covered(builder, variable, reader, &ssa->blocks.items[block]))
        return;
    variable->needs_phis |=
        variable->blocks.count != 1 || !variable->replaced_at ||
        !dominates(&ssa->dominance[variable->blocks.items[0]], &ssa->dominance[block]);
    variable->crosses_blocks = true;
}

static void note_assignment(const struct builder *builder, uint32_t index, uint32_t block) {
    const struct operation *operation = &builder->ssa->program->operations.items[index];
    assert(operation->result <= builder->ssa->program->variables);
    struct variable *variable = &builder->variables[operation->result];
    uint8_t bits = operation->bits ? operation->bits : 64;
    variable->bits = bits > variable->bits ? bits : variable->bits;
    variable->assigned_at = index + 1;
    variable->replaced_at = operation->guard ? variable->replaced_at : index + 1;
    if (variable->blocks.count && variable->blocks.items[variable->blocks.count - 1] == block)
        return;
    variable->needs_phis |= variable->crosses_blocks;
    APPEND(builder->arena, variable->blocks, block);
}

static void survey_block(const struct builder *builder, uint32_t block) {
    const struct ssa_block *range = &builder->ssa->blocks.items[block];
    for (uint32_t i = range->first; i < range->end; i++) {
        const struct operation *operation = &builder->ssa->program->operations.items[i];
        note_read(builder, operation->guard, NULL, block);
        for (size_t source = 0; source < MOST_SOURCES; source++)
            note_read(builder, operation->sources[source], operation, block);
        if (operation->result)
            note_assignment(builder, i, block);
    }
}

/* `last_variable` has, for each block, the last one that got a phi there. */
static void place_phis(const struct builder *builder, uint32_t variable, uint32_t *last_variable) {
    struct ssa *ssa = builder->ssa;
    number_list *pending = &builder->variables[variable].blocks;
    while (pending->count) {
        const number_list *frontier = &ssa->dominance[pending->items[--pending->count]].frontier;
        spend(&ssa->budget, frontier->count);
        FOR_EACH (join, *frontier) {
            if (last_variable[*join] == variable || *join == ssa->blocks.count - 1)
                continue;
            last_variable[*join] = variable;
            size_t edges = ssa->graph->nodes[*join].in.count;
            spend(&ssa->budget, edges);
            struct operation joined = {OP_PHI, builder->variables[variable].bits,
                                       .result = variable};
            uint32_t phi = make_value(ssa, joined, *join);
            ssa->values.items[phi].inputs =
                arena_take(builder->arena, edges, sizeof(struct phi_input));
            APPEND(builder->arena, ssa->blocks.items[*join].phis, phi);
            APPEND(builder->arena, *pending, *join);
        }
    }
}

static void assign(struct builder *builder, uint32_t variable, uint32_t value, uint32_t block) {
    struct phi_input *current = &builder->variables[variable].current;
    if (current->block != block)
        APPEND(builder->arena, builder->shadowed, {variable, block, *current});
    *current = (struct phi_input){value, block};
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as DEEPEST_CONJUNCTION. */
static bool implies(const struct ssa *ssa, uint32_t truth, uint32_t other, unsigned depth) {
    const struct operation *operation = operation_of(ssa, truth);
    return truth == other || (operation->kind == OP_AND && depth < DEEPEST_CONJUNCTION &&
                              (implies(ssa, operation->sources[0], other, depth + 1) ||
                               implies(ssa, operation->sources[1], other, depth + 1)));
}

/* What the value is if the condition holds, or with `is_negated` if it does not. */
static uint32_t value_if(const struct ssa *ssa, uint32_t value, uint32_t condition,
                         bool is_negated) {
    for (const struct operation *select; (select = operation_of(ssa, value))->kind == OP_SELECT;) {
        uint32_t side = select->sources[is_negated];
        if (!(is_negated ? condition == select->sources[2]
                         : condition && implies(ssa, condition, select->sources[2], 0)) ||
            operation_of(ssa, side)->bits > select->bits)
            break;
        value = side;
    }
    return value;
}

static uint32_t make_guarded(struct builder *builder, struct operation operation, uint32_t block) {
    for (size_t side = 0; operation.kind == OP_SELECT && side < 2; side++)
        operation.sources[side] =
            value_if(builder->ssa, operation.sources[side], operation.sources[2], side);
    return make_value(builder->ssa, operation, block);
}

static void rename_operation(struct builder *builder, struct operation operation, uint32_t block) {
    struct ssa *ssa = builder->ssa;
    uint32_t result = operation.result;
    operation.result = 0;
    operation.guard = builder->variables[operation.guard].current.value;
    for (uint32_t *source = operation.sources; source < operation.sources + MOST_SOURCES; source++)
        *source = value_if(ssa, builder->variables[*source].current.value, operation.guard,
                           operation.is_guard_negated);
    if (operation.kind == OP_JUMP || operation.kind == OP_EXIT)
        ssa->blocks.items[block].condition = operation.guard;
    uint32_t value = operation.kind < OP_LABEL ? make_guarded(builder, operation, block) : 0;
    if (result && operation.guard) {
        struct operation select = {OP_SELECT, builder->variables[result].bits,
                                   .sources = {value, value, operation.guard}};
        select.sources[!operation.is_guard_negated] = builder->variables[result].current.value;
        value = make_guarded(builder, select, block);
    }
    if (result)
        assign(builder, result, value, block);
}

static void rename_block(struct builder *builder, uint32_t block) {
    struct ssa *ssa = builder->ssa;
    while (builder->shadowed.count) {
        const struct shadowed *last = &builder->shadowed.items[builder->shadowed.count - 1];
        if (dominates(&ssa->dominance[last->block], &ssa->dominance[block]))
            break;
        builder->variables[last->variable].current = last->input;
        builder->shadowed.count--;
    }
    FOR_EACH (phi, ssa->blocks.items[block].phis)
        assign(builder, operation_of(ssa, *phi)->result, *phi, block);
    for (uint32_t i = ssa->blocks.items[block].first; i < ssa->blocks.items[block].end; i++)
        rename_operation(builder, ssa->program->operations.items[i], block);
    ssa->blocks.items[block].end_of_values = (uint32_t)ssa->values.count;
    FOR_EACH (edge, ssa->graph->nodes[block].out) {
        struct ssa_block *next = &ssa->blocks.items[edge->to];
        FOR_EACH (phi, next->phis)
            ssa->values.items[*phi].inputs[next->input_count] =
                builder->variables[operation_of(ssa, *phi)->result].current;
        next->input_count++;
    }
}

void find_ssa_values(struct ssa *ssa) {
    struct arena *arena = ssa->budget.arena;
    const struct flow_graph *graph = ssa->graph;
    uint32_t count = ssa->program->variables;
    struct builder builder = {ssa, arena,
                              arena_take(arena, (size_t)count + 1, sizeof *builder.variables)};
    ssa->preorder = arena_take(arena, graph->count, sizeof *ssa->preorder);
    for (uint32_t rank = 0; rank < graph->reachable_count; rank++) {
        survey_block(&builder, graph->order[rank]);
        ssa->preorder[ssa->dominance[graph->order[rank]].position] = graph->order[rank];
    }
    ssa->is_factor = arena_take(arena, ssa->program->argument_bytes / WORD_BYTES + 1, sizeof(bool));
    ssa->values.capacity = ssa->program->operations.count + 2;
    ssa->values.items = arena_take(arena, ssa->values.capacity, sizeof *ssa->values.items);
    ssa->values.count = 1; /* A missing source reads as a constant 0. */
    uint32_t unassigned = make_value(ssa, (struct operation){OP_VARYING}, ENTRY_BLOCK);
    uint32_t *last_variable = arena_take(arena, graph->count, sizeof *last_variable);
    for (uint32_t variable = 1; variable <= count; variable++) {
        builder.variables[variable].current = (struct phi_input){unassigned, ENTRY_BLOCK};
        if (builder.variables[variable].needs_phis)
            place_phis(&builder, variable, last_variable);
    }
    for (uint32_t position = 0; position < graph->reachable_count; position++)
        rename_block(&builder, ssa->preorder[position]);
}
