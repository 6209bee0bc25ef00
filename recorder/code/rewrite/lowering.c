/* Control flow and calls, and what becomes of the result. Each statement has a site number. */
#include "recorder/code/rewrite/lowering.h"

#include "recorder/code/rewrite/passes.h"

enum {
    MOST_ARGUMENT_BYTES = 1 << 15,
    MOST_NUMBERS = 1 << 23, /* Of variables, of labels and of sites. */
    ARGUMENTS_ALIGNMENT = 16,
};

static void add_label(struct lowering *lowering, uint32_t label) {
    add_operation(&lowering->program, (struct operation){OP_LABEL, .number = label});
}

/* Returns the number before the first. */
static uint32_t take_numbers(const struct lowering *lowering, uint32_t *last, size_t count) {
    if (lowering->program.has_failed || *last + count > MOST_NUMBERS)
        refuse(lowering->arena, "it is too large");
    *last += (uint32_t)count;
    return *last - (uint32_t)count;
}

static struct call_frame new_frame(struct lowering *lowering, size_t index) {
    struct program *program = &lowering->program;
    const struct function *function = &lowering->module->functions.items[index];
    struct call_frame frame = {function, &lowering->summaries[index]};
    frame.registers = take_numbers(lowering, &program->variables, function->register_count);
    frame.labels = take_numbers(lowering, &program->labels, frame.summary->blocks.count);
    frame.end = new_label_number(program);
    if (!lowering->first_sites[index])
        lowering->first_sites[index] =
            1 + take_numbers(lowering, &program->sites, function->statements.count);
    frame.sites = lowering->first_sites[index] - 1;
    return frame;
}

static void lower_branch(struct lowering *lowering, uint32_t node) {
    const struct call_frame *frame = lowering->frame;
    struct flow_edges edges = frame->summary->blocks.graph->nodes[node].out;
    edges.count -= edges.count && edges.items[edges.count - 1].kind == FLOW_NEXT;
    FOR_EACH (edge, edges) {
        struct operation jump = {OP_JUMP, .number = frame->labels + 1 + edge->to};
        if (edge + 1 == edges.items + edges.count) {
            lower_effect(lowering, jump);
            break;
        }
        if (lowering->guard)
            refuse_instruction(lowering->arena, lowering->statement);
        jump.guard = read_operands(lowering, 0, 1);
        add_operation(&lowering->program, jump);
    }
}

/* Registers are copied, and the callee shares the bytes of the others. */
static void bind(struct lowering *lowering, struct call_frame *callee, const formal_list *formals,
                 size_t index) {
    const struct function *caller = lowering->frame->function;
    if (!formals->count)
        return;
    const struct operand *actuals = lowered_operand(lowering, index);
    if (actuals->terms.count != formals->count)
        refuse_instruction(lowering->arena, lowering->statement);
    FOR_EACH (formal, *formals) {
        struct term actual = actuals->terms.items[formal - formals->items];
        struct text name = actual.text;
        bool is_symbol = !actual.reg && (*name.start < '0' || *name.start > '9');
        if (!formal->name.reg != is_symbol ||
            (is_symbol &&
             (find_formal(&caller->parameters, name) || find_formal(&caller->results, name))))
            refuse_instruction(lowering->arena, lowering->statement);
        if (is_symbol)
            APPEND(lowering->arena, callee->bindings,
                   {formal->name.text, passed_bytes_of(lowering, name)});
        else if (index)
            lower_effect(lowering,
                         (struct operation){OP_COPY,
                                            .result = callee->registers + formal->name.reg->number,
                                            .sources = {read_term(lowering, actual)}});
    }
}

/* What the heap gives, and so whether a free is right, differs from launch to launch. */
static void lower_system_call(struct lowering *lowering, ptrdiff_t callee, bool has_results) {
    uint32_t varying = lower_value(lowering, (struct operation){OP_VARYING});
    if (callee != CALLEE_SILENT)
        lower_effect(lowering, (struct operation){
                                   OP_EVENT, .sources = {callee == CALLEE_FAILS ? 0 : varying}});
    if (!has_results)
        return;
    FOR_EACH (result, lowering->statement->operands.items[0].terms) {
        write_term(lowering, *result, varying);
        if (!result->reg)
            lower_effect(lowering, (struct operation){
                                       OP_COPY, .sources = {varying},
                                       .result = passed_word(
                                           lowering, passed_bytes_of(lowering, result->text), 0)});
    }
}

