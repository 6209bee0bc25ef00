/* Shuffles, votes, matches and reductions. The decoder knows which lanes run a step, so one whose
 * operands are numbers adds no code. */
#include "recorder/code/rewrite/steps.h"

enum {
    MOST_FOLLOWED = 8,      /* Registers that hold a shuffle's result, or derive from it. */
    FARTHEST_USE = 64,      /* In statements. */
    MOST_CELLS_IN_USE = 12, /* The other cells of a stretch are kept for its accesses. */
};

struct followed {
    const struct reg *items[MOST_FOLLOWED];
    size_t count;
};

static bool uses(const struct statement *statement, const struct followed *followed) {
    for (size_t i = has_destination(statement); i < statement->operands.count; i++)
        FOR_EACH (term, statement->operands.items[i].terms)
            FOR_EACH (reg, *followed)
                if (term->reg && term->reg == *reg)
                    return true;
    return false;
}

/* Correct code reads lanes that take no part, and then discards the value under some condition. */
static bool is_surely_used(const struct rewriter *rewriter) {
    const struct statement *end =
        rewriter->function->statements.items + rewriter->function->statements.count;
    struct followed followed = {{operand(rewriter, 0)->terms.items[0].reg}, 1};
    bool is_used = false;
    for (const struct statement *at = rewriter->statement + 1;
         at < end && at - rewriter->statement < FARTHEST_USE && at->opcode && !opcode_is(at, "bra");
         at++) {
        if (!uses(at, &followed))
            continue;
        if (at->guard.text.start || opcode_is(at, "selp") || opcode_is(at, "slct") ||
            opcode_is(at, "setp") || opcode_is(at, "st.param"))
            return false;
        if (semantics_at(rewriter, at)->kind != KIND_IRRELEVANT)
            return is_used || semantics_at(rewriter, at)->kind == KIND_ACCESS;
        is_used |= !opcode_is(at, "mov") && !opcode_is(at, "cvt");
        if (has_destination(at) && at->operands.items[0].terms.count &&
            followed.count < MOST_FOLLOWED)
            followed.items[followed.count++] = at->operands.items[0].terms.items[0].reg;
    }
    return is_used;
}

/* The argument of its step. */
static uint64_t describe_shuffle(const struct rewriter *rewriter, bool has_room) {
    const struct statement *statement = rewriter->statement;
    if (!opcode_is(statement, "shfl"))
        return RT_SHUFFLE_NONE;
    const struct operand *delta = operand(rewriter, 2);
    const struct operand *bounds = operand(rewriter, 3);
    int64_t delta_value = 0;
    int64_t bounds_value = 0;
    bool is_fixed = is_constant(delta, &delta_value);
    if (!is_constant(bounds, &bounds_value) || (!is_fixed && !has_room) ||
        !is_surely_used(rewriter))
        return RT_SHUFFLE_NONE;
    enum rt_shuffle_mode mode = has_modifier(statement, "up")     ? RT_SHUFFLE_UP
                                : has_modifier(statement, "down") ? RT_SHUFFLE_DOWN
                                : has_modifier(statement, "bfly") ? RT_SHUFFLE_BUTTERFLY
                                                                  : RT_SHUFFLE_INDEX;
    return mode | rt_pack((uint64_t)delta_value, RT_SHUFFLE_DELTA) |
           rt_pack(!is_fixed, RT_SHUFFLE_DELTA_IN_CELL) |
           rt_pack((uint64_t)bounds_value, RT_SHUFFLE_CLAMP) |
           rt_pack((uint64_t)bounds_value >> 8, RT_SHUFFLE_SEGMENTS);
}

/* A whole warp can read no absent lane. It leaves out the delta, so that its logs stay regular. */
static uint32_t cell_with_delta(struct rewriter *rewriter, const struct operand *mask,
                                bool has_mask) {
    load_number(rewriter, "%rt_w", mask);
    load_number(rewriter, "%rt_x", operand(rewriter, 2));
    emit(rewriter,
         "and.b32 %%rt_x, %%rt_x, 31;\nor.b32 %%rt_x, %%rt_x, 32;\n"
         "activemask.b32 %%rt_m;\nand.b32 %%rt_m, %%rt_m, %%rt_w;\n"
         "setp.eq.b32 %%rt_p, %%rt_m, -1;\nselp.b32 %%rt_x, 0, %%rt_x, %%rt_p;\n"
         "%smov.b64 %%rt_v, {%%rt_w, %%rt_x};\n",
         has_mask ? "" : "mov.u32 %rt_w, 0;\n");
    return (uint32_t)step_at_loaded(rewriter, FORM_GLOBAL, false).address_cell;
}

/* The lanes of a spin may run any number of its rounds, so there they cannot be matched. */
void record_collective(struct rewriter *rewriter) {
    const struct stretch *stretch = rewriter->stretch;
    const struct operand *mask = operand(rewriter, rewriter->statement->operands.count - 1);
    bool has_room = stretch->length + stretch->strides < MOST_CELLS_IN_USE;
    int64_t members = 0;
    bool is_fixed = is_constant(mask, &members);
    bool varies = rewriter->loop && !is_invariant(rewriter, mask);
    if (stretch->mode == STRETCH_SPIN || (!is_fixed && rewriter->loop && !has_room))
        return;
    struct rt_step step = {.site =
                               add_site(rewriter, (struct rt_site){.operation = RT_OP_COLLECTIVE}),
                           .kind = RT_STEP_COLLECTIVE,
                           .offset = (uint64_t)(int64_t)(int32_t)members,
                           .argument = describe_shuffle(rewriter, has_room)};
    if (rt_unpack(step.argument, RT_SHUFFLE_DELTA_IN_CELL)) {
        step.address_cell = cell_with_delta(rewriter, mask, !is_fixed);
    } else if (!is_fixed && varies) {
        load_number(rewriter, "%rt_w", mask);
        step.address_cell = step_at_loaded(rewriter, FORM_SHARED, false).address_cell;
    } else if (!is_fixed) {
        step.address_cell = cell_of_number(rewriter, mask);
    }
    add_step(rewriter, step);
}
