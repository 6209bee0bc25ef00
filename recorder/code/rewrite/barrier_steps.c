/* Fences, barriers and mbarriers. */
#include "recorder/abi/state.h"
#include "recorder/code/rewrite/steps.h"

#include <inttypes.h>

static uint64_t add_sync_site(struct rewriter *rewriter, enum rt_operation operation,
                              uint64_t flags) {
    return add_site(rewriter, (struct rt_site){.operation = operation, .flags = flags});
}

static uint64_t relaxed_flag(const struct rewriter *rewriter) {
    return has_modifier(rewriter->statement, "relaxed") ? RT_SITE_RELAXED : 0U;
}

static enum rt_fence_restriction restriction_of(const struct statement *fence) {
    if (has_modifier(fence, "mbarrier_init"))
        return RT_FENCE_FOR_MBARRIER_INIT;
    return has_modifier(fence, "sync_restrict") ? RT_FENCE_FOR_SHARED : RT_FENCE_FOR_ALL;
}

void record_fence(struct rewriter *rewriter) {
    struct semantics semantics = *semantics_at(rewriter, rewriter->statement);
    struct rt_step step = {.kind = RT_EVENT_FENCE};
    if (semantics.scope)
        step.argument = semantics.scope | rt_pack(semantics.releases, RT_FENCE_RELEASES) |
                        rt_pack(semantics.acquires, RT_FENCE_ACQUIRES) |
                        rt_pack(restriction_of(rewriter->statement), RT_FENCE_RESTRICTION);
    else
        step = (struct rt_step){.kind = RT_EVENT_PROXY_FENCE,
                                .argument = restriction_of(rewriter->statement)
                                                ? RT_SPACE_SHARED
                                                : space_of_instruction(rewriter->statement)};
    rewriter->stretch->fences++;
    add_step(rewriter, step);
}

/* The argument is `low` with `high` from bit `shift` on. Either may be NULL for 0. */
static void set_argument(struct rewriter *rewriter, struct rt_step *step, const struct operand *low,
                         const struct operand *high, unsigned shift) {
    if ((!low || low->is_number) && (!high || high->is_number)) {
        step->argument |=
            (low ? (uint64_t)low->number : 0) | (high ? (uint64_t)high->number << shift : 0);
        return;
    }
    step->argument_cell =
        new_cell(rewriter, FORM_NUMBER,
                 (!low || is_invariant(rewriter, low)) && (!high || is_invariant(rewriter, high)));
    emit(rewriter, "mov.u32 %%rt_w, 0;\n");
    if (low)
        load_number(rewriter, "%rt_w", low);
    if (high) {
        load_number(rewriter, "%rt_x", high);
        emit(rewriter, "mad.lo.u32 %%rt_w, %%rt_x, %u, %%rt_w;\n", 1U << shift);
    }
    store_cell(rewriter, (uint32_t)step->argument_cell);
}

/* Leaves in %rt_mark its address less MARKS_OFFSET, which is small if the module has no state. */
static const char *code_to_find_mark(struct arena *arena) {
    return arena_text(arena,
                      "mov.u32 %%rt_x, %%smid;\nmov.u32 %%rt_y, %%warpid;\n"
                      "mad.lo.u32 %%rt_x, %%rt_x, %d, %%rt_y;\nmov.u32 %%rt_y, %%laneid;\n"
                      "mad.lo.u32 %%rt_x, %%rt_x, %d, %%rt_y;\nand.b32 %%rt_x, %%rt_x, %d;\n"
                      "ld.const.u64 %%rt_mark, [" STATE_VARIABLE "];\n"
                      "mad.wide.u32 %%rt_mark, %%rt_x, %zu, %%rt_mark;\n",
                      MARKS_PER_SM / RT_WARP_LANES, RT_WARP_LANES, MARK_COUNT - 1,
                      sizeof(struct wait_mark));
}

static const char *code_to_find_place(struct arena *arena) {
    return arena_text(
        arena,
        "mov.u32 %%rt_x, %%ctaid.z;\nmov.u32 %%rt_y, %%nctaid.y;\nmov.u32 %%rt_w, %%ctaid.y;\n"
        "mad.lo.u32 %%rt_x, %%rt_x, %%rt_y, %%rt_w;\n"
        "mov.u32 %%rt_y, %%nctaid.x;\nmov.u32 %%rt_w, %%ctaid.x;\ncvt.u64.u32 %%rt_u, %%rt_w;\n"
        "mad.wide.u32 %%rt_u, %%rt_x, %%rt_y, %%rt_u;\n"
        "mov.u32 %%rt_x, %%tid.z;\nmov.u32 %%rt_y, %%ntid.y;\nmov.u32 %%rt_w, %%tid.y;\n"
        "mad.lo.u32 %%rt_x, %%rt_x, %%rt_y, %%rt_w;\n"
        "mov.u32 %%rt_y, %%ntid.x;\nmov.u32 %%rt_w, %%tid.x;\n"
        "mad.lo.u32 %%rt_x, %%rt_x, %%rt_y, %%rt_w;\ndiv.u32 %%rt_x, %%rt_x, %d;\n"
        "cvt.u64.u32 %%rt_v, %%rt_x;\nmad.lo.u64 %%rt_u, %%rt_v, %" PRIu64 ", %%rt_u;\n"
        "mov.u64 %%rt_v, %%gridid;\nmad.lo.u64 %%rt_u, %%rt_v, %" PRIu64 ", %%rt_u;\n",
        RT_WARP_LANES, rt_pack(1, RT_PACKET_WARP), rt_pack(1, MARK_GRID));
}