/* NOLINTBEGIN(misc-no-recursion): the module has no recursion, and a limited depth of calls. */
static void lower_function(struct lowering *lowering, struct call_frame *frame);

static void lower_call(struct lowering *lowering) {
    const struct statement *call = lowering->statement;
    struct call_frame *caller = lowering->frame;
    ptrdiff_t index = callee_of(lowering->module, call);
    bool has_results = *call->operands.items[0].text.start == '(';
    if (index < 0) {
        lower_system_call(lowering, index, has_results);
        return;
    }
    struct call_frame callee = new_frame(lowering, (size_t)index);
    const formal_list *results = &callee.function->results;
    if (callee.function->is_kernel || (results->count && !has_results))
        refuse_instruction(lowering->arena, call);
    uint32_t after = new_label_number(&lowering->program);
    if (lowering->guard)
        add_operation(&lowering->program,
                      (struct operation){OP_JUMP, .is_guard_negated = !call->is_guard_negated,
                                         lowering->guard, .number = after});
    lowering->guard = 0;
    bind(lowering, &callee, results, 0);
    bind(lowering, &callee, &callee.function->parameters, 1U + has_results);
    lower_function(lowering, &callee);
    lowering->frame = caller;
    lowering->statement = call;
    lowering->guard = 0;
    FOR_EACH (result, *results)
        if (result->name.reg)
            write_term(lowering, call->operands.items[0].terms.items[result - results->items],
                       callee.registers + result->name.reg->number);
    add_label(lowering, after);
}

static void lower_statement(struct lowering *lowering, uint32_t node) {
    const struct statement *statement = lowering->statement;
    const struct call_frame *frame = lowering->frame;
    const struct semantics *semantics =
        &frame->summary->semantics[statement - frame->function->statements.items];
    if (semantics->kind == KIND_CALL) {
        lower_call(lowering);
    } else if (semantics->kind == KIND_END) {
        if (opcode_is(statement, "trap"))
            lower_effect(lowering, (struct operation){OP_EVENT});
        lower_effect(lowering, (struct operation){opcode_is(statement, "ret") ? OP_JUMP : OP_EXIT,
                                                  .number = frame->end});
    } else if (opcode_is(statement, "bra") || opcode_is(statement, "brx")) {
        lower_branch(lowering, node);
    } else if (!semantics->kind && is_pure(statement)) {
        lower_arithmetic(lowering);
    } else {
        lower_instruction(lowering, semantics);
    }
}

static void lower_function(struct lowering *lowering, struct call_frame *frame) {
    const struct basic_blocks *blocks = &frame->summary->blocks;
    lowering->frame = frame;
    for (uint32_t node = 0; node < blocks->count; node++) {
        if (!flow_is_reachable(blocks->graph, node))
            continue;
        add_label(lowering, frame->labels + 1 + node);
        for (const struct statement *at = blocks->items[node].first; at < blocks->items[node].end;
             at++) {
            begin_statement(lowering, at);
            if (at->opcode)
                lower_statement(lowering, node);
        }
    }
    add_label(lowering, frame->end);
    lowering->frame = NULL;
}
/* NOLINTEND(misc-no-recursion) */

/* A parameter is aligned within the bank of constants, where `start` differs by architecture. */
static void lay_out_arguments(struct lowering *lowering, const formal_list *parameters,
                              unsigned start) {
    lowering->offsets = arena_take(lowering->arena, parameters->count, sizeof *lowering->offsets);
    uint64_t end = start;
    FOR_EACH (formal, *parameters) {
        uint64_t alignment = formal->alignment;
        if (!formal->bytes || formal->bytes > MOST_ARGUMENT_BYTES || !alignment ||
            alignment > (start ? MOST_ARGUMENT_BYTES : ARGUMENTS_ALIGNMENT) ||
            end - start > MOST_ARGUMENT_BYTES)
            refuse(lowering->arena, "the places of its arguments are not known");
        end = (end + alignment - 1) / alignment * alignment;
        lowering->offsets[formal - parameters->items] = (uint32_t)(end - start);
        end += formal->bytes;
    }
    lowering->program.argument_bytes = (uint32_t)(end - start);
}

