#include "recorder/code/rewrite/steps.h"

#include "recorder/code/rewrite/logging.h"
#include "recorder/code/rewrite/redundant_accesses.h"

#include <inttypes.h>

enum {
    MAX_DERIVATION = 6,
};

const struct operand *operand(const struct rewriter *rewriter, size_t index) {
    return operand_at(rewriter->arena, rewriter->statement, index);
}

const struct statement *only_definition(const struct reg *reg) {
    return reg && reg->definitions == 1 && !reg->definition->guard.text.start ? reg->definition
                                                                              : NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_DERIVATION. */
static bool evaluate(const struct operand *operand, int64_t *value, unsigned depth) {
    if (operand->is_number || text_is(operand->text, "WARP_SZ")) {
        *value = operand->is_number ? operand->number : RT_WARP_LANES;
        return true;
    }
    const struct statement *definition = operand->terms.count == 1 && !operand->is_expression
                                             ? only_definition(operand->terms.items[0].reg)
                                             : NULL;
    int64_t values[2] = {0};
    if (!definition || depth == MAX_DERIVATION || definition->operands.count > 3 ||
        definition->operands.items[0].terms.count != 1)
        return false;
    for (size_t i = 1; i < definition->operands.count; i++)
        if (!evaluate(&definition->operands.items[i], &values[i - 1], depth + 1))
            return false;
    uint32_t a = (uint32_t)values[0];
    uint32_t b = (uint32_t)values[1];
    if (opcode_is(definition, "mov") || opcode_is(definition, "or"))
        *value = a | b;
    else if (opcode_is(definition, "add") || opcode_is(definition, "sub"))
        *value = opcode_is(definition, "add") ? a + b : a - b;
    else if (opcode_is(definition, "shl") && b < 32)
        *value = a << b;
    else
        return false;
    return true;
}

/* nvcc puts the numbers of an intrinsic into registers, and computes a shuffle's bounds. */
bool is_constant(const struct operand *operand, int64_t *value) {
    return evaluate(operand, value, 0);
}

bool is_arithmetic(const struct statement *statement) {
    static const char *const opcodes[] = {"add", "and", "cvt", "cvta", "mad", "mapa", "mov",
                                          "mul", "or",  "shl", "shr",  "sub", "xor"};
    for (size_t i = 0; statement && i < COUNT_OF(opcodes); i++)
        if (opcode_is(statement, opcodes[i]))
            return true;
    return false;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as MAX_DERIVATION. */
static bool is_invariant_within(const struct rewriter *rewriter, const struct operand *operand,
                                unsigned depth) {
    FOR_EACH (term, operand->terms) {
        if (!term->reg && *term->text.start == '%' && !text_begins(term->text, "%tid"))
            return false;
        if (!term->reg || term->reg->loop != rewriter->loop)
            continue;
        const struct statement *definition = only_definition(term->reg);
        if (depth == MAX_DERIVATION || !is_arithmetic(definition))
            return false;
        for (size_t i = 1; i < definition->operands.count; i++)
            if (!is_invariant_within(rewriter, &definition->operands.items[i], depth + 1))
                return false;
    }
    return true;
}

bool is_invariant(const struct rewriter *rewriter, const struct operand *operand) {
    return rewriter->loop && is_invariant_within(rewriter, operand, 0);
}

void load_narrow(struct rewriter *rewriter, const char *target, struct term term) {
    uint32_t bits = term.reg ? term.reg->bits : 32;
    if (bits == 32)
        emit(rewriter, "mov.b32 %s, " TEXT_FORMAT ";\n", target, TEXT_OF(term.text));
    else if (bits == 64)
        emit(rewriter, "mov.b64 {%s, _}, " TEXT_FORMAT ";\n", target, TEXT_OF(term.text));
    else if (bits == 16)
        emit(rewriter, "mov.b32 %s, {" TEXT_FORMAT ", 0};\n", target, TEXT_OF(term.text));
    else
        refuse_instruction(rewriter->arena, rewriter->statement);
}

void load_wide(struct rewriter *rewriter, const char *target, struct term term) {
    if (term.reg && term.reg->bits != 64) {
        load_narrow(rewriter, "%rt_x", term);
        emit(rewriter, "cvt.u64.u32 %s, %%rt_x;\n", target);
    } else {
        emit(rewriter, "mov.b64 %s, " TEXT_FORMAT ";\n", target, TEXT_OF(term.text));
    }
}

void load_number(struct rewriter *rewriter, const char *target, const struct operand *number) {
    load_narrow(rewriter, target, (struct term){number->text, number->terms.items[0].reg});
}

static bool is_literal(struct term term) {
    int64_t value = 0;
    return read_integer(term.text, &value);
}

void load_address(struct rewriter *rewriter, const struct operand *address, enum form form,
                  int64_t added) {
    struct term base = address->terms.items[0];
    if (!address->is_address || address->is_expression ||
        (form == FORM_GENERIC && !base.reg && !is_literal(base)))
        refuse_instruction(rewriter->arena, rewriter->statement);
    if (is_literal(base)) /* The operand's number has it. */
        base.text = (struct text){"0", &"0"[1]};
    added = (int64_t)((uint64_t)added + (uint64_t)address->number);
    if (form >= FORM_SHARED)
        load_narrow(rewriter, "%rt_w", base);
    else
        load_wide(rewriter, "%rt_v", base);
    if (added && form >= FORM_SHARED)
        emit(rewriter, "add.s32 %%rt_w, %%rt_w, %" PRId32 ";\n", (int32_t)added);
    else if (added)
        emit(rewriter, "add.s64 %%rt_v, %%rt_v, %" PRId64 ";\n", added);
}

/* The hardware has a block's rank where the trace has RT_SHARED_PEER. */
static void convert_rank(struct rewriter *rewriter) {
    if (rewriter->plan->sees_clusters)
        emit(rewriter, "shr.u32 %%rt_x, %%rt_w, 24;\n"
                       "mov.u32 %%rt_y, %%cluster_ctarank;\n"
                       "setp.eq.u32 %%rt_p, %%rt_x, %%rt_y;\n"
                       "@%%rt_p and.b32 %%rt_w, %%rt_w, 0xffffff;\n"
                       "@!%%rt_p add.u32 %%rt_w, %%rt_w, 0x1000000;\n");
}

/* Parameters and constants lie within the global window. */
static void convert_generic(struct rewriter *rewriter) {
    const char *reach = rewriter->plan->sees_clusters ? "::cluster" : "";
    emit(rewriter, "cvta.to.shared%s.u64 %%rt_u, %%rt_v;\ncvt.u32.u64 %%rt_w, %%rt_u;\n", reach);
    convert_rank(rewriter);
    emit(rewriter,
         "isspacep.shared%s %%rt_p, %%rt_v;\n"
         "isspacep.global %%rt_q, %%rt_v;\n"
         "isspacep.param %%rt_r, %%rt_v;\n"
         "@%%rt_r mov.pred %%rt_q, 0;\n"
         "isspacep.const %%rt_r, %%rt_v;\n"
         "@%%rt_r mov.pred %%rt_q, 0;\n"
         "and.b64 %%rt_v, %%rt_v, %" PRIu64 ";\n"
         "@!%%rt_q mov.b64 %%rt_v, 0;\n"
         "@%%rt_p mov.b64 %%rt_v, {%%rt_w, %" PRIu64 "};\n",
         reach, rt_field_max(RT_SHAPE_ADDRESS), rt_pack(1, RT_CELL_SHARED) >> 32);
}

void convert_address(struct rewriter *rewriter, enum form form) {
    if (form == FORM_CLUSTER)
        convert_rank(rewriter);
    else if (form == FORM_GENERIC)
        convert_generic(rewriter);
}

enum form form_of_space(const struct rewriter *rewriter, enum rt_space space) {
    if (space != RT_SPACE_SHARED)
        return space == RT_SPACE_GLOBAL ? FORM_GLOBAL : FORM_GENERIC;
    return has_modifier(rewriter->statement, "shared::cluster") ? FORM_CLUSTER : FORM_SHARED;
}

/* The term that the register copies or adds a constant to, or NULL. Adds that to `distance`. */
static const struct term *source_of(const struct reg *reg, int64_t *distance) {
    const struct statement *definition = only_definition(reg);
    if (!definition || definition->scope || definition->operands.count < 2)
        return NULL;
    const struct operand *operands = definition->operands.items;
    bool adds = definition->operands.count == 3 && operands[2].is_number &&
                (opcode_is(definition, "add.s32") || opcode_is(definition, "add.s64"));
    if ((!adds && !opcode_is(definition, "mov")) || operands[0].terms.count != 1 ||
        *operands[0].text.start == '{' || operands[1].terms.count != 1 ||
        compare_texts(operands[1].text, operands[1].terms.items[0].text) != 0)
        return NULL;
    const struct term *source = operands[1].terms.items;
    if (source->reg ? !only_definition(source->reg) : *source->text.start == '%')
        return NULL;
    if (adds)
        *distance = (int64_t)((uint64_t)*distance + (uint64_t)operands[2].number);
    return source;
}

struct base base_of(const struct operand *value, enum form form, int64_t *distance) {
    const struct term *term = value->terms.items;
    *distance = value->is_address ? value->number : 0;
    if (value->is_address && is_literal(*term))
        return (struct base){.name = {"0", &"0"[1]}, form};
    if (!value->is_address && !term->reg)
        return (struct base){.name = value->text, form};
    const struct term *source = NULL;
    for (unsigned depth = 0;
         value->is_address && depth < MAX_DERIVATION && (source = source_of(term->reg, distance));
         depth++)
        term = source;
    return (struct base){term->reg, term->reg ? term->reg->version : 0, term->text, form};
}

static bool are_same_bases(const struct base *a, const struct base *b) {
    return a->name.start && a->reg == b->reg && a->version == b->version && a->form == b->form &&
           compare_texts(a->name, b->name) == 0;
}

/* Far from its anchor, an address may be in another block or space. */
static bool is_near(const struct cell *cell, int64_t distance) {
    int64_t gap = (int64_t)((uint64_t)distance - (uint64_t)cell->anchor);
    return cell->base.form == FORM_GLOBAL   ? rt_fits_signed(gap, 0, 32)
           : cell->base.form == FORM_SHARED ? rt_fits_signed(gap, 0, 20)
                                            : gap >= 0 && gap < 1024;
}

/* Returns the cell, and leaves the value's distance from it. */
static uint32_t shared_cell(struct rewriter *rewriter, const struct operand *value, enum form form,
                            const struct lookup *lookup, int64_t *distance) {
    struct stretch *stretch = rewriter->stretch;
    struct base base = base_of(value, form, distance);
    uint32_t index = RT_PATH_CELL + 1;
    while (index < stretch->length &&
           !(are_same_bases(&stretch->cells[index].base, &base) &&
             stretch->cells[index].lookup == lookup && is_near(&stretch->cells[index], *distance)))
        index++;
    if (index == stretch->length) {
        index = lookup ? new_cell(rewriter, FORM_GLOBAL, false)
                       : new_cell(rewriter, form, is_invariant(rewriter, value));
        stretch->cells[index].lookup = lookup;
        stretch->cells[index].shows_access = lookup && lookup->members.count == 1;
        stretch->cells[index].base = base;
        stretch->cells[index].anchor = *distance;
    }
    const struct cell *cell = &stretch->cells[index];
    *distance = (int64_t)((uint64_t)*distance - (uint64_t)cell->anchor);
    if (cell->region == stretch->head || cell->region == rewriter->region.number)
        return index;
    if (form == FORM_NUMBER)
        load_number(rewriter, "%rt_w", value);
    else
        load_address(rewriter, value, form, -*distance);
    convert_address(rewriter, form);
    if (lookup)
        clear_if_redundant(rewriter, lookup, form);
    store_cell(rewriter, index);
    return index;
}

static uint64_t flags_of_form(enum form form) {
    return form == FORM_GENERIC   ? RT_STEP_GENERIC | RT_STEP_OPTIONAL
           : form == FORM_CLUSTER ? (unsigned)RT_ACCESS_SHARED | RT_STEP_CLUSTER
           : form == FORM_SHARED  ? RT_ACCESS_SHARED
                                  : 0U;
}

struct rt_step step_at(struct rewriter *rewriter, const struct operand *address, enum form form) {
    int64_t distance = 0;
    const struct lookup *lookup = add_lookup(rewriter);
    uint32_t cell = shared_cell(rewriter, address, form, lookup, &distance);
    uint64_t flags = !lookup               ? flags_of_form(form)
                     : form == FORM_SHARED ? flags_of_form(FORM_GENERIC)
                                           : RT_STEP_OPTIONAL;
    return (struct rt_step){.flags = flags, .address_cell = cell, .offset = (uint64_t)distance};
}

struct rt_step step_at_loaded(struct rewriter *rewriter, enum form form, bool is_invariant) {
    uint32_t cell = new_cell(rewriter, form, is_invariant);
    convert_address(rewriter, form);
    store_cell(rewriter, cell);
    return (struct rt_step){.flags = flags_of_form(form), .address_cell = cell};
}

uint32_t cell_of_number(struct rewriter *rewriter, const struct operand *number) {
    int64_t distance = 0;
    return shared_cell(rewriter, number, FORM_NUMBER, NULL, &distance);
}

uint32_t cell_of_ticket(struct rewriter *rewriter) {
    rewriter->stretch->tickets++;
    uint32_t cell = new_cell(rewriter, FORM_GLOBAL, true);
    emit(rewriter, "%s", code_to_take_ticket());
    store_cell(rewriter, cell);
    return cell;
}
