#include "recorder/code/ptx/census.h"

#include "recorder/code/ptx/idle_reads.h"

enum {
    MAX_CALL_DEPTH = 256,
};

static const struct {
    const char *name;
    enum callee callee;
} system_calls[] = {
    {"vprintf", CALLEE_SILENT},
    {"malloc", CALLEE_MALLOC},
    {"__nv_aligned_device_malloc", CALLEE_MALLOC},
    {"free", CALLEE_FREE},
    {"__assertfail", CALLEE_FAILS},
};

const struct term *callee_name(const struct module *module, const struct statement *call) {
    bool has_result = call->operands.count && *call->operands.items[0].text.start == '(';
    return operand_at(module->arena, call, has_result)->terms.items;
}

ptrdiff_t callee_of(const struct module *module, const struct statement *call) {
    const struct term *name = callee_name(module, call);
    if (name->reg) /* ptxas could not tell how much stack the logs need. */
        refuse(module->arena, "its module calls a function through a pointer");
    FOR_EACH_IN (function, module->functions)
        if (function->body && compare_texts(function->name, name->text) == 0)
            return function - module->functions.items;
    for (size_t i = 0; i < COUNT_OF(system_calls); i++)
        if (text_is(name->text, system_calls[i].name))
            return system_calls[i].callee;
    refuse(module->arena, "its module calls " TEXT_FORMAT ", which is not in its PTX",
           TEXT_OF(name->text));
}

bool ptx_takes_tickets(const struct census *census, enum rt_space space) {
    unsigned spaces = census->uses.read_spaces & space;
    return (spaces & census->uses.written_spaces) || (spaces && census->uses.has_order);
}

static void add_uses(struct strong_uses *uses, const struct strong_uses *more) {
    uses->read_spaces |= more->read_spaces;
    uses->written_spaces |= more->written_spaces;
    uses->has_order |= more->has_order;
}

static void count_statement(const struct module *module, const struct statement *statement,
                            struct census *census, struct plan *plan,
                            struct function_plan *planned) {
    struct meaning meaning = meaning_of(module->arena, statement);
    add_uses(&census->uses, &(struct strong_uses){meaning.reads_strongly ? meaning.space : 0U,
                                                  meaning.writes_strongly ? meaning.space : 0U,
                                                  meaning.releases || meaning.acquires});
    census->may_wait |= meaning.reads_strongly && meaning.space != RT_SPACE_SHARED;
    census->has_meetings |= meaning.kind == KIND_MBARRIER || meaning.kind == KIND_CLUSTER_BARRIER;
    census->is_recorded |= meaning.kind >= KIND_ACCESS || opcode_is(statement, "exit");
    planned->unrecorded |= meaning.kind == KIND_TEXTURE ? RT_UNRECORDED_TEXTURE : 0U;
    planned->waits_for_grid |= opcode_is(statement, "griddepcontrol.wait");
    planned->triggers_grid |= opcode_is(statement, "griddepcontrol.launch_dependents");
    ptrdiff_t callee = meaning.kind == KIND_CALL ? callee_of(module, statement) : CALLEE_SILENT;
    census->is_recorded |= callee == CALLEE_MALLOC || callee == CALLEE_FREE;
    if (callee >= 0)
        APPEND(&plan->arena, planned->callees, (size_t)callee);
}

/* NOLINTBEGIN(misc-no-recursion): as deep as MAX_CALL_DEPTH. */
static void add_callees(const struct arena *arena, const struct plan *plan, struct census *all,
                        size_t index, unsigned depth) {
    struct census *census = &all[index];
    if (census->state == COUNTING || depth == MAX_CALL_DEPTH)
        refuse(arena, "its module is recursive, and logs could overflow its stack");
    if (census->state == COUNTED)
        return;
    census->state = COUNTING;
    FOR_EACH_IN (callee, plan->functions.items[index].callees) {
        add_callees(arena, plan, all, *callee, depth + 1);
        add_uses(&census->uses, &all[*callee].uses);
        census->may_wait |= all[*callee].may_wait;
        census->calls_recorded |= all[*callee].is_recorded;
    }
    census->is_recorded |= census->calls_recorded;
    census->state = COUNTED;
}

static void tell_callees(const struct plan *plan, struct census *all, size_t index) {
    FOR_EACH_IN (callee, plan->functions.items[index].callees) {
        struct strong_uses *uses = &all[*callee].uses;
        struct strong_uses old = *uses;
        add_uses(uses, &all[index].uses);
        if (old.read_spaces != uses->read_spaces || old.written_spaces != uses->written_spaces ||
            old.has_order != uses->has_order)
            tell_callees(plan, all, *callee);
    }
}
/* NOLINTEND(misc-no-recursion) */

struct census *take_census(const struct module *module, struct plan *plan) {
    struct census *all = arena_take(module->arena, module->functions.count, sizeof *all);
    for (size_t i = 0; i < module->functions.count; i++) {
        const struct function *function = &module->functions.items[i];
        struct function_plan planned = {
            arena_text(&plan->arena, TEXT_FORMAT, TEXT_OF(function->name)),
            function->is_kernel && function->body};
        all[i].is_recorded = planned.is_kernel;
        all[i].graph = build_graph(module->arena, function);
        if (planned.is_kernel)
            mark_idle_reads(module->arena, function, &all[i].graph);
        FOR_EACH_IN (statement, function->statements)
            count_statement(module, statement, &all[i], plan, &planned);
        APPEND(&plan->arena, plan->functions, planned);
    }
    for (size_t i = 0; i < module->functions.count; i++)
        add_callees(module->arena, plan, all, i, 0);
    for (size_t i = 0; i < module->functions.count; i++)
        tell_callees(plan, all, i);
    return all;
}
