#include "recorder/code/ptx/stretch.h"

#include "recorder/code/ptx/places.h"

size_t emit(struct rewriter *rewriter, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_text_of(rewriter->arena, format, arguments);
    va_end(arguments);
    return add_edit(rewriter->edits, rewriter->around, rewriter->side, text);
}

const char *new_label(struct rewriter *rewriter) {
    return arena_text(rewriter->arena, "$rt_%u", ++rewriter->numbering->labels);
}

struct condition begin_condition(struct rewriter *rewriter, struct text predicate, bool value) {
    struct condition condition = {new_label(rewriter), rewriter->piece};
    emit(rewriter, "@%s" TEXT_FORMAT " bra %s;\n", value ? "!" : "", TEXT_OF(predicate),
         condition.end);
    rewriter->piece = (struct piece){++rewriter->numbering->pieces};
    return condition;
}

void end_condition(struct rewriter *rewriter, struct condition condition) {
    emit(rewriter, "%s:\n", condition.end);
    rewriter->piece = condition.outer;
}

uint32_t new_bit(struct rewriter *rewriter) {
    struct stretch *stretch = rewriter->stretch;
    stretch->has_failed |= stretch->bits == RT_PATH_BITS;
    return stretch->has_failed ? RT_PATH_BITS : ++stretch->bits;
}

const char *code_to_set_bit(const struct rewriter *rewriter, uint32_t bit) {
    const char *path = rewriter->stretch->mode == STRETCH_FOLDED ? "%rt_round_path" : "%rt_path";
    return arena_text(rewriter->arena, "or.b32 %s, %s, %u;\n", path, path, 1U << (bit - 1));
}

uint32_t new_cell(struct rewriter *rewriter, enum form form, bool is_invariant) {
    struct stretch *stretch = rewriter->stretch;
    bool is_varying = stretch->mode == STRETCH_FOLDED && !is_invariant;
    stretch->has_failed |= stretch->length + stretch->strides + is_varying >= RT_ENTRY_CELLS ||
                           (is_varying && form == FORM_NUMBER) ||
                           (stretch->mode == STRETCH_SPIN && !is_invariant);
    if (stretch->has_failed)
        return 0;
    uint32_t cell = stretch->length++;
    stretch->cells[cell] = (struct cell){.is_narrow = form >= FORM_SHARED,
                                         .is_conditional = rewriter->piece.number != stretch->head,
                                         .is_varying = is_varying};
    stretch->strides += is_varying;
    return cell;
}

void store_cell(struct rewriter *rewriter, uint32_t cell) {
    struct cell *stored = &rewriter->stretch->cells[cell];
    stored->piece = rewriter->piece.number;
    if (rewriter->stretch->mode == STRETCH_FOLDED)
        emit(rewriter,
             stored->is_narrow ? "mov.b32 %%rt_now32_%u, %%rt_w;\n"
                               : "mov.b64 %%rt_now64_%u, %%rt_v;\n",
             cell);
    else
        emit(rewriter,
             stored->is_narrow ? "st.local.v2.u32 [%%rt_at+%u], {%%rt_w, 0};\n"
                               : "st.local.u64 [%%rt_at+%u], %%rt_v;\n",
             8 * cell);
}

uint32_t stride_cell_of(const struct stretch *stretch, uint32_t cell) {
    uint32_t stride_cell = stretch->length;
    for (uint32_t earlier = 0; earlier < cell; earlier++)
        stride_cell += stretch->cells[earlier].is_varying;
    return stretch->cells[cell].is_varying ? stride_cell : 0;
}

uint64_t add_site(struct rewriter *rewriter, struct rt_site site) {
    const struct statement *statement = rewriter->statement;
    site.key = (uint64_t)++rewriter->numbering->sites * RT_SITE_VARIANTS;
    APPEND(&rewriter->plan->arena, rewriter->planned->sites,
           {site, (uint64_t)(statement - rewriter->function->statements.items),
            place_of(rewriter, statement->origin)});
    return site.key;
}

void add_step(struct rewriter *rewriter, struct rt_step step) {
    struct stretch *stretch = rewriter->stretch;
    if (rewriter->piece.number != stretch->head && !rewriter->piece.bit) {
        rewriter->piece.bit = new_bit(rewriter);
        emit(rewriter, "%s", code_to_set_bit(rewriter, rewriter->piece.bit));
    }
    step.stretch = stretch->number;
    step.condition_bit = rewriter->piece.bit;
    step.flags |= stretch->mode == STRETCH_FOLDED ? RT_STEP_REPEATS : 0U;
    APPEND(&rewriter->plan->arena, rewriter->planned->steps, step);
}