static int compare_sites(const void *left, const void *right) {
    return COMPARE(((const struct dependent_site *)left)->key,
                   ((const struct dependent_site *)right)->key);
}

/* Keys rise through the module's functions, and through the sites of each. */
static void keep_sites(const struct lowering *lowering, struct plan *plan,
                       struct function_plan *kernel, const struct site_dependence *sites) {
    for (size_t i = 0; i < plan->functions.count; i++) {
        for (size_t at = 0; lowering->first_sites[i] && at < plan->functions.items[i].sites.count;
             at++) {
            const struct planned_site *planned = &plan->functions.items[i].sites.items[at];
            struct site_dependence found = sites[lowering->first_sites[i] - 1 + planned->offset];
            if (found.pointer || found.is_deciding)
                APPEND(&plan->arena, kernel->dependent_sites, {planned->site.key, found});
        }
    }
}

static void keep_dependence(struct arena *arena, struct dependence *kept,
                            const struct dependence *found) {
    *kept = (struct dependence){found->is_repeatable, found->are_writes_known,
                                found->has_deciding_variables, found->writes_variables};
    FOR_EACH (bits, found->deciding_bits)
        APPEND(arena, kept->deciding_bits, *bits);
    FOR_EACH (pointer, found->pointers)
        APPEND(arena, kept->pointers, *pointer);
}

struct job {
    struct lowering lowering;
    size_t kernel;
    unsigned start_of_arguments;
    struct plan *plan;
    struct dependence found;
};

static void run_job(struct job *job) {
    struct lowering *lowering = &job->lowering;
    struct function_plan *kernel = &job->plan->functions.items[job->kernel];
    lowering->first_sites =
        arena_take(lowering->arena, job->plan->functions.count, sizeof *lowering->first_sites);
    lowering->carry = new_variable(&lowering->program);
    struct call_frame frame = new_frame(lowering, job->kernel);
    lay_out_arguments(lowering, &frame.function->parameters, job->start_of_arguments);
    lower_function(lowering, &frame);
    struct site_dependence *sites =
        arena_take(lowering->arena, lowering->program.sites, sizeof *sites);
    job->found = find_dependence(&lowering->program, sites);
    keep_sites(lowering, job->plan, kernel, sites);
    keep_dependence(&job->plan->arena, &kernel->dependence, &job->found);
}

static void try_job(struct job *job) {
    if (!setjmp(job->lowering.arena->escape->target)) /* NOLINT(cert-err52-cpp) */
        run_job(job);
}

void plan_dependence(const struct rewriting *rewriting, const struct module *module,
                     const struct function_summary *summaries, struct plan *plan, size_t kernel) {
    struct escape escape;
    struct arena arena = {&escape};
    struct job job = {{&arena, module, summaries}, kernel, 0, plan};
    if (rewriting->start_of_arguments)
        job.start_of_arguments =
            rewriting->start_of_arguments(rewriting->context, plan->functions.items[kernel].name);
    try_job(&job);
    dependence_release(&job.found);
    RELEASE(job.lowering.program.operations);
    arena_release(&arena);
}

struct rt_site site_in_kernel(const struct function_plan *kernel, const struct planned_site *site) {
    struct rt_site result = site->site;
    const struct dependent_site *found =
        kernel->dependent_sites.count
            ? bsearch(&(struct dependent_site){result.key}, kernel->dependent_sites.items,
                      kernel->dependent_sites.count, sizeof *found, compare_sites)
            : NULL;
    result.pointer = found ? found->dependence.pointer : 0;
    result.flags |= found && found->dependence.is_deciding ? RT_SITE_DECIDING : 0U;
    return result;
}
