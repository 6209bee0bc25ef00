/* Lowers a kernel's control flow, with a copy of a callee for each call.
 *
 * A routine is the code that a symbol names: a function, or one that ptxas has put into its
 * caller's section, as it does for division. ptxas also jumps by a call, but then not to a symbol.
 */
#include "recorder/code/cubin/lowering/lowering.h"

#include "support/message.h"

#include <stdlib.h>
#include <string.h>

#define BRANCH_MODE 32, 2   /* In the first word */
#define IS_COLLECTIVE 22, 1 /* In the second */

enum {
    DEEPEST_CALL = 16,
    OPCODE_ENDCOLLECTIVE = 0x11b,
    OPCODE_WARPSYNC = 0x148,
};

struct node {
    uint32_t function; /* Its symbol. */
    uint32_t index;    /* In that one's section. */
    uint32_t copy;     /* The last that has reached it, from 1. */
    uint32_t label;    /* In that copy, if anything jumps to it. */
    bool starts_routine, is_relocated;
};

struct copy {
    uint32_t entry, entry_label, return_label;
    unsigned depth;
    int64_t frame; /* The caller's. */
};

struct walker {
    struct lowering lowering;
    const struct kernel_graph *kernel;
    const struct code *functions;
    struct evaluator *evaluators; /* One for each of those. */
    struct node *nodes;
    VECTOR(struct copy) copies;
    VECTOR(uint32_t) reached; /* The nodes of the present copy. */
};

static void give_up_unless(struct walker *walker, bool condition) {
    walker->lowering.program.has_failed |= !condition;
}

static void describe_function(struct walker *walker, uint32_t function, struct node *nodes) {
    const struct code *code = &walker->functions[function];
    walker->evaluators[function].code = code;
    for (uint32_t i = 0; i < code->count; i++)
        nodes[i] = (struct node){function, i};
    struct relocations relocations = cubin_relocations(code->cubin, ".text.", code->function.name);
    for (Elf64_Rela relocation; next_relocation(&relocations, &relocation);)
        if (relocation.r_offset / INSTRUCTION_BYTES < code->count)
            nodes[relocation.r_offset / INSTRUCTION_BYTES].is_relocated = true;
    for (size_t i = 1; i < code->cubin->symbol_count; i++) {
        struct symbol symbol = cubin_symbol(code->cubin, i);
        if (symbol.type == STT_FUNC && symbol.section == code->function.section &&
            !symbol.is_kernel && symbol.value / INSTRUCTION_BYTES < code->count)
            nodes[symbol.value / INSTRUCTION_BYTES].starts_routine = true;
    }
}

/* The node that a branch or call names, or else the kernel's count. A relocation overrides the
 * distance in the instruction. */
static uint32_t target_of(const struct walker *walker, uint32_t node) {
    uint32_t target = walker->kernel->count;
    FOR_EACH (edge, walker->kernel->graph->nodes[node].out)
        if (edge->kind == FLOW_JUMP &&
            (!walker->nodes[node].is_relocated || walker->nodes[edge->to].starts_routine))
            target = edge->to;
    return target;
}

static bool is_true_call(const struct walker *walker, uint32_t node) {
    uint32_t target = target_of(walker, node);
    return walker->kernel->nodes[node].instruction->calls &&
           (target == walker->kernel->count || walker->nodes[target].starts_routine);
}

static void reach(struct walker *walker, uint32_t node, uint32_t copy, bool by_jump) {
    struct node *reached = &walker->nodes[node];
    if (reached->copy != copy) {
        reached->copy = copy;
        reached->label = 0;
        give_up_unless(walker, TRY_PUSH(walker->reached, node));
    }
    if (by_jump && !reached->label)
        reached->label = new_label_number(&walker->lowering.program);
}

