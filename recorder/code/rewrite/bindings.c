/* Each variable of an extracted kernel's module becomes a constant with its address, and in each
 * function a register of its own name that holds that. */
#include "recorder/code/rewrite/passes.h"

#include "recorder/code/cubin/literals.h"

static bool is_bound(struct arena *arena, const struct variable *variable) {
    const char *name = arena_text(arena, TEXT_FORMAT, TEXT_OF(variable->name));
    return variable->space != VARIABLE_SHARED && !starts_with(name, ADDED_PREFIX) &&
           (variable->space == VARIABLE_CONSTANT || !is_literal_name(name));
}

static void bind_in(struct edits *edits, const struct function *function, struct text name) {
    if (mentions_variable(function, name))
        add_edit(edits, (struct text){function->body, function->body + 1}, SIDE_AFTER,
                 arena_text(edits->arena,
                            ".reg .u64 " TEXT_FORMAT ";\nld.const.u64 " TEXT_FORMAT
                            ", [" BINDING_PREFIX TEXT_FORMAT "];\n",
                            TEXT_OF(name), TEXT_OF(name), TEXT_OF(name)));
}

/* Another module's constant memory can be reached only as global memory. */
static void redirect_constants(struct edits *edits, const struct statement *statement) {
    bool loads = opcode_is(statement, "ld");
    const char *space =
        loads || opcode_is(statement, "cvta") ? strstr(statement->opcode, ".const") : NULL;
    if (!space || statement->operands.count < 2 ||
        (statement->operands.items[1].terms.count &&
         text_begins(statement->operands.items[1].terms.items[0].text, ADDED_PREFIX)))
        return;
    const char *at = strstr(statement->text.start, ".const");
    add_edit(edits, (struct text){at, at + strlen(".const")}, SIDE_INSTEAD,
             loads ? ".global.nc" : ".global");
}

void bind_variables(const struct module *module, struct edits *edits) {
    struct arena *arena = edits->arena;
    FOR_EACH (variable, module->variables) {
        if (!is_bound(arena, variable))
            continue;
        add_edit(edits, variable->text, SIDE_INSTEAD,
                 arena_text(arena, ".visible .const .u64 " BINDING_PREFIX TEXT_FORMAT ";",
                            TEXT_OF(variable->name)));
        FOR_EACH (function, module->functions)
            bind_in(edits, function, variable->name);
    }
    FOR_EACH (function, module->functions)
        FOR_EACH (statement, function->statements)
            redirect_constants(edits, statement);
}
