#include "recorder/code/rewrite/passes.h"

#include "recorder/code/rewrite/rewrite.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct copy {
    const struct rewriter *rewriter;
    VECTOR(char) text;
    VECTOR(struct text) labels; /* Sorted. */
    const char *label_suffix;
    const char *copied; /* How far the source has been copied or dropped. */
};

static void put(struct copy *copy, const char *start, const char *end) {
    for (; start < end; start++)
        APPEND(copy->rewriter->arena, copy->text, *start);
}

static void insert(struct copy *copy, const char *at, const char *text) {
    put(copy, copy->copied, at);
    put(copy, text, text + strlen(text));
    copy->copied = at;
}

static const char *finish(struct copy *copy, const char *end) {
    put(copy, copy->copied, end);
    APPEND(copy->rewriter->arena, copy->text, '\0');
    return copy->text.items;
}

static int compare_labels(const void *left, const void *right) {
    return compare_texts(*(const struct text *)left, *(const struct text *)right);
}

/* Labels get new names, since debug sections refer to them from outside their function. */
static struct copy begin_copy(const struct rewriter *rewriter, const char *start,
                              const char *label_suffix) {
    struct copy copy = {rewriter, .label_suffix = label_suffix, .copied = start};
    FOR_EACH (statement, rewriter->function->statements)
        if (statement->label.start)
            APPEND(rewriter->arena, copy.labels, statement->label);
    SORT(copy.labels, compare_labels);
    return copy;
}

static void rename_label(struct copy *copy, struct text token) {
    if (copy->labels.count &&
        bsearch(&token, copy->labels.items, copy->labels.count, sizeof token, compare_labels))
        insert(copy, token.end, copy->label_suffix);
}

/* The name in a call of a function that has a clone, or NULL. */
static const char *cloned_callee(const struct rewriter *rewriter, const struct statement *call) {
    ptrdiff_t callee = opcode_is(call, "call") ? callee_of(rewriter->module, call) : CALLEE_SILENT;
    return callee >= 0 && rewriter->summaries[callee].is_recorded
               ? callee_name(rewriter->module, call)->text.start
               : NULL;
}

void call_clones(const struct rewriter *rewriter) {
    FOR_EACH (statement, rewriter->function->statements) {
        const char *name = cloned_callee(rewriter, statement);
        if (name)
            add_edit(rewriter->edits, (struct text){name, name}, SIDE_INSTEAD, CLONE_PREFIX);
    }
}

static void copy_statements(struct copy *copy) {
    FOR_EACH (statement, copy->rewriter->function->statements) {
        const char *callee = cloned_callee(copy->rewriter, statement);
        struct lexer lexer;
        lexer_start(&lexer, copy->rewriter->arena, statement->text.start);
        for (; lexer.token.start < statement->text.end; advance(&lexer)) {
            if (lexer.token.start == callee)
                insert(copy, callee, CLONE_PREFIX);
            else
                rename_label(copy, lexer.token);
        }
    }
}

void add_clone(const struct rewriter *rewriter, const char *directives) {
    const struct function *function = rewriter->function;
    if (function->has_variables)
        refuse(rewriter->arena, "its PTX declares a global variable within a function");
    struct copy copy = begin_copy(rewriter, function->text.start, "_plain");
    insert(&copy, function->name.start, CLONE_PREFIX);
    if (function->body)
        insert(&copy, function->body, directives);
    copy_statements(&copy);
    add_edit(rewriter->edits, function->text, SIDE_AFTER, finish(&copy, function->text.end));
}

/* What the first body declares in its outermost scope serves the second too. */
static bool is_common_declaration(struct text token) {
    return text_begins(token, ".") && !text_is(token, ".loc") && !text_is(token, ".pragma") &&
           !text_is(token, ".branchtargets");
}

/* The runtime's registers are counted into the kernel's, so setmaxnreg is dropped here too. */
static const char *copy_of_body(const struct rewriter *rewriter) {
    struct text body = rewriter->function->scopes.items[0].text;
    struct copy copy = begin_copy(rewriter, body.start + 1, "_unsampled");
    struct lexer lexer;
    lexer_start(&lexer, rewriter->arena, copy.copied);
    const struct statement *next = rewriter->function->statements.items;
    const struct statement *end = next ? next + rewriter->function->statements.count : NULL;
    for (int depth = 0; lexer.token.end < body.end;) {
        struct text token = advance(&lexer);
        if (next < end && token.start >= next->text.end)
            next++;
        bool is_within = next < end && token.start >= next->text.start;
        depth += is_within ? 0 : text_is(token, "{") - text_is(token, "}");
        if (is_within ? opcode_is(next, "setmaxnreg") : !depth && is_common_declaration(token)) {
            insert(&copy, token.start, "");
            skip_past(&lexer, ";");
            copy.copied = lexer.previous_end;
        } else if (is_within) {
            rename_label(&copy, token);
        }
    }
    return finish(&copy, body.end - 1);
}

/* As rt_is_sampled, and a launch with clusters is recorded whole. */
static const char *code_to_skip_block(const struct rewriter *rewriter, const char *label) {
    return arena_text(
        rewriter->arena,
        "{\n.reg .pred skips;\n.reg .b32 row, side, at;\n.reg .b64 block;\n"
        "mov.u32 row, %%ctaid.z;\nmov.u32 side, %%nctaid.y;\nmov.u32 at, %%ctaid.y;\n"
        "mad.lo.u32 row, row, side, at;\n"
        "mov.u32 side, %%nctaid.x;\nmov.u32 at, %%ctaid.x;\ncvt.u64.u32 block, at;\n"
        "mad.wide.u32 block, row, side, block;\nshr.u64 block, block, 1;\n"
        "rem.u64 block, block, %" PRIu32 ";\nsetp.ne.u64 skips, block, 0;\n"
        "%s@skips bra.uni %s;\n}\n",
        rewriter->options->block_step,
        rewriter->plan->sees_clusters
            ? "mov.u32 side, %cluster_nctarank;\nsetp.eq.and.u32 skips, side, 1, skips;\n"
            : "",
        label);
}

void add_unsampled_body(struct rewriter *rewriter) {
    struct text body = rewriter->function->scopes.items[0].text;
    const char *label = new_label(rewriter);
    emit_prologue(rewriter, code_to_skip_block(rewriter, label));
    add_edit(rewriter->edits, (struct text){body.end - 1, body.end}, SIDE_BEFORE,
             arena_text(rewriter->arena, "ret;\n%s:\n%s\nret;\n", label, copy_of_body(rewriter)));
}
