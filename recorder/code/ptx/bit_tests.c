#include "recorder/code/ptx/bit_tests.h"

static bool has_warp_operations(const struct function *function) {
    FOR_EACH_IN (statement, function->statements)
        if (opcode_is(statement, "vote") || opcode_is(statement, "shfl") ||
            opcode_is(statement, "match") || opcode_is(statement, "redux") ||
            opcode_is(statement, "elect") || opcode_is(statement, "bar.warp"))
            return true;
    return false;
}

static bool compares_word_with_zero(const struct statement *statement) {
    return (opcode_is(statement, "setp.eq") || opcode_is(statement, "setp.ne")) &&
           type_bits(statement) == 32 && statement->operands.count >= 3 &&
           statement->operands.items[2].is_number && !statement->operands.items[2].number;
}

static bool is_masked(const struct operand *operand) {
    const struct reg *reg = operand->terms.count ? operand->terms.items[0].reg : NULL;
    return reg && reg->definition && (reg->definitions > 1 || opcode_is(reg->definition, "and"));
}

void disguise_bit_tests(struct rewriter *rewriter) {
    if (!has_warp_operations(rewriter->function))
        return;
    FOR_EACH_IN (statement, rewriter->function->statements) {
        if (!compares_word_with_zero(statement) || !is_masked(&statement->operands.items[1]))
            continue;
        add_edit(rewriter->edits, statement->text, SIDE_BEFORE,
                 "ld.const.u32 %rt_x, [racetape_zero];\n");
        add_edit(rewriter->edits, statement->operands.items[2].text, SIDE_INSTEAD, "%rt_x");
    }
}
