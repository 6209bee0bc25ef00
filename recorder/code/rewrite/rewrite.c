#include "recorder/code/rewrite/rewrite.h"

#include "recorder/code/probe_tasks.h"
#include "recorder/code/ptx/bit_tests.h"
#include "recorder/code/ptx/plain.h"
#include "recorder/code/ptx/probes.h"
#include "recorder/code/ptx/registers.h"
#include "recorder/code/ptx/walk.h"

enum {
    OLDEST_ARCHITECTURE = 70,
    OLDEST_VERSION = 77,
    FIRST_WITH_CLUSTERS = 90,
};

static const unsigned char runtime[] = {
#include "recorder/device/runtime.inc"
};
static const unsigned char probe_runtime[] = {
#include "recorder/device/probe_runtime.inc"
};

static unsigned number_in(struct text text) {
    unsigned number = 0;
    for (const char *at = text.start; at < text.end && number < 1000; at++)
        if (*at >= '0' && *at <= '9')
            number = 10 * number + (unsigned)(*at - '0');
    return number;
}

/* ptxas takes -G from the target, and would then keep the whole runtime unoptimised. */
static void edit_header(const struct rewriting *rewriting, const struct module *module,
                        struct edits *edits) {
    if (number_in(module->target) < OLDEST_ARCHITECTURE)
        refuse(module->arena, "its PTX is for " TEXT_FORMAT ", which is older than sm_70",
               TEXT_OF(module->target));
    if (number_in(module->version) < OLDEST_VERSION)
        add_edit(edits, module->version, SIDE_INSTEAD, "7.7");
    if (module->debug_option.start)
        add_edit(edits, module->debug_option, SIDE_INSTEAD, "");
    struct text end = {module->header_end, module->header_end};
    add_edit(
        edits, end, SIDE_AFTER,
        arena_text(module->arena, OPAQUE_ZERO ".visible .global .b8 %s;\n", rewriting->marker));
    add_edit(edits, end, SIDE_AFTER, (const char *)runtime);
    if (probe_tasks())
        add_edit(edits, end, SIDE_AFTER, (const char *)probe_runtime);
}

/* A function may be declared before it is defined, and so must its copy. */
static bool is_defined_as_recorded(const struct rewriter *rewriter) {
    FOR_EACH_IN (function, rewriter->module->functions)
        if (function->body && compare_texts(function->name, rewriter->function->name) == 0)
            return rewriter->all[function - rewriter->module->functions.items].is_recorded;
    return false;
}

static void rewrite_function(const struct rewriting *rewriting, struct rewriter *rewriter) {
    const struct function *function = rewriter->function;
    const struct wishes *wishes = rewriter->wishes;
    if (wishes->is_wanted && rewriter->planned->is_kernel &&
        !wishes->is_wanted(rewriter->planned->name)) {
        add_edit(rewriter->edits, function->scopes.items[0].text, SIDE_BEFORE,
                 plain_tuning(rewriting, rewriter));
        call_plain_copies(rewriter);
        return;
    }
    if (wishes->is_wanted &&
        (function->body ? rewriter->census->is_recorded
                        : !function->is_kernel && is_defined_as_recorded(rewriter)))
        add_plain_copy(rewriter, plain_tuning(rewriting, rewriter));
    if (function->body)
        limit_registers(rewriting, rewriter);
    if (!rewriter->census->is_recorded)
        return;
    begin_probes(rewriter);
    add_recording(rewriter);
    disguise_bit_tests(rewriter);
    if (wishes->block_step > 1)
        add_plain_body(rewriter);
}

static void rewrite(struct rewriting *rewriting, struct arena *arena) {
    struct module module = parse_module(arena, rewriting->source);
    struct census *all = take_census(&module, &rewriting->plan);
    struct edits edits = {arena};
    struct numbering numbering = {0};
    edit_header(rewriting, &module, &edits);
    rewriting->plan.sees_clusters = number_in(module.target) >= FIRST_WITH_CLUSTERS;
    for (size_t i = 0; i < module.functions.count; i++) {
        const struct function *function = &module.functions.items[i];
        struct rewriter rewriter = {
            arena,
            &module,
            function,
            all,
            &all[i],
            &rewriting->plan,
            &rewriting->plan.functions.items[i],
            &edits,
            &numbering,
            arena_take(arena, function->origins.count, sizeof(struct planned_place *)),
            &rewriting->wishes,
        };
        rewrite_function(rewriting, &rewriter);
    }
    if (numbering.stretches > rt_field_max(RT_ENTRY_STRETCH))
        refuse(arena, "its module is too large");
    rewriting->has_lines = module.files.count > 0;
    rewriting->text = apply_edits(&edits, module.source);
}

static bool try_to_rewrite(struct rewriting *rewriting, struct arena *arena) {
    if (setjmp(rewriting->escape.target)) /* NOLINT(cert-err52-cpp) */
        return false;
    rewrite(rewriting, arena);
    return true;
}

bool rewrite_module(struct rewriting *rewriting) {
    struct arena arena = {&rewriting->escape};
    rewriting->text = NULL;
    rewriting->plan = (struct plan){{&rewriting->escape}};
    bool is_rewritten = try_to_rewrite(rewriting, &arena);
    arena_release(&arena);
    if (!is_rewritten)
        arena_release(&rewriting->plan.arena);
    return is_rewritten;
}
