/* Fences, barriers and mbarriers. */
#include "recorder/code/ptx/steps.h"

#include "recorder/code/ptx/probes.h"

#include <inttypes.h>

static uint64_t plain_site(struct rewriter *rewriter, enum rt_operation operation) {
    return add_site(rewriter, (struct rt_site){.operation = operation});
}

void record_fence(struct rewriter *rewriter) {
    struct meaning meaning = meaning_of(rewriter->arena, rewriter->statement);
    struct rt_step step = {.kind = RT_EVENT_FENCE};
    if (meaning.scope)
        step.argument = meaning.scope | rt_pack(meaning.releases, RT_FENCE_RELEASES) |
                        rt_pack(meaning.acquires, RT_FENCE_ACQUIRES);
    else
        step = (struct rt_step){.kind = RT_EVENT_PROXY_FENCE,
                                .argument = space_of_instruction(rewriter->statement)};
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

void record_barrier(struct rewriter *rewriter) {
    const struct statement *statement = rewriter->statement;
    size_t reduces = has_modifier(statement, "red");
    bool has_count = statement->operands.count > 1 + 2 * reduces;
    struct rt_step step = {.site = plain_site(rewriter, RT_OP_BARRIER),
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

/* A lane that its mask lacks gets by where ptxas has dropped the instruction, and faults where the
 * added code makes it stay. So such a lane skips it. */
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
    add_step(rewriter, (struct rt_step){.site = plain_site(rewriter, RT_OP_SYNCWARP),
                                        .kind = RT_EVENT_SYNCWARP,
                                        .operand_cell = members,
                                        .operand_count = 1});
}

void record_cluster_barrier(struct rewriter *rewriter) {
    bool waits = has_modifier(rewriter->statement, "wait");
    if (waits && rewriter->wishes->shows_waits)
        mark_wait(rewriter, plain_site(rewriter, RT_OP_BARRIER));
    rewriter->side = waits ? SIDE_AFTER : SIDE_BEFORE;
    uint32_t ticket = cell_of_ticket(rewriter);
    add_step(rewriter,
             (struct rt_step){.kind = waits ? RT_EVENT_CLUSTER_WAIT : RT_EVENT_CLUSTER_ARRIVE,
                              .operand_cell = ticket,
                              .operand_count = 1});
}

void record_grid_control(struct rewriter *rewriter) {
    bool waits = has_modifier(rewriter->statement, "wait");
    add_step(rewriter, (struct rt_step){.kind = waits ? RT_STEP_GRID_WAIT : RT_STEP_GRID_TRIGGER});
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

/* Only one that has succeeded counts. */
static void record_wait(struct rewriter *rewriter, enum form form) {
    bool has_parity = has_modifier(rewriter->statement, "parity");
    rewriter->stretch->strong_reads++;
    rewriter->side = SIDE_AFTER;
    struct condition success = begin_condition(rewriter, operand(rewriter, 0)->text, true);
    struct rt_step step =
        mbarrier_step(rewriter, operand(rewriter, 1), form, RT_MBARRIER_WAIT, RT_UNKNOWN_PARITY,
                      has_parity ? operand(rewriter, 2) : NULL);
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
    if (opcode_is(statement, "cp")) {
        add_step(rewriter,
                 mbarrier_step(rewriter, operand(rewriter, 0), form, RT_MBARRIER_TRACK_COPIES,
                               has_modifier(statement, "noinc"), NULL));
    } else if (has_modifier(statement, "arrive") || has_modifier(statement, "arrive_drop")) {
        record_arrival(rewriter, form);
    } else {
        enum rt_mbarrier_action action = has_modifier(statement, "init") ? RT_MBARRIER_INIT
                                         : has_modifier(statement, "expect_tx")
                                             ? RT_MBARRIER_EXPECT
                                             : RT_MBARRIER_TRANSFER;
        add_step(rewriter, mbarrier_step(rewriter, operand(rewriter, 0), form, action, 0,
                                         operand(rewriter, 1)));
    }
}
