#include "recorder/code/cubin/flow.h"

#include "recorder/abi/state.h"
#include "recorder/code/cubin/jumps.h"

#include <stdlib.h>

struct builder {
    struct flow *flow;
    const struct code *functions;
    size_t function_count, kernel;
    uint32_t *starts; /* For each function, its section's first step. */
    bool *has_callee; /* For each step, whether a relocation names one. */
    size_t current;
};

static void add_jump(const struct builder *builder, size_t from, uint32_t to) {
    struct step *step = &builder->flow->steps[builder->starts[builder->current] + from];
    if (builder->flow->jumps)
        builder->flow->jumps[--step->first_jump] = to;
    else
        step->first_jump++;
    step->goes_on &= !step->instruction->calls;
}

static void add_own_jump(void *context, size_t from, size_t to) {
    const struct builder *builder = context;
    add_jump(builder, from, builder->starts[builder->current] + (uint32_t)to);
}

static void add_call(const struct builder *builder, size_t from, size_t callee) {
    const struct code *code = &builder->functions[callee];
    if (code->function.value / INSTRUCTION_BYTES < code->count)
        add_jump(builder, from,
                 builder->starts[callee] + (uint32_t)(code->function.value / INSTRUCTION_BYTES));
}

static void add_named_calls(const struct builder *builder, const char *prefix) {
    const struct code *code = &builder->functions[builder->current];
    const Elf_Data *relocations = cubin_named_data(code->cubin, prefix, code->function.name);
    Elf64_Rela relocation;
    for (size_t i = 0; read_relocation(relocations, i, &relocation); i++) {
        size_t from = relocation.r_offset / INSTRUCTION_BYTES;
        size_t callee = ELF64_R_SYM(relocation.r_info);
        if (from >= code->count || !code->instructions[from].calls ||
            callee >= builder->function_count)
            continue;
        builder->has_callee[builder->starts[builder->current] + from] = true;
        add_call(builder, from, callee);
    }
}

/* Through a pointer, which may also lead to a function of the driver's. */
static void add_other_calls(const struct builder *builder) {
    const struct code *code = &builder->functions[builder->current];
    for (size_t from = 0; from < code->count; from++) {
        size_t index = builder->starts[builder->current] + from;
        if (code->instructions[from].operation != RT_OP_CALL || builder->has_callee[index])
            continue;
        for (size_t callee = 0; callee < builder->function_count; callee++)
            if (callee != builder->kernel)
                add_call(builder, from, callee);
        builder->flow->steps[index].goes_on = true;
    }
}

/* The first time it counts them. */
static void add_jumps(struct builder *builder) {
    for (builder->current = 0; builder->current < builder->function_count; builder->current++) {
        if (!builder->functions[builder->current].count)
            continue;
        visit_jumps(&builder->functions[builder->current], add_own_jump, builder);
        add_named_calls(builder, ".rela.text.");
        add_named_calls(builder, ".rel.text.");
        add_other_calls(builder);
    }
}

/* ptxas asks which lanes are active before it merges atomics, but may do so long before. */
static void add_steps(struct step *steps, const struct code *code) {
    bool knows_lanes = false;
    for (size_t i = 0; i < code->count; i++) {
        struct instruction *instruction = &code->instructions[i];
        knows_lanes |= instruction->traits & TRAIT_LISTS_LANES;
        steps[i] = (struct step){
            instruction,
            site_of_pc(code->pc + i * INSTRUCTION_BYTES),
            .goes_on = !instruction->control.diverts && i + 1 < code->count,
            .is_merged = knows_lanes && instruction->operation == RT_OP_ATOMIC &&
                         !(instruction->flags & RT_SITE_EXCHANGE),
        };
    }
}

static bool connect(struct builder *builder) {
    struct flow *flow = builder->flow;
    for (size_t i = 0; i < builder->function_count; i++)
        add_steps(&flow->steps[builder->starts[i]], &builder->functions[i]);
    add_jumps(builder);
    for (uint32_t i = 0; i < flow->count; i++)
        flow->steps[i + 1].first_jump += flow->steps[i].first_jump;
    flow->jumps = calloc(flow->steps[flow->count].first_jump + 1, sizeof *flow->jumps);
    if (flow->jumps)
        add_jumps(builder);
    return flow->jumps != NULL;
}

bool flow_build(struct flow *flow, const struct code *functions, size_t count, size_t kernel) {
    struct builder builder = {flow, functions, count, kernel, calloc(count, sizeof(uint32_t))};
    *flow = (struct flow){0};
    for (size_t i = 0; builder.starts && i < count; i++) {
        builder.starts[i] = flow->count;
        flow->entry = i == kernel ? flow->count : flow->entry;
        flow->count += (uint32_t)functions[i].count;
    }
    flow->steps = calloc(flow->count + 1, sizeof *flow->steps);
    builder.has_callee = calloc(flow->count + 1, sizeof *builder.has_callee);
    bool built = builder.starts && flow->steps && builder.has_callee && connect(&builder);
    free(builder.starts);
    free(builder.has_callee);
    return built;
}

void flow_release(struct flow *flow) {
    free(flow->steps);
    free(flow->jumps);
}

bool may_call_back(const struct instruction *instruction) {
    if (instruction->control.guard == GUARD_NEVER)
        return false;
    return (instruction->operation && !instruction->signals) || instruction->control.exits ||
           (instruction->traits & TRAIT_CALLS_BACK);
}

/* A plain generic access may be to local memory, and a wait calls back only if it succeeds. */
bool surely_calls_back(const struct instruction *instruction) {
    if (instruction->traits & TRAIT_SKIPS_LANES)
        return false;
    if (instruction->space == RT_SPACE_GENERIC && instruction->operation != RT_OP_ASYNC_COPY)
        return instruction->scope;
    return instruction->space || (instruction->operation == RT_OP_BARRIER && !instruction->signals);
}
