#include "recorder/engines/kept_ptx.h"

#include "recorder/code/ptx/value_uses.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

/* The lines lie side by side, so a place in the text has the same offset in both. The debug
 * sections at the end have lost their data. */
static const char *join_lines(struct arena *arena, const struct ptx_lines *ptx) {
    const char *last = ptx->lines[ptx->count - 1];
    char *text = arena_take(arena, (size_t)(last - ptx->lines[0]) + strlen(last) + 2, 1);
    char *out = text;
    for (size_t i = 0; i < ptx->count && !starts_with(ptx->lines[i], ".section"); i++)
        out = stpcpy(stpcpy(out, ptx->lines[i]), "\n");
    return text;
}

/* A line with several strong accesses that differ gets UINT32_MAX. */
static void parse(struct arena *arena, const struct ptx_lines *ptx, uint32_t *uses) {
    const char *text = join_lines(arena, ptx);
    struct module module = parse_module(arena, text);
    size_t line = 0;
    FOR_EACH (function, module.functions) {
        struct basic_blocks blocks = find_blocks(arena, function);
        const uint32_t *flags = find_value_uses(arena, function, &blocks);
        for (size_t i = 0; i < function->statements.count; i++) {
            const char *place = ptx->lines[0] + (function->statements.items[i].text.start - text);
            while (line + 1 < ptx->count && ptx->lines[line + 1] <= place)
                line++;
            if (flags[i])
                uses[line] = !uses[line] || uses[line] == flags[i] ? flags[i] : UINT32_MAX;
        }
    }
}

static bool try_to_parse(struct arena *arena, const struct ptx_lines *ptx, uint32_t *uses) {
    if (setjmp(arena->escape->target)) /* NOLINT(cert-err52-cpp) */
        return false;
    parse(arena, ptx, uses);
    return true;
}

static uint32_t uses_at(struct kept_ptx *ptx, size_t line) {
    if (!ptx->is_parsed) {
        struct escape escape;
        struct arena arena = {&escape};
        ptx->is_parsed = true;
        ptx->value_uses = calloc(ptx->lines.count + 1, sizeof *ptx->value_uses);
        if (ptx->value_uses && !try_to_parse(&arena, &ptx->lines, ptx->value_uses)) {
            free(ptx->value_uses);
            ptx->value_uses = NULL;
        }
        arena_release(&arena);
    }
    return ptx->value_uses && ptx->value_uses[line] != UINT32_MAX ? ptx->value_uses[line] : 0;
}

const struct ptx_lines *kept_ptx_lines(struct kept_ptx *ptx, const struct cubin *cubin) {
    if (!ptx->is_open)
        ptx_lines_open(&ptx->lines, cubin);
    ptx->is_open = true;
    return &ptx->lines;
}

void consult_ptx(struct kept_ptx *ptx, struct code *code) {
    if (!kept_ptx_lines(ptx, code->cubin)->table)
        return;
    read_modifiers(code, &ptx->lines);
    for (size_t i = 0; i < code->count; i++) {
        struct instruction *access = &code->instructions[i];
        if (access->space && !(access->traits & (TRAIT_CALLS_BACK | TRAIT_RETRIES)) &&
            (access->scope || (access->flags & RT_SITE_VOLATILE)))
            access->flags |= uses_at(
                ptx, ptx_line_of(&ptx->lines, code->function.section, i * INSTRUCTION_BYTES));
    }
}

void kept_ptx_release(struct kept_ptx *ptx) {
    ptx_lines_close(&ptx->lines);
    free(ptx->value_uses);
}