/* With a timeout, shows the host that the thread waits at this barrier. The stores are volatile,
 * so that they stay on their sides of the barrier. */
static void mark_wait(struct rewriter *rewriter, uint64_t site) {
    if (!rewriter->options->shows_waits)
        return;
    const char *has_state = arena_text(
        rewriter->arena, "setp.ge.u64 %%rt_p, %%rt_mark, %d;\n@%%rt_p", SEEN_OFFSET - MARKS_OFFSET);
    enum side side = rewriter->side;
    rewriter->side = SIDE_BEFORE;
    emit(rewriter,
         "%s%smov.u32 %%rt_x, %" PRIu64 ";\nmov.u32 %%rt_y, %%clock;\n"
         "mov.b64 %%rt_v, {%%rt_x, %%rt_y};\n"
         "%s st.volatile.global.v2.u64 [%%rt_mark+%d], {%%rt_v, %%rt_u};\n",
         code_to_find_mark(rewriter->arena), code_to_find_place(rewriter->arena), site, has_state,
         MARKS_OFFSET);
    rewriter->side = SIDE_AFTER;
    emit(rewriter, "%s st.volatile.global.u32 [%%rt_mark+%d], 0;\n", has_state, MARKS_OFFSET);
    rewriter->side = side;
}

void record_barrier(struct rewriter *rewriter) {
    const struct statement *statement = rewriter->statement;
    size_t reduces = has_modifier(statement, "red");
    bool has_count = statement->operands.count > 1 + 2 * reduces;
    bool is_aligned = opcode_is(statement, "bar") || has_modifier(statement, "aligned");
    struct rt_step step = {.site = add_sync_site(rewriter, RT_OP_BARRIER,
                                                 is_aligned ? RT_SITE_ALIGNED : RT_SITE_UNALIGNED),
                           .kind = has_modifier(statement, "arrive") ? RT_EVENT_ARRIVE
                                                                     : RT_EVENT_BARRIER};
    set_argument(rewriter, &step, operand(rewriter, reduces),
                 has_count ? operand(rewriter, reduces + 1) : NULL, 8);
    add_step(rewriter, step);
    if (step.kind == RT_EVENT_BARRIER && !has_count && rewriter->probes_barriers)
        probe_barrier(rewriter, step.site);
    if (step.kind == RT_EVENT_BARRIER)
        mark_wait(rewriter, step.site);
}

/* A lane that is not in the mask does no harm where ptxas drops the instruction, but faults where
 * the added code makes ptxas keep it. So such a lane skips it. */
void record_syncwarp(struct rewriter *rewriter) {
    const struct operand *mask = operand(rewriter, 0);
    uint32_t members = cell_of_number(rewriter, mask);
    if (!mask->is_number || (uint32_t)mask->number != UINT32_MAX)
        add_edit(
            rewriter->edits, rewriter->around, SIDE_INSTEAD,
            arena_text(rewriter->arena,
                       "mov.u32 %%rt_x, %%lanemask_eq;\nand.b32 %%rt_x, %%rt_x, " TEXT_FORMAT ";\n"
                       "setp.ne.u32 %%rt_p, %%rt_x, 0;\n@%%rt_p bar.warp.sync " TEXT_FORMAT ";",
                       TEXT_OF(mask->text), TEXT_OF(mask->text)));
    add_step(rewriter, (struct rt_step){.site = add_sync_site(rewriter, RT_OP_SYNCWARP, 0),
                                        .kind = RT_EVENT_SYNCWARP,
                                        .operand_cell = members,
                                        .operand_count = 1});
}

void record_cluster_barrier(struct rewriter *rewriter) {
    bool waits = has_modifier(rewriter->statement, "wait");
    if (waits && rewriter->options->shows_waits)
        mark_wait(rewriter, add_sync_site(rewriter, RT_OP_BARRIER, 0));
    rewriter->side = waits ? SIDE_AFTER : SIDE_BEFORE;
    uint32_t ticket = cell_of_ticket(rewriter);
    add_step(rewriter,
             (struct rt_step){.site = waits ? 0
                                            : add_sync_site(rewriter, RT_OP_CLUSTER_ARRIVE,
                                                            relaxed_flag(rewriter)),
                              .kind = waits ? RT_EVENT_CLUSTER_WAIT : RT_EVENT_CLUSTER_ARRIVE,
                              .operand_cell = ticket,
                              .operand_count = 1});
}

