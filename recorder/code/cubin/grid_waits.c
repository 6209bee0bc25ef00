#include "recorder/code/cubin/analyses.h"

#include "recorder/code/flow/triggers.h"

#include <stdlib.h>

enum fact {
    NOT_WAITED = 1 << 0,
    WAITED = 1 << 1,
    SYNCHRONIZED = 1 << 2, /* With other threads, which may have waited. */
    NOT_TRIGGERED = 1 << 3,
    TRIGGERED = 1 << 4,
    SITE_FLAGS = RT_SITE_BESIDE_TRIGGER | RT_SITE_MAYBE_BESIDE_TRIGGER, /* They ride along. */
};

struct analysis {
    const struct code *kernel;
    uint64_t anywhere, in_callees; /* The facts that instructions there may add. */
};

static uint64_t added_by(const struct instruction *instruction) {
    return (instruction->waits_for_grid ? WAITED : 0) |
           (instruction->triggers_next_grid ? TRIGGERED : 0);
}

static uint64_t added_from(const struct code *code, size_t first) {
    uint64_t added = 0;
    for (size_t i = first; i < code->count; i++)
        added |= added_by(&code->instructions[i]);
    return added;
}

static size_t first_callee(const struct code *code) {
    size_t first = code->count;
    for (size_t i = 1; i < code->cubin->symbol_count; i++) {
        struct symbol symbol = cubin_symbol(code->cubin, i);
        if (is_compiled_into(&symbol, &code->function) && symbol.value / INSTRUCTION_BYTES < first)
            first = symbol.value / INSTRUCTION_BYTES;
    }
    return first;
}

/* For a call, these are the facts after its return. */
static uint64_t after(const struct analysis *analysis, size_t index, uint64_t facts) {
    const struct instruction *instruction = &analysis->kernel->instructions[index];
    if (instruction->waits_for_grid && !instruction->control.is_predicated)
        facts &= ~(uint64_t)NOT_WAITED;
    if (instruction->triggers_next_grid && !instruction->control.is_predicated)
        facts &= ~(uint64_t)NOT_TRIGGERED;
    if (instruction->operation == RT_OP_BARRIER || instruction->unrecorded ||
        instruction->acquires || (instruction->traits & TRAIT_SYNCHRONIZES))
        facts |= analysis->anywhere & WAITED ? SYNCHRONIZED : 0;
    return facts | added_by(instruction) | (instruction->calls ? analysis->in_callees : 0);
}

/* A node without facts has not been reached. */
static void transfer(const void *analysis, const struct flow_edge *edge, uint64_t *facts) {
    if (*facts && (edge->kind == FLOW_NEXT || edge->kind == FLOW_SKIP))
        *facts = after(analysis, edge->from, *facts);
}

static uint8_t role_of(const struct analysis *analysis, const struct instruction *instruction) {
    uint64_t added = added_by(instruction) | (instruction->calls ? analysis->in_callees : 0);
    bool joins = (instruction->traits & TRAIT_JOINS_BLOCK) && !instruction->signals;
    bool synchronizes = instruction->operation == RT_OP_BARRIER || instruction->acquires ||
                        (instruction->traits & TRAIT_SYNCHRONIZES);
    return (uint8_t)((added & WAITED ? ROLE_WAITS : 0U) | (added & TRIGGERED ? ROLE_TRIGGERS : 0U) |
                     (joins ? ROLE_JOINS_BLOCK : 0U) | (synchronizes ? ROLE_SYNCHRONIZES : 0U) |
                     (instruction->control.exits ? ROLE_ENDS : 0U) |
                     (instruction->control.is_predicated || instruction->calls ? ROLE_MAY_BE_SKIPPED
                                                                               : 0U));
}

/* False if memory runs out. */
static bool add_triggers(const struct analysis *analysis, const struct flow_graph *graph,
                         struct grid_waits *waits) {
    uint8_t *roles = calloc(graph->count + 1, sizeof *roles);
    uint64_t *flags = calloc(flow_fact_words(graph, 1), sizeof *flags);
    bool has_memory = roles && flags;
    for (uint32_t i = 0; has_memory && i < graph->count; i++)
        roles[i] = role_of(analysis, &analysis->kernel->instructions[i]);
    if (has_memory)
        waits->kernel_flags = find_triggers(graph, roles, flags);
    for (uint32_t i = 0; has_memory && i < graph->count; i++)
        waits->facts[i] |= flags[i];
    free(roles);
    free(flags);
    return has_memory;
}

struct grid_waits find_grid_waits(const struct code *functions, size_t count, size_t entry) {
    const struct code *kernel = &functions[entry];
    struct analysis analysis = {kernel, added_from(kernel, 0)};
    for (size_t i = 0; i < count; i++)
        analysis.in_callees |= added_from(&functions[i], i == entry ? first_callee(kernel) : 0);
    analysis.anywhere |= analysis.in_callees;
    struct flow_graph *graph = build_section_graph(kernel);
    struct grid_waits waits = {graph ? calloc(flow_fact_words(graph, 1), sizeof(uint64_t)) : NULL};
    if (waits.facts) {
        waits.facts[0] = NOT_WAITED | NOT_TRIGGERED;
        flow_solve(graph, (struct flow_problem){FLOW_FORWARD, 1, transfer, &analysis}, waits.facts);
    }
    waits.kernel_flags = RT_KERNEL_HAS_GRID_FLAGS | RT_KERNEL_MAY_SKIP_WAIT;
    if (waits.facts && analysis.anywhere && !add_triggers(&analysis, graph, &waits)) {
        free(waits.facts);
        waits.facts = NULL;
    }
    free(graph);
    for (size_t i = 0; waits.facts && i < kernel->count; i++)
        if (kernel->instructions[i].calls)
            waits.in_callees |= after(&analysis, i, waits.facts[i]);
    return waits;
}

unsigned grid_flags(uint64_t facts) {
    unsigned flags = facts & SITE_FLAGS;
    if (!(facts & ~(uint64_t)SITE_FLAGS))
        flags |= RT_SITE_MAYBE_BEFORE_WAIT; /* No known path leads there. */
    if (facts & NOT_WAITED)
        flags |= facts & (WAITED | SYNCHRONIZED) ? RT_SITE_MAYBE_BEFORE_WAIT : RT_SITE_BEFORE_WAIT;
    if (facts & TRIGGERED)
        flags |= facts & NOT_TRIGGERED ? RT_SITE_MAYBE_AFTER_TRIGGER : RT_SITE_AFTER_TRIGGER;
    return flags;
}
