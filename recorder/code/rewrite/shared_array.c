/* Merges a kernel's shared variables into one array; see passes.h. */
#include "recorder/code/rewrite/passes.h"

#include <inttypes.h>

#define ARRAY ADDED_PREFIX "shared"

static struct text name_of(const struct shared_variable *variable) {
    return (struct text){variable->name, variable->name + variable->name_length};
}

static const struct shared_variable *find_variable(const struct shared_layout *layout,
                                                   struct text name) {
    FOR_EACH (variable, layout->variables)
        if (compare_texts(name_of(variable), name) == 0)
            return variable;
    return NULL;
}

/* ptxas would leave out one that the kernel does not use. */
static bool place(struct arena *arena, const struct function *kernel, struct shared_layout *layout,
                  struct text declaration) {
    struct shared_variable variable = {0};
    if (!parse_shared_variable(arena_text(arena, TEXT_FORMAT, TEXT_OF(declaration)), &variable) ||
        find_variable(layout, name_of(&variable)) || !mentions_variable(kernel, name_of(&variable)))
        return false;
    if (variable.size) {
        variable.offset = align_up(layout->size, variable.alignment);
        layout->size = variable.offset + variable.size;
    }
    if (!variable.size && variable.alignment < DYNAMIC_SHARED_ALIGNMENT)
        variable.alignment = DYNAMIC_SHARED_ALIGNMENT;
    if (variable.alignment > layout->alignment)
        layout->alignment = variable.alignment;
    variable.name = arena_text(arena, TEXT_FORMAT, TEXT_OF(name_of(&variable)));
    APPEND(arena, layout->variables, variable);
    return true;
}

/* False if their alignments differ, since they may then lie at several places. */
static bool place_dynamic(struct shared_layout *layout) {
    uint64_t alignment = 0;
    FOR_EACH (variable, layout->variables) {
        if (variable->size)
            continue;
        if (alignment && alignment != variable->alignment)
            return false;
        alignment = variable->alignment;
        variable->offset = layout->size = align_up(layout->size, alignment);
    }
    return true;
}

static bool place_those_of_module(struct arena *arena, const struct module *module,
                                  const struct function *kernel, struct shared_layout *layout,
                                  bool are_exported) {
    FOR_EACH (variable, module->variables)
        if (variable->space == VARIABLE_SHARED &&
            is_exported_declaration(variable->text.start) == are_exported &&
            !place(arena, kernel, layout, variable->text))
            return false;
    return true;
}

static const struct function *only_kernel(const struct module *module) {
    const struct function *kernel = NULL;
    FOR_EACH (function, module->functions) {
        if (!function->is_kernel || !function->body)
            continue;
        if (kernel)
            return NULL;
        kernel = function;
    }
    return kernel;
}

/* All dynamic ones count as one. */
static size_t count_variables(const struct module *module) {
    size_t count = 0;
    bool has_dynamic = false;
    FOR_EACH (function, module->functions)
        count += function->shared_variables.count;
    FOR_EACH (variable, module->variables) {
        bool is_dynamic = text_begins(variable->text, ".extern");
        has_dynamic |= variable->space == VARIABLE_SHARED && is_dynamic;
        count += variable->space == VARIABLE_SHARED && !is_dynamic;
    }
    return count + has_dynamic;
}

/* A callee could not name the kernel's array. */
static bool has_callee_with_variable(const struct module *module) {
    FOR_EACH (function, module->functions) {
        if (function->is_kernel)
            continue;
        if (function->shared_variables.count)
            return true;
        FOR_EACH (variable, module->variables)
            if (variable->space == VARIABLE_SHARED && mentions_variable(function, variable->name))
                return true;
    }
    return false;
}

bool plan_shared_layout(const struct module *module, struct plan *plan) {
    const struct function *kernel = only_kernel(module);
    if (!kernel || count_variables(module) <= 1)
        return kernel;
    struct shared_layout layout = {0};
    bool is_known = !has_callee_with_variable(module) &&
                    place_those_of_module(&plan->arena, module, kernel, &layout, true);
    FOR_EACH (declaration, kernel->shared_variables)
        is_known = is_known && place(&plan->arena, kernel, &layout, *declaration);
    is_known = is_known && place_those_of_module(&plan->arena, module, kernel, &layout, false) &&
               place_dynamic(&layout);
    if (is_known)
        plan->shared = layout;
    return is_known;
}

static void redirect(const struct statement *statement, const struct shared_layout *layout,
                     struct edits *edits) {
    FOR_EACH (operand, statement->operands)
        FOR_EACH (term, operand->terms) {
            const struct shared_variable *variable =
                term->reg ? NULL : find_variable(layout, term->text);
            if (variable && variable->size)
                add_edit(edits, term->text, SIDE_INSTEAD,
                         arena_text(edits->arena, ARRAY "+%" PRIu64, variable->offset));
        }
}

/* The module now has the kernel's clone too. */
void merge_shared_variables(const struct module *module, const struct shared_layout *layout,
                            struct edits *edits) {
    if (!layout->variables.count)
        return;
    FOR_EACH (variable, module->variables)
        if (variable->space == VARIABLE_SHARED && find_variable(layout, variable->name)->size)
            add_edit(edits, variable->text, SIDE_INSTEAD, "");
    FOR_EACH (function, module->functions) {
        if (!function->is_kernel || !function->body)
            continue;
        add_edit(edits, (struct text){function->body, function->body + 1}, SIDE_AFTER,
                 arena_text(edits->arena,
                            ".shared .align %" PRIu64 " .b8 " ARRAY "[%" PRIu64 "];\n",
                            layout->alignment, layout->size));
        FOR_EACH (declaration, function->shared_variables)
            add_edit(edits, *declaration, SIDE_INSTEAD, "");
        FOR_EACH (statement, function->statements)
            redirect(statement, layout, edits);
    }
}