void load_mbarrier(struct rewriter *rewriter, const struct operand *mbarrier, enum form form) {
    load_address(rewriter, mbarrier, form, 0);
    convert_address(rewriter, form);
    if (form == FORM_SHARED)
        emit(rewriter, "and.b32 %%rt_w, %%rt_w, %" PRIu64 ";\n", rt_field_max(RT_SHARED_OFFSET));
}

static void set_action(struct rewriter *rewriter, struct rt_step *step,
                       enum rt_mbarrier_action action, uint64_t value,
                       const struct operand *number) {
    step->argument = action | rt_pack(number ? 0 : value, RT_MBARRIER_VALUE);
    step->argument_cell = 0;
    set_argument(rewriter, step, NULL, number, 4);
}

struct rt_step mbarrier_step(struct rewriter *rewriter, const struct operand *mbarrier,
                             enum form form, enum rt_mbarrier_action action, uint64_t value,
                             const struct operand *number) {
    struct rt_step step = {
        .kind = RT_EVENT_MBARRIER, .operand_cell = cell_of_ticket(rewriter), .operand_count = 2};
    uint32_t cell = new_cell(rewriter, FORM_NUMBER, is_invariant(rewriter, mbarrier));
    load_mbarrier(rewriter, mbarrier, form);
    store_cell(rewriter, cell);
    set_action(rewriter, &step, action, value, number);
    return step;
}

/* Only an arrival or a wait has a scope, which is the block unless it names another. */
static uint64_t add_mbarrier_site(struct rewriter *rewriter, bool has_scope) {
    enum rt_scope scope =
        has_modifier(rewriter->statement, "cluster") ? RT_SCOPE_CLUSTER : RT_SCOPE_BLOCK;
    return add_site(rewriter, (struct rt_site){.operation = RT_OP_MBARRIER,
                                               .scope = has_scope ? scope : RT_SCOPE_WEAK,
                                               .flags = has_scope ? relaxed_flag(rewriter) : 0});
}

/* A wait is recorded only if it has succeeded. */
static void record_wait(struct rewriter *rewriter, enum form form) {
    bool has_parity = has_modifier(rewriter->statement, "parity");
    rewriter->stretch->strong_reads++;
    rewriter->side = SIDE_AFTER;
    struct condition success = begin_condition(rewriter, operand(rewriter, 0)->text, true);
    struct rt_step step =
        mbarrier_step(rewriter, operand(rewriter, 1), form, RT_MBARRIER_WAIT, RT_UNKNOWN_PARITY,
                      has_parity ? operand(rewriter, 2) : NULL);
    step.site = add_mbarrier_site(rewriter, true);
    add_step(rewriter, step);
    end_condition(rewriter, success);
}

static void record_arrival(struct rewriter *rewriter, enum form form) {
    const struct statement *statement = rewriter->statement;
    enum rt_mbarrier_action action =
        has_modifier(statement, "arrive_drop") ? RT_MBARRIER_DROP : RT_MBARRIER_ARRIVE;
    const struct operand *number = statement->operands.count > 2 ? operand(rewriter, 2) : NULL;
    bool expects = has_modifier(statement, "expect_tx");
    struct rt_step step = mbarrier_step(rewriter, operand(rewriter, 1), form,
                                        expects ? RT_MBARRIER_EXPECT : action, 1, number);
    step.site = add_mbarrier_site(rewriter, true);
    add_step(rewriter, step);
    if (expects) {
        set_action(rewriter, &step, action, 1, NULL);
        add_step(rewriter, step);
    }
}

void record_mbarrier(struct rewriter *rewriter) {
    const struct statement *statement = rewriter->statement;
    enum form form = form_of_space(rewriter, space_of_instruction(statement));
    if (has_modifier(statement, "test_wait") || has_modifier(statement, "try_wait")) {
        record_wait(rewriter, form);
        return;
    }
    rewriter->stretch->others++;
    bool tracks = opcode_is(statement, "cp");
    if (!tracks && (has_modifier(statement, "arrive") || has_modifier(statement, "arrive_drop"))) {
        record_arrival(rewriter, form);
        return;
    }
    enum rt_mbarrier_action action = tracks                             ? RT_MBARRIER_TRACK_COPIES
                                     : has_modifier(statement, "init")  ? RT_MBARRIER_INIT
                                     : has_modifier(statement, "inval") ? RT_MBARRIER_INVALIDATE
                                     : has_modifier(statement, "expect_tx") ? RT_MBARRIER_EXPECT
                                                                            : RT_MBARRIER_TRANSFER;
    struct rt_step step = mbarrier_step(
        rewriter, operand(rewriter, 0), form, action, has_modifier(statement, "noinc"),
        statement->operands.count > 1 ? operand(rewriter, 1) : NULL);
    step.site = add_mbarrier_site(rewriter, false);
    add_step(rewriter, step);
}
