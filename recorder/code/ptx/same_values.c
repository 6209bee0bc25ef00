/* Lanes that store one value to one address are harmless, and only the GPU can tell. The stores of
 * a group are hashed together and compared once, and only if their addresses do not rise. */
#include "recorder/code/ptx/steps.h"

static void hash_word(struct rewriter *rewriter, uint32_t bit, const char *word) {
    emit(rewriter, "mad.lo.u32 %%rt_hash%u, %%rt_hash%u, 0x9e3779b1, %s;\n", bit, bit, word);
}

static void hash_term(struct rewriter *rewriter, uint32_t bit, struct term term) {
    unsigned bits = type_bits(rewriter->statement);
    if (!term.reg)
        return;
    if (bits > 32) {
        emit(rewriter,
             bits > 64 ? "mov.b128 {%%rt_v, %%rt_u}, " TEXT_FORMAT ";\n"
                         "mad.lo.u64 %%rt_v, %%rt_u, 0x9e3779b97f4a7c15, %%rt_v;\n"
                       : "mov.b64 %%rt_v, " TEXT_FORMAT ";\n",
             TEXT_OF(term.text));
        emit(rewriter, "mov.b64 {%%rt_x, %%rt_y}, %%rt_v;\n");
        hash_word(rewriter, bit, "%rt_y");
    } else if (term.reg->bits == 8) {
        emit(rewriter, "cvt.u32.u8 %%rt_x, " TEXT_FORMAT ";\n", TEXT_OF(term.text));
    } else {
        load_narrow(rewriter, "%rt_x", term);
    }
    if (bits < 32)
        emit(rewriter, "and.b32 %%rt_x, %%rt_x, %u;\n", (1U << bits) - 1);
    hash_word(rewriter, bit, "%rt_x");
}

static struct store_group *find_group(struct rewriter *rewriter, uint32_t cell) {
    struct stretch *stretch = rewriter->stretch;
    uint32_t index = rewriter->statement->origin;
    struct origin origin =
        index ? rewriter->function->origins.items[index - 1] : (struct origin){0};
    for (struct store_group *group = stretch->groups;
         group < stretch->groups + stretch->group_count; group++)
        if (group->cell == cell && group->piece == rewriter->piece.number &&
            group->file == origin.file && group->line == origin.line)
            return group;
    uint32_t bit = new_bit(rewriter);
    if (stretch->has_failed)
        return NULL;
    emit(rewriter, "mov.u32 %%rt_hash%u, 0;\n", bit);
    stretch->groups[stretch->group_count] =
        (struct store_group){cell, rewriter->piece.number, bit, origin.file, origin.line, SIZE_MAX};
    return &stretch->groups[stretch->group_count++];
}

uint32_t watch_stored_values(struct rewriter *rewriter, uint32_t cell) {
    struct store_group *group = find_group(rewriter, cell);
    if (!group)
        return 0;
    FOR_EACH_IN (term, operand(rewriter, 1)->terms)
        hash_term(rewriter, group->bit, *term);
    enum form form = form_of_space(rewriter, space_of_instruction(rewriter->statement));
    load_address(rewriter, operand(rewriter, 0), form, 0);
    if (form < FORM_SHARED)
        emit(rewriter, "cvt.u32.u64 %%rt_w, %%rt_v;\n");
    const char *done = new_label(rewriter);
    size_t check =
        emit(rewriter,
             "activemask.b32 %%rt_m;\n"
             "shfl.sync.up.b32 %%rt_x|%%rt_q, %%rt_w, 1, 0, %%rt_m;\n"
             "setp.ge.and.u32 %%rt_p, %%rt_x, %%rt_w, %%rt_q;\n"
             "add.u32 %%rt_y, %%rt_m, 1;\n"
             "and.b32 %%rt_y, %%rt_y, %%rt_m;\n"
             "setp.ne.or.u32 %%rt_p, %%rt_y, 0, %%rt_p;\n"
             "vote.sync.any.pred %%rt_p, %%rt_p, %%rt_m;\n"
             "@!%%rt_p bra %s;\n"
             "activemask.b32 %%rt_m;\n"
             "match.any.sync.b32 %%rt_x, %%rt_w, %%rt_m;\n"
             "bfind.u32 %%rt_x, %%rt_x;\n"
             "shfl.sync.idx.b32 %%rt_y, %%rt_hash%u, %%rt_x, 31, %%rt_m;\n"
             "setp.ne.u32 %%rt_p, %%rt_y, %%rt_hash%u;\n"
             "vote.sync.any.pred %%rt_p, %%rt_p, %%rt_m;\n"
             "mov.u32 %%rt_y, %%laneid;\n"
             "setp.ne.and.u32 %%rt_p, %%rt_x, %%rt_y, !%%rt_p;\n"
             "vote.sync.any.pred %%rt_p, %%rt_p, %%rt_m;\n"
             "@!%%rt_p bra %s;\n"
             "%s%s:\n",
             done, group->bit, group->bit, done, code_to_set_bit(rewriter, group->bit), done);
    rewriter->edits->list.items[check].supersedes = group->check + 1;
    group->check = check;
    return group->bit;
}
