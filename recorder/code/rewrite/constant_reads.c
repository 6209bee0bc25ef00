/* Finds what a function reads of constant memory. That does not change within a launch, so the
 * reads need no events. */
#include "recorder/code/rewrite/passes.h"

#include "recorder/code/rewrite/steps.h"

/* A register that holds an address within a variable. */
struct pointer {
    const struct reg *reg;
    struct text variable;
};

typedef VECTOR(struct pointer) pointer_list;

/* Empty if the term is no variable of the module, nor points into one. */
static struct text variable_of(const struct rewriter *rewriter, const pointer_list *pointers,
                               const struct term *term) {
    FOR_EACH (pointer, *pointers)
        if (term->reg == pointer->reg)
            return pointer->variable;
    FOR_EACH (name, rewriter->module->constants)
        if (!term->reg && compare_texts(*name, term->text) == 0)
            return *name;
    return (struct text){0};
}

static void add_read(struct rewriter *rewriter, const struct statement *statement,
                     struct text variable, uint64_t offset, uint64_t size) {
    struct arena *arena = &rewriter->plan->arena;
    APPEND(arena, rewriter->planned->constant_reads,
           {{{.key = ++rewriter->numbering->sites * (uint64_t)RT_SITE_VARIANTS},
             (uint64_t)(statement - rewriter->function->statements.items),
             place_of(rewriter, statement->location)},
            arena_text(arena, TEXT_FORMAT, TEXT_OF(variable)),
            offset,
            size});
}

static void add_load(struct rewriter *rewriter, const struct statement *load,
                     struct text variable) {
    int64_t distance = 0;
    bool is_fixed = !base_of(&load->operands.items[1], FORM_GLOBAL, &distance).reg && distance >= 0;
    add_read(rewriter, load, variable, is_fixed ? (uint64_t)distance : 0,
             is_fixed ? vector_length(load) * type_bits(load) / 8 : 0);
}

/* An address that becomes generic may be read anywhere, and counts as read where it does. */
static void follow(struct rewriter *rewriter, pointer_list *pointers,
                   const struct statement *statement) {
    bool loads = opcode_is(statement, "ld") && has_modifier(statement, "const");
    if (!loads && !is_arithmetic(statement) && !opcode_is(statement, "selp"))
        return;
    for (size_t i = 1; i < statement->operands.count; i++) {
        const struct operand *source = &statement->operands.items[i];
        struct text variable = source->terms.count
                                   ? variable_of(rewriter, pointers, source->terms.items)
                                   : (struct text){0};
        if (!variable.start)
            continue;
        const struct reg *result = operand_at(rewriter->arena, statement, 0)->terms.items[0].reg;
        if (loads)
            add_load(rewriter, statement, variable);
        else if (opcode_is(statement, "cvta.const"))
            add_read(rewriter, statement, variable, 0, 0);
        else if (result)
            APPEND(rewriter->arena, *pointers, {result, variable});
    }
}

void plan_constant_reads(struct rewriter *rewriter) {
    const struct basic_blocks *blocks = &rewriter->summary->blocks;
    pointer_list pointers = {0};
    for (uint32_t rank = 0;
         rewriter->module->constants.count && rank < blocks->graph->reachable_count; rank++) {
        const struct basic_block *block = &blocks->items[blocks->graph->order[rank]];
        for (const struct statement *at = block->first; at < block->end; at++)
            follow(rewriter, &pointers, at);
    }
}
