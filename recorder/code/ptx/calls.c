/* Calls, which no other code may come between with their parameters. */
#include "recorder/code/ptx/steps.h"

struct sequence {
    const struct statement *first, *end;
};

static struct sequence sequence_of(const struct function *function, const struct statement *call) {
    const struct statement *statements = function->statements.items;
    struct sequence sequence = {call, call + 1};
    while (sequence.first > statements && opcode_is(sequence.first - 1, "st.param") &&
           sequence.first[-1].scope == call->scope)
        sequence.first--;
    while (sequence.end < statements + function->statements.count &&
           opcode_is(sequence.end, "ld.param") && sequence.end->scope == call->scope)
        sequence.end++;
    return sequence;
}

struct text text_of_call(const struct function *function, const struct statement *call) {
    struct sequence sequence = sequence_of(function, call);
    return (struct text){sequence.first->text.start, sequence.end[-1].text.end};
}

void record_heap_call(struct rewriter *rewriter) {
    const struct statement *call = rewriter->statement;
    struct sequence sequence = sequence_of(rewriter->function, call);
    bool frees = callee_of(rewriter->module, call) == CALLEE_FREE;
    if (sequence.first == call || call->guard.text.start)
        refuse_instruction(rewriter->arena, call);
    if (!frees && sequence.end == call + 1)
        return;
    struct rt_step step = {.site = add_site(rewriter, (struct rt_site){.operation = RT_OP_CALL}),
                           .kind = frees ? RT_EVENT_FREE : RT_EVENT_MALLOC,
                           .operand_cell = new_cell(rewriter, FORM_GLOBAL, false),
                           .operand_count = frees ? 1 : 2};
    load_wide(rewriter, "%rt_v", operand_at(rewriter->arena, sequence.first, 1)->terms.items[0]);
    if (!frees) {
        store_cell(rewriter, new_cell(rewriter, FORM_GLOBAL, false));
        rewriter->side = SIDE_AFTER;
        load_wide(rewriter, "%rt_v", operand_at(rewriter->arena, call + 1, 0)->terms.items[0]);
    }
    store_cell(rewriter, (uint32_t)step.operand_cell);
    add_step(rewriter, step);
}
