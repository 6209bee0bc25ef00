/* Takes out of a program what a launch does not run. Whatever relies on a known value gets that
 * value as a source. So a slice that needs the one also needs the arguments behind the other, and
 * holds for each launch that agrees in its deciding bits. */
#include "recorder/code/flow/pruning.h"

#include <string.h>

struct pruner {
    struct ssa *ssa;
    struct known_values known;
    number_list pending; /* Dead blocks that must stay so. */
    bool *is_seen;       /* For each block. */
};

/* In the entry block, so that it needs nothing but its value. */
static void keep_as_it_is(const struct pruner *pruner, uint32_t condition) {
    make_value(pruner->ssa, (struct operation){OP_EVENT, .sources = {condition}}, ENTRY_BLOCK);
}

static void keep_dead(struct pruner *pruner, uint32_t block) {
    if (pruner->is_seen[block] || !flow_is_reachable(pruner->ssa->graph, block))
        return;
    pruner->is_seen[block] = true;
    APPEND(pruner->ssa->budget.arena, pruner->pending, block);
}

/* All ways from a live block to one that must stay dead start with a known branch. */
static void keep_branches(struct pruner *pruner) {
    while (pruner->pending.count) {
        uint32_t block = pruner->pending.items[--pruner->pending.count];
        if (pruner->known.blocks[block].is_live)
            keep_as_it_is(pruner, pruner->ssa->blocks.items[block].condition);
        else
            FOR_EACH (edge, pruner->ssa->graph->nodes[block].in)
                keep_dead(pruner, edge->from);
    }
}

static void prune_phi(const struct pruner *pruner, struct value *phi) {
    const struct live_block *block = &pruner->known.blocks[phi->block];
    uint32_t first = 0;
    while (first < block->inputs_seen && !block->live_inputs[first])
        first++;
    for (uint32_t i = 0; first < block->inputs_seen && i < block->inputs_seen; i++) {
        if (!block->live_inputs[i] && phi->inputs[i].value != phi->inputs[first].value) {
            phi->inputs[i].value = phi->inputs[first].value;
            phi->is_pruned = true;
        }
    }
}

/* The load gets a base with just the bytes that it may read. */
static void narrow_load(const struct pruner *pruner, uint32_t load, struct bounds offsets) {
    struct ssa *ssa = pruner->ssa;
    struct value old = ssa->values.items[load];
    struct operation start = {OP_ADDRESS, .memory = MEMORY_ARGUMENTS, .number = offsets.low,
                              .bytes =
                                  (uint32_t)(offsets.high - offsets.low) + old.operation.bytes};
    struct operation index = {OP_COMPUTE, HALF_BITS, .sources = {old.operation.sources[0]}};
    struct operation sum = {OP_ADD, .sources = {make_value(ssa, start, old.block)}};
    sum.sources[1] = make_value(ssa, index, old.block);
    uint32_t address = make_value(ssa, sum, old.block);
    ssa->values.items[load].operation.sources[0] = address;
}

static void prune_effect(struct pruner *pruner, uint32_t index) {
    struct value *value = &pruner->ssa->values.items[index];
    struct operation effect = value->operation;
    struct bounds guard = pruner->known.bounds[effect.guard];
    struct bounds offsets = offsets_of_load(pruner->ssa, &pruner->known, &effect);
    bool is_dead = !pruner->known.blocks[value->block].is_live;
    if (!is_dead && (!effect.guard || !is_exact(guard) || holds(guard, &effect))) {
        if (offsets.is_known && effect.bytes)
            narrow_load(pruner, index, offsets);
        return;
    }
    value->operation = (struct operation){OP_VARYING, effect.bits};
    if (effect.kind == OP_LOAD &&
        (effect.memory == MEMORY_CONSTANT || effect.memory == MEMORY_ARGUMENTS))
        return;
    if (is_dead)
        keep_dead(pruner, value->block);
    else
        keep_as_it_is(pruner, effect.guard);
}

/* A false condition makes a conjunction false, whatever data the other one depends on. */
static void drop_unknown_sources(const struct pruner *pruner, struct operation *operation) {
    for (size_t i = 0; i < MOST_SOURCES; i++) {
        if (!pruner->known.bounds[operation->sources[i]].is_known) {
            operation->sources[i] = 0;
            operation->kind = OP_COMPUTE;
        }
    }
}

static void prune_value(struct pruner *pruner, uint32_t index) {
    struct value *value = &pruner->ssa->values.items[index];
    struct operation *operation = &value->operation;
    struct bounds condition = pruner->known.bounds[operation->sources[2]];
    if (operation->kind == OP_PHI)
        prune_phi(pruner, value);
    else if (operation->kind == OP_SELECT && is_exact(condition))
        operation->sources[condition.low != 0] = operation->sources[!condition.low];
    else if (operation->kind >= OP_EXCHANGE && operation->kind != OP_VARYING)
        prune_effect(pruner, index);
    else if (pruner->known.bounds[index].is_known)
        drop_unknown_sources(pruner, operation);
}

static bool is_small(const struct launch_values *launch, size_t word) {
    int64_t value = 0;
    memcpy(&value, launch->arguments + word * WORD_BYTES, sizeof value);
    return value < INT64_C(1) << HALF_BITS;
}

/* Machine code does not show which term of a sum of two arguments is the address. Either may serve
 * as the base, so this is only a hint. */
static void prefer_large_bases(const struct ssa *ssa, const struct launch_values *launch) {
    size_t bytes = ssa->program->argument_bytes;
    size_t words = (bytes < launch->argument_bytes ? bytes : launch->argument_bytes) / WORD_BYTES;
    bool has_large = false;
    for (size_t word = 0; word < words; word++)
        has_large |= !is_small(launch, word);
    for (size_t word = 0; has_large && word < words; word++)
        ssa->is_factor[word] |= is_small(launch, word);
}

void prune_for_launch(struct ssa *ssa, const struct launch_values *launch) {
    struct pruner pruner = {ssa, find_known_values(ssa, launch),
                            .is_seen = arena_take(ssa->budget.arena, ssa->blocks.count, 1)};
    uint32_t count = (uint32_t)ssa->values.count;
    for (uint32_t index = 1; index < count; index++)
        prune_value(&pruner, index);
    keep_branches(&pruner);
    prefer_large_bases(ssa, launch);
    for (uint32_t block = 0; block < ssa->blocks.count; block++)
        if (!pruner.known.blocks[block].is_live)
            ssa->blocks.items[block].condition = 0;
}