static int compare_nodes(const void *a, const void *b) {
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static void find_nodes(struct walker *walker, uint32_t copy) {
    walker->reached.count = 0;
    reach(walker, walker->copies.items[copy - 1].entry, copy, true);
    for (size_t i = 0; i < walker->reached.count; i++) {
        uint32_t node = walker->reached.items[i];
        const struct node *at = &walker->nodes[node];
        const struct control *control = &walker->kernel->nodes[node].instruction->control;
        bool calls = is_true_call(walker, node);
        bool jumps = walker->kernel->nodes[node].instruction->calls ? !calls : control->diverts;
        if (!jumps || control->is_predicated) {
            give_up_unless(walker, at->index + 1 < walker->functions[at->function].count);
            if (!walker->lowering.program.has_failed)
                reach(walker, node + 1, copy, false);
        }
        FOR_EACH (edge, walker->kernel->graph->nodes[node].out)
            if (!calls && (edge->kind == FLOW_JUMP || edge->kind == FLOW_INDIRECT))
                reach(walker, edge->to, copy, true);
    }
    SORT(walker->reached, compare_nodes);
}

/* A routine lowers the stack pointer once, and spills only while it is low. */
static int64_t frame_of(struct walker *walker) {
    int64_t frame = 0;
    bool has_spills = false;
    unsigned changes = 0;
    FOR_EACH (node, walker->reached) {
        const struct instruction *instruction = walker->kernel->nodes[*node].instruction;
        has_spills |= instruction->traits & TRAIT_SPILLS;
        if (rt_unpack(instruction->words[0], RESULT) != STACK_POINTER_REGISTER)
            continue;
        struct effects effects = effects_of(instruction);
        if (effects.result.number != STACK_POINTER_REGISTER ||
            effects.sources[1].kind == OPERAND_CONSTANT ||
            effects.sources[2].kind == OPERAND_CONSTANT)
            continue;
        bool adds = effects.kind == EFFECT_ADD && effects.sources[1].kind == OPERAND_NUMBER;
        changes += !adds ? 2 : (int32_t)effects.sources[1].number < 0;
        frame = adds && (int32_t)effects.sources[1].number < 0 ? (int32_t)effects.sources[1].number
                                                               : frame;
    }
    give_up_unless(walker, changes <= 1 || (!has_spills && walker->copies.count == 1));
    return frame;
}

static void place_label(struct lowering *lowering, uint32_t label) {
    add_operation(&lowering->program, (struct operation){OP_LABEL, .number = label});
    memset(lowering->comparisons, 0, sizeof lowering->comparisons);
}

static void set_guard(struct lowering *lowering, const struct operand *guard) {
    lowering->guard = guard->kind == OPERAND_REGISTER ? variable_of(guard->number) : 0;
    lowering->is_guard_negated = guard->is_negated;
}

/* Turns the guard into a jump to the label, which it makes if that is 0. */
static void skip_unless(struct lowering *lowering, const struct operand *guard, uint32_t *label) {
    set_guard(lowering, guard);
    lowering->is_guard_negated = !guard->is_negated;
    if (lowering->guard) {
        *label = *label ? *label : new_label_number(&lowering->program);
        emit_effect(lowering, (struct operation){OP_JUMP, .number = *label});
    }
    set_guard(lowering, &(struct operand){0});
}

static void jump_to(struct walker *walker, uint32_t node) {
    give_up_unless(walker, node < walker->kernel->count);
    emit_effect(&walker->lowering,
                (struct operation){OP_JUMP, .number = walker->nodes[node].label});
}

/* The other way is a copy of the code for a warp that has diverged, and does the same. So the
 * question is lowered as one that is answered alike in all launches, "apart from timing". */
static void lower_branch_by_warp(struct walker *walker, uint32_t node) {
    struct lowering *lowering = &walker->lowering;
    struct operation question = {OP_COMPUTE, 1, .sources = {lowering->guard}};
    set_guard(lowering, &(struct operand){0});
    take_operand(lowering, &question, &lowering->effects.sources[0]);
    take_operand(lowering, &question, &lowering->effects.conditions[0]);
    lowering->guard = emit_value(lowering, question);
    jump_to(walker, target_of(walker, node));
}

static void lower_computed_branch(struct walker *walker, uint32_t node) {
    struct lowering *lowering = &walker->lowering;
    const struct flow_edge *last = NULL;
    FOR_EACH (edge, walker->kernel->graph->nodes[node].out) {
        if (edge->kind != FLOW_INDIRECT)
            continue;
        if (last) {
            lowering->guard = emit_value(lowering, computation_of_all(lowering));
            jump_to(walker, last->to);
            lowering->guard = 0;
        }
        last = edge;
    }
    jump_to(walker, last ? last->to : walker->kernel->count);
}

/* Of a function that is not in the module, or "" if the code does not show which. */
static const char *name_of_callee(struct walker *walker) {
    struct lowering *lowering = &walker->lowering;
    const struct operand *pointer = &lowering->effects.sources[0];
    struct position at = {lowering->index, GUARD_ALWAYS};
    if (pointer->kind != OPERAND_REGISTER ||
        !find_only_definition(lowering->evaluator, &at, pointer->number))
        return "";
    struct effects load = effects_of(&lowering->evaluator->code->instructions[at.index]);
    uint32_t index = 0;
    if ((load.kind != EFFECT_READ_CONSTANT && load.kind != EFFECT_MOVE) ||
        load.sources[1].kind != OPERAND_CONSTANT || load.sources[1].bank != ADDRESS_BANK ||
        (load.sources[0].kind == OPERAND_REGISTER &&
         !number_before(lowering->evaluator, at.index, load.sources[0].number, &index)))
        return "";
    struct symbol callee = cubin_symbol(
        lowering->cubin, symbol_in_bank(lowering->cubin, load.sources[1].number + index));
    return callee.section == SHN_UNDEF ? callee.name : "";
}

/* A failed assertion never returns, and printing changes no memory of the program's. */
static void lower_driver_call(struct walker *walker) {
    struct lowering *lowering = &walker->lowering;
    const char *name = name_of_callee(walker);
    bool prints = strcmp(name, "vprintf") == 0;
    give_up_unless(walker, prints || strcmp(name, "__assertfail") == 0);
    emit_effect(lowering, (struct operation){OP_EVENT});
    if (!prints)
        emit_effect(lowering, (struct operation){OP_EXIT});
    for (unsigned reg = 0; prints && reg < ALL_REGISTERS; reg++)
        if (reg != STACK_POINTER_REGISTER)
            emit_effect(lowering,
                        (struct operation){OP_VARYING, WORD_BITS, .result = variable_of(reg)});
}

static void lower_call(struct walker *walker, uint32_t node, const struct copy *caller) {
    struct lowering *lowering = &walker->lowering;
    struct copy callee = {target_of(walker, node), new_label_number(&lowering->program),
                          new_label_number(&lowering->program), caller->depth + 1, lowering->frame};
    if (!is_true_call(walker, node)) {
        jump_to(walker, callee.entry);
    } else if (callee.entry == walker->kernel->count) {
        lower_driver_call(walker);
    } else {
        give_up_unless(walker, callee.depth <= DEEPEST_CALL && TRY_PUSH(walker->copies, callee));
        if (lowering->instruction->operation)
            emit_effect(lowering, (struct operation){OP_EVENT});
        emit_effect(lowering, (struct operation){OP_JUMP, .number = callee.entry_label});
        place_label(lowering, callee.return_label);
    }
}

static void lower_control(struct walker *walker, uint32_t node, const struct copy *copy) {
    struct lowering *lowering = &walker->lowering;
    const struct effects *effects = &lowering->effects;
    if (effects->kind == EFFECT_BRANCH && rt_unpack(lowering->instruction->words[0], BRANCH_MODE)) {
        lower_branch_by_warp(walker, node);
        return;
    }
    uint32_t skipped = 0;
    if (is_number(&effects->conditions[0], 0))
        return;
    if (effects->conditions[0].kind == OPERAND_REGISTER ||
        effects->kind == EFFECT_COMPUTED_BRANCH || effects->kind == EFFECT_CALL) {
        skip_unless(lowering, &effects->guard, &skipped);
        skip_unless(lowering, &effects->conditions[0], &skipped);
    }
    if (effects->kind == EFFECT_BRANCH)
        jump_to(walker, target_of(walker, node));
    else if (effects->kind == EFFECT_COMPUTED_BRANCH)
        lower_computed_branch(walker, node);
    else if (effects->kind == EFFECT_CALL)
        lower_call(walker, node, copy);
    else if (effects->kind == EFFECT_EXIT)
        emit_effect(lowering, (struct operation){OP_EXIT});
    else /* The kernel itself has no such label, which find_dependence refuses. */
        emit_effect(lowering, (struct operation){OP_JUMP, .number = copy->return_label});
    if (skipped)
        place_label(lowering, skipped);
}

/* Threads that have diverged meet in a routine, which is many copies here. From Hopper on, they
 * also meet at different instructions. */
static void note_gathering(struct lowering *lowering, const struct copy *copy) {
    uint64_t opcode = rt_unpack(lowering->instruction->words[0], OPCODE);
    if (copy->depth || lowering->cubin->architecture < HOPPER)
        lowering->is_gathered = copy->depth;
    else if (opcode == OPCODE_WARPSYNC || opcode == OPCODE_ENDCOLLECTIVE)
        lowering->is_gathered = opcode == OPCODE_WARPSYNC && modifier_bits(lowering, IS_COLLECTIVE);
}

/* The loader fills in its number, which is part of an address. */
static void lower_relocated(struct lowering *lowering) {
    struct operation operation = computation_of_all(lowering);
    operation.function = FUNCTION_FETCH;
    set_all_results(lowering, operation);
}

static void lower_node(struct walker *walker, uint32_t node, const struct copy *copy) {
    struct lowering *lowering = &walker->lowering;
    struct effects *effects = &lowering->effects;
    const struct node *at = &walker->nodes[node];
    lowering->evaluator = &walker->evaluators[at->function];
    lowering->index = at->index;
    lowering->instruction = walker->kernel->nodes[node].instruction;
    lowering->site = node + 1;
    *effects = effects_of(lowering->instruction);
    give_up_unless(walker, effects->kind &&
                               !(lowering->instruction->unrecorded & RT_UNRECORDED_INSTRUCTION));
    if (at->label)
        place_label(lowering, at->label);
    if (is_number(&effects->guard, 0) || lowering->program.has_failed)
        return;
    set_guard(lowering, &effects->guard);
    note_gathering(lowering, copy);
    if (at->is_relocated && effects->kind >= EFFECT_MOVE && effects->kind <= EFFECT_COMPARE) {
        lower_relocated(lowering);
    } else if (effects->kind >= EFFECT_BRANCH) {
        lower_control(walker, node, copy);
    } else if (effects->kind >= EFFECT_EXCHANGE || effects->kind == EFFECT_MULTIPLY) {
        lower_event(lowering);
    } else if (effects->kind == EFFECT_READ_CONSTANT) {
        lower_constant_load(lowering);
    } else if (effects->kind == EFFECT_READ_SPECIAL) {
        lower_special_register(lowering);
    } else if (effects->kind == EFFECT_VARY) {
        set_all_results(lowering, (struct operation){OP_VARYING});
    } else {
        lower_plain_event(lowering);
        lower_computation(lowering);
    }
}

static void lower_copy(struct walker *walker, uint32_t number) {
    struct lowering *lowering = &walker->lowering;
    struct copy copy = walker->copies.items[number - 1];
    find_nodes(walker, number);
    lowering->frame = copy.frame + frame_of(walker);
    place_label(lowering, copy.entry_label);
    add_operation(&lowering->program,
                  (struct operation){OP_JUMP, .number = walker->nodes[copy.entry].label});
    FOR_EACH (node, walker->reached)
        lower_node(walker, *node, &copy);
}

static void lower_all(struct walker *walker, size_t count) {
    struct lowering *lowering = &walker->lowering;
    struct program *program = &lowering->program;
    struct node *nodes = walker->nodes;
    for (uint32_t i = 0; i < count; nodes += walker->functions[i++].count)
        if (walker->functions[i].count)
            describe_function(walker, i, nodes);
    const struct code *entry = &walker->functions[walker->nodes[walker->kernel->entry].function];
    lowering->cubin = entry->cubin;
    struct argument_range arguments = cubin_arguments(entry->cubin, entry->function.name);
    lowering->parameters_start = arguments.size ? arguments.start : UINT16_MAX;
    program->argument_bytes = arguments.size;
    lowering->zero = add_value(program, (struct operation){OP_CONSTANT});
    lowering->one = add_value(program, (struct operation){OP_CONSTANT, .number = 1});
    struct copy kernel = {walker->kernel->entry, new_label_number(program),
                          new_label_number(program)};
    give_up_unless(walker, TRY_PUSH(walker->copies, kernel));
    for (uint32_t number = 1; !program->has_failed && number <= walker->copies.count; number++)
        lower_copy(walker, number);
}

struct program lower_machine_code(const struct kernel_graph *kernel, const struct code *functions,
                                  size_t count, enum trust trust) {
    struct walker walker = {
        {{.variables = REDUCED_AT_BARRIER, .sites = kernel->count, .trust = trust}},
        kernel,
        functions,
        calloc(count, sizeof *walker.evaluators),
        calloc(kernel->count + 1, sizeof *walker.nodes)};
    give_up_unless(&walker, walker.evaluators && walker.nodes && kernel->entry < kernel->count);
    if (!walker.lowering.program.has_failed)
        lower_all(&walker, count);
    for (size_t i = 0; walker.evaluators && i < count; i++)
        evaluator_release(&walker.evaluators[i]);
    free(walker.evaluators);
    free(walker.nodes);
    RELEASE(walker.copies);
    RELEASE(walker.reached);
    map_release(&walker.lowering.spill_slots);
    return walker.lowering.program;
}
