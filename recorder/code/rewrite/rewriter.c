#include "recorder/code/rewrite/rewriter.h"

#include <assert.h>
#include <string.h>

struct call_sequence sequence_of_call(const struct function *function,
                                      const struct statement *call) {
    const struct statement *statements = function->statements.items;
    struct call_sequence sequence = {call, call + 1};
    while (sequence.first > statements && opcode_is(sequence.first - 1, "st.param") &&
           sequence.first[-1].scope == call->scope)
        sequence.first--;
    while (sequence.end < statements + function->statements.count &&
           opcode_is(sequence.end, "ld.param") && sequence.end->scope == call->scope)
        sequence.end++;
    return sequence;
}

enum kind kind_to_record(const struct rewriter *rewriter, const struct statement *statement) {
    struct semantics semantics = *semantics_at(rewriter, statement);
    enum rt_space only = rewriter->options->only_space;
    bool is_weak = semantics.kind == KIND_MATRIX_ROWS || semantics.kind == KIND_MATRIX_TILE ||
                   (semantics.kind == KIND_ACCESS && !semantics.scope);
    return only && is_weak && !(space_of_instruction(statement) & only) ? KIND_IRRELEVANT
                                                                        : semantics.kind;
}

void move_to(struct rewriter *rewriter, const struct statement *statement, enum side side) {
    struct call_sequence sequence = opcode_is(statement, "call")
                                        ? sequence_of_call(rewriter->function, statement)
                                        : (struct call_sequence){statement, statement + 1};
    rewriter->statement = statement;
    rewriter->around = (struct text){sequence.first->text.start, sequence.end[-1].text.end};
    rewriter->side = side;
}

size_t emit(struct rewriter *rewriter, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_text_of(rewriter->arena, format, arguments);
    va_end(arguments);
    return add_edit(rewriter->edits, rewriter->around, rewriter->side, text);
}

size_t emit_guarded(struct rewriter *rewriter, const char *code) {
    const struct statement *statement = rewriter->statement;
    if (!statement->guard.text.start)
        return emit(rewriter, "%s", code);
    struct condition guard =
        begin_condition(rewriter, statement->guard.text, !statement->is_guard_negated);
    size_t edit = emit(rewriter, "%s", code);
    end_condition(rewriter, guard);
    return edit;
}

size_t emit_prologue(const struct rewriter *rewriter, const char *code) {
    const char *brace = rewriter->function->body;
    return add_edit(rewriter->edits, (struct text){brace, brace + 1}, SIDE_AFTER, code);
}

const char *new_label(struct rewriter *rewriter) {
    return arena_text(rewriter->arena, "$rt_%u", ++rewriter->numbering->labels);
}

void begin_region(struct rewriter *rewriter) {
    rewriter->region = (struct region){++rewriter->numbering->regions};
}

struct condition begin_condition(struct rewriter *rewriter, struct text predicate, bool value) {
    struct condition condition = {new_label(rewriter), rewriter->region};
    emit(rewriter, "@%s" TEXT_FORMAT " bra %s;\n", value ? "!" : "", TEXT_OF(predicate),
         condition.end);
    begin_region(rewriter);
    return condition;
}

void end_condition(struct rewriter *rewriter, struct condition condition) {
    emit(rewriter, "%s:\n", condition.end);
    rewriter->region = condition.outer;
}

uint32_t new_bit(struct rewriter *rewriter) {
    struct stretch *stretch = rewriter->stretch;
    stretch->has_failed |= stretch->bits == RT_PATH_BITS;
    return stretch->has_failed ? RT_PATH_BITS : ++stretch->bits;
}

const char *code_to_set_bit(const struct rewriter *rewriter, uint32_t bit) {
    assert(bit >= 1 && bit <= RT_PATH_BITS);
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
                                         .is_conditional = rewriter->region.number != stretch->head,
                                         .is_varying = is_varying};
    stretch->strides += is_varying;
    return cell;
}

void store_cell(struct rewriter *rewriter, uint32_t cell) {
    assert(cell < rewriter->stretch->length);
    struct cell *stored = &rewriter->stretch->cells[cell];
    stored->region = rewriter->region.number;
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

/* The escapes are those of C, of which compilers write only these. */
static const char *unquoted(struct arena *arena, struct text quoted) {
    char *path = arena_take(arena, (size_t)(quoted.end - quoted.start), 1);
    char *out = path;
    for (const char *at = quoted.start + 1; at < quoted.end - 1; at++) {
        bool is_escaped = *at == '\\';
        at += is_escaped;
        if (is_escaped && strspn(at, "01234567") >= 3) {
            *out++ = (char)((at[0] & 7) << 6 | (at[1] & 7) << 3 | (at[2] & 7));
            at += 2;
        } else {
            *out++ = *at;
        }
    }
    return path;
}

static const char *inlined_name(const struct rewriter *rewriter, const struct location *location) {
    FOR_EACH (string, rewriter->module->strings)
        if (compare_texts(string->label, location->function) == 0 && location->function_skip >= 0 &&
            (size_t)location->function_skip < string->bytes.count)
            return arena_text(&rewriter->plan->arena, "%.*s",
                              (int)(string->bytes.count - (size_t)location->function_skip),
                              string->bytes.items + location->function_skip);
    return NULL;
}

static struct planned_place *new_place(const struct rewriter *rewriter,
                                       const struct location *location) {
    struct arena *arena = &rewriter->plan->arena;
    struct planned_place *place = arena_take(arena, 1, sizeof *place);
    place->function = location->caller ? inlined_name(rewriter, location) : rewriter->planned->name;
    place->line = (uint64_t)location->line;
    FOR_EACH (file, rewriter->module->files) {
        if (file->number != location->file)
            continue;
        file->kept_path = file->kept_path ? file->kept_path : unquoted(arena, file->path);
        place->file = file->kept_path;
        place->file_size = (uint64_t)file->size;
    }
    return place;
}

const struct planned_place *place_of(struct rewriter *rewriter, uint32_t location) {
    const struct planned_place *innermost = NULL;
    const struct planned_place **link = &innermost;
    while (location && !(*link = rewriter->places[location - 1])) {
        const struct location *known = &rewriter->function->locations.items[location - 1];
        struct planned_place *place = new_place(rewriter, known);
        *link = rewriter->places[location - 1] = place;
        link = &place->caller;
        location = known->caller;
    }
    return innermost;
}

uint64_t add_site(struct rewriter *rewriter, struct rt_site site) {
    const struct statement *statement = rewriter->statement;
    site.key = (uint64_t)++rewriter->numbering->sites * RT_SITE_VARIANTS;
    APPEND(&rewriter->plan->arena, rewriter->planned->sites,
           {site, (uint64_t)(statement - rewriter->function->statements.items),
            place_of(rewriter, statement->location)});
    return site.key;
}

void add_step(struct rewriter *rewriter, struct rt_step step) {
    struct stretch *stretch = rewriter->stretch;
    bool has_condition =
        rewriter->region.number != stretch->head && !stretch->cells[step.address_cell].shows_access;
    if (has_condition && !rewriter->region.bit) {
        rewriter->region.bit = new_bit(rewriter);
        emit(rewriter, "%s", code_to_set_bit(rewriter, rewriter->region.bit));
    }
    stretch->steps++;
    step.stretch = stretch->number;
    step.condition_bit = has_condition ? rewriter->region.bit : 0;
    step.flags |= stretch->mode == STRETCH_FOLDED ? RT_STEP_REPEATS : 0U;
    APPEND(&rewriter->plan->arena, rewriter->planned->steps, step);
}
