#include "recorder/code/rewrite/steps.h"

#include "recorder/code/rewrite/probe_tasks.h"
#include "recorder/code/rewrite/rewrite.h"

#include <inttypes.h>

uint32_t number_of_place(const struct planned_place *place, uint64_t offset) {
    struct place_finder finder = {offset, place_number(NULL, 0, offset)};
    for (; place; place = place->caller)
        consider_place(&finder, place->file, place->line);
    return finder.number;
}

/* Whether the function's barriers may lie between stores that are compared. */
static bool may_compare(struct rewriter *rewriter) {
    const struct function *function = rewriter->function;
    if (!(probe_tasks() & PROBE_COMPARE))
        return false;
    FOR_EACH (statement, function->statements)
        if (opcode_is(statement, "st") &&
            is_compared(&(struct rt_site){.operation = RT_OP_STORE},
                        number_of_place(place_of(rewriter, statement->location),
                                        (uint64_t)(statement - function->statements.items))))
            return true;
    return !function->is_kernel || rewriter->summary->calls_recorded;
}

/* One variable serves all probes, since ptxas would give each of an inner scope its own room. */
void begin_probes(struct rewriter *rewriter) {
    rewriter->probes_barriers = may_compare(rewriter);
    if (probe_tasks())
        emit_prologue(rewriter, ".local .align 16 .b8 rt_operand[16];\n");
}

/* The address is in %rt_v, and the pointer to the value in rt_pointer. */
static void call_probe(struct rewriter *rewriter, uint32_t tasks, uint64_t site, unsigned size) {
    emit(rewriter,
         ".param .b64 rt_state;\n.param .b32 rt_tasks;\n.param .b32 rt_site;\n"
         ".param .b64 rt_address;\n.param .b32 rt_size;\n.param .b64 rt_value;\n"
         "ld.const.u64 %%rt_u, [" STATE_VARIABLE "];\nst.param.b64 [rt_state], %%rt_u;\n"
         "st.param.b32 [rt_tasks], %" PRIu32 ";\nst.param.b32 [rt_site], %" PRIu64 ";\n"
         "st.param.b64 [rt_address], %%rt_v;\nst.param.b32 [rt_size], %u;\n"
         "st.param.b64 [rt_value], rt_pointer;\n"
         "call racetape_probe, (rt_state, rt_tasks, rt_site, rt_address, rt_size, rt_value);\n}\n",
         tasks, site, size);
}

static void begin_probe(struct rewriter *rewriter) {
    emit(rewriter, "{\n.reg .b64 rt_pointer;\nmov.b64 rt_pointer, 0;\nmov.b64 %%rt_v, 0;\n");
}

void probe_barrier(struct rewriter *rewriter, uint64_t site) {
    begin_probe(rewriter);
    call_probe(rewriter, PROBE_BARRIER, site, 0);
}

/* Stores it to local memory as the statement would elsewhere, whatever its operand looks like. */
static void point_to_operand(struct rewriter *rewriter, const struct operand *value) {
    unsigned length = vector_length(rewriter->statement);
    emit(rewriter,
         "st.local%s.b%u [rt_operand], " TEXT_FORMAT ";\n"
         "cvta.local.u64 rt_pointer, rt_operand;\n",
         length > 1 ? arena_text(rewriter->arena, ".v%u", length) : "",
         type_bits(rewriter->statement), TEXT_OF(value->text));
}

/* The address must have been loaded. */
static void point_to_memory(struct rewriter *rewriter, enum form form) {
    if (form < FORM_SHARED)
        emit(rewriter, "%s.u64 rt_pointer, %%rt_v;\n", form == FORM_GLOBAL ? "cvta.global" : "mov");
    else
        emit(rewriter,
             "cvt.u64.u32 rt_pointer, %%rt_w;\ncvta.shared%s.u64 rt_pointer, rt_pointer;\n",
             form == FORM_CLUSTER ? "::cluster" : "");
}

/* How often a loop tries an exchange, or an atomic whose result it uses, may depend on timing. */
static uint32_t tasks_at(const struct planned_site *planned) {
    const struct rt_site *site = &planned->site;
    uint32_t place = number_of_place(planned->place, planned->offset);
    bool is_reduction = site->operation == RT_OP_ATOMIC && (site->flags & RT_SITE_NO_RESULT) &&
                        !(site->flags & RT_SITE_EXCHANGE);
    bool is_digested =
        (site->space & RT_SPACE_GLOBAL) && (site->operation == RT_OP_STORE || is_reduction);
    return (is_digested ? probe_tasks() & PROBE_DIGEST : 0U) |
           (is_compared(site, place) ? PROBE_COMPARE : 0U) |
           (is_of_side(site, place, 0) || is_of_side(site, place, 1) ? PROBE_DELAY : 0U);
}

void probe_access(struct rewriter *rewriter) {
    const struct statement *statement = rewriter->statement;
    const struct planned_site *planned =
        &rewriter->planned->sites.items[rewriter->planned->sites.count - 1];
    uint32_t tasks = probe_tasks() ? tasks_at(planned) : 0;
    if (!tasks)
        return;
    unsigned size = vector_length(statement) * type_bits(statement) / 8;
    if (size > UNIT_BYTES)
        refuse_instruction(rewriter->arena, statement);
    enum form form = form_of_space(rewriter, (enum rt_space)planned->site.space);
    size_t address = has_destination(statement);
    begin_probe(rewriter);
    load_address(rewriter, operand(rewriter, address), form, 0);
    if (planned->site.operation == RT_OP_LOAD)
        point_to_memory(rewriter, form);
    else if (planned->site.operation == RT_OP_STORE || (tasks & PROBE_DIGEST))
        point_to_operand(rewriter, operand(rewriter, address + 1));
    convert_address(rewriter, form);
    if (form == FORM_SHARED)
        emit(rewriter, "and.b32 %%rt_w, %%rt_w, %" PRIu64 ";\n", rt_field_max(RT_SHARED_OFFSET));
    if (form >= FORM_SHARED)
        emit(rewriter, "mov.b64 %%rt_v, {%%rt_w, %" PRIu64 "};\n",
             rt_pack(1, RT_CELL_SHARED) >> 32);
    tasks |= planned->site.operation >= RT_OP_ATOMIC ? PROBE_OF_ATOMIC : 0U;
    call_probe(rewriter, tasks, planned->site.key, size);
}
