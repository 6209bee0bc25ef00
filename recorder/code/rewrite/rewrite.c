#include "recorder/code/rewrite/rewrite.h"

#include "recorder/code/rewrite/passes.h"
#include "recorder/code/rewrite/probe_tasks.h"
#include "recorder/code/rewrite/redundant_accesses.h"
#include "recorder/code/rewrite/steps.h"

/* A zero that ptxas cannot see through. */
#define OPAQUE_ZERO ".visible .const .u32 racetape_zero;\n"

#define RUNTIME_DECLARATIONS                                                                       \
    ".extern .const .align 8 .u64 " STATE_VARIABLE ";\n"                                           \
    ".extern .global .align 8 .u64 racetape_functions[3];\n"                                       \
    ".extern .func racetape_finish(.param .b32 log, .param .b32 end, .param .b32 has_flushed);\n"

enum {
    OLDEST_ARCHITECTURE = 70,
    OLDEST_VERSION = 77,
    FIRST_WITH_CLUSTERS = 90,
};

static const unsigned char runtime[] = {
#include "recorder/device/runtime.inc"
};
const char runtime_library[] = {
#include "recorder/device/runtime_library.inc"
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
static void edit_header(const struct module *module, struct edits *edits) {
    if (number_in(module->target) < OLDEST_ARCHITECTURE)
        refuse(module->arena, "its PTX is for " TEXT_FORMAT ", which is older than sm_70",
               TEXT_OF(module->target));
    if (number_in(module->version) < OLDEST_VERSION)
        add_edit(edits, module->version, SIDE_INSTEAD, "7.7");
    if (module->debug_option.start)
        add_edit(edits, module->debug_option, SIDE_INSTEAD, "");
}

/* ptxas takes far longer for the runtime than for most kernels. Probes are too frequent for the
 * calling convention of a library. */
static void add_runtime(struct rewriting *rewriting, const struct module *module,
                        struct edits *edits) {
    bool links = rewriting->options.may_link && !probe_tasks() &&
                 plan_shared_layout(module, &rewriting->plan);
    struct text end = {module->header_end, module->header_end};
    add_edit(
        edits, end, SIDE_AFTER,
        arena_text(module->arena, OPAQUE_ZERO ".visible .global .b8 %s;\n", rewriting->marker));
    add_edit(edits, end, SIDE_AFTER, links ? RUNTIME_DECLARATIONS : (const char *)runtime);
    rewriting->library = links ? runtime_library : NULL;
    if (probe_tasks())
        add_edit(edits, end, SIDE_AFTER, (const char *)probe_runtime);
}

static bool has_warp_operations(const struct function *function) {
    FOR_EACH (statement, function->statements)
        if (opcode_is(statement, "vote") || opcode_is(statement, "shfl") ||
            opcode_is(statement, "match") || opcode_is(statement, "redux") ||
            opcode_is(statement, "elect") || opcode_is(statement, "bar.warp"))
            return true;
    return false;
}

static bool compares_word_with_zero(const struct statement *statement) {
    return (opcode_is(statement, "setp.eq") || opcode_is(statement, "setp.ne")) &&
           type_bits(statement) == 32 && statement->operands.count >= 3 &&
           statement->operands.items[2].is_number && !statement->operands.items[2].number;
}

static bool is_masked(const struct operand *operand) {
    const struct reg *reg = operand->terms.count ? operand->terms.items[0].reg : NULL;
    return reg && reg->definition && (reg->definitions > 1 || opcode_is(reg->definition, "and"));
}

/* Avoids a fault of ptxas 13.0. It may load seven tests of one word's bits into all its
 * predicates at once, and then use one of those for a shuffle or vote of a diverged warp. Recording
 * makes warps diverge that never would, and CUB's radix sort then ranks its keys wrongly. */
static void disguise_bit_tests(struct rewriter *rewriter) {
    if (!has_warp_operations(rewriter->function))
        return;
    FOR_EACH (statement, rewriter->function->statements) {
        if (!compares_word_with_zero(statement) || !is_masked(&statement->operands.items[1]))
            continue;
        add_edit(rewriter->edits, statement->text, SIDE_BEFORE,
                 "ld.const.u32 %rt_x, [racetape_zero];\n");
        add_edit(rewriter->edits, statement->operands.items[2].text, SIDE_INSTEAD, "%rt_x");
    }
}

/* A function may be declared before it is defined, and so must its clone. */
static bool is_defined_as_recorded(const struct rewriter *rewriter) {
    FOR_EACH (function, rewriter->module->functions)
        if (function->body && compare_texts(function->name, rewriter->function->name) == 0)
            return rewriter->summaries[function - rewriter->module->functions.items].is_recorded;
    return false;
}

static bool is_left_out(const struct rewrite_options *options,
                        const struct function_plan *planned) {
    return options->is_wanted && planned->is_kernel && !options->is_wanted(planned->name);
}

static void rewrite_function(const struct rewriting *rewriting, struct rewriter *rewriter) {
    const struct function *function = rewriter->function;
    const struct rewrite_options *options = rewriter->options;
    if (is_left_out(options, rewriter->planned)) {
        add_edit(rewriter->edits, function->scopes.items[0].text, SIDE_BEFORE,
                 directive_to_keep_registers(rewriting, rewriter));
        call_clones(rewriter);
        return;
    }
    if (options->is_wanted &&
        (function->body ? rewriter->summary->is_recorded
                        : !function->is_kernel && is_defined_as_recorded(rewriter)))
        add_clone(rewriter, directive_to_keep_registers(rewriting, rewriter));
    if (function->body)
        limit_registers(rewriting, rewriter);
    plan_constant_reads(rewriter);
    if (!rewriter->summary->is_recorded)
        return;
    begin_probes(rewriter);
    plan_lookups(rewriter);
    add_recording(rewriter);
    plan_grid_order(rewriter);
    disguise_bit_tests(rewriter);
    if (options->block_step > 1)
        add_unsampled_body(rewriter);
}

/* Without its sites and steps. */
static struct function_plan plan_function(struct arena *arena, const struct function *function,
                                          const struct function_summary *summary) {
    struct function_plan planned = {arena_text(arena, TEXT_FORMAT, TEXT_OF(function->name)),
                                    function->is_kernel && function->body, summary->waits_for_grid,
                                    summary->triggers_grid,
                                    summary->has_textures ? RT_UNRECORDED_TEXTURE : 0U};
    FOR_EACH (callee, summary->callees)
        APPEND(arena, planned.callees, *callee);
    return planned;
}

/* This works on the rewritten text, so that the other passes see the variables' names. */
static void edit_variables(struct rewriting *rewriting, struct arena *arena) {
    const char *text = arena_text(arena, "%s", rewriting->text);
    free(rewriting->text);
    rewriting->text = NULL;
    struct module module = parse_module(arena, text);
    struct edits edits = {arena};
    if (rewriting->options.binds_variables)
        bind_variables(&module, &edits);
    merge_shared_variables(&module, &rewriting->plan.shared, &edits);
    rewriting->text = apply_edits(&edits, module.source);
}

static void rewrite(struct rewriting *rewriting, struct arena *arena) {
    struct module module = parse_module(arena, rewriting->source);
    const struct function_summary *all = summarize_module(&module);
    struct edits edits = {arena};
    struct numbering numbering = {0};
    edit_header(&module, &edits);
    rewriting->plan.sees_clusters = number_in(module.target) >= FIRST_WITH_CLUSTERS;
    for (size_t i = 0; i < module.functions.count; i++)
        APPEND(&rewriting->plan.arena, rewriting->plan.functions,
               plan_function(&rewriting->plan.arena, &module.functions.items[i], &all[i]));
    struct rewriter *rewriters = arena_take(arena, module.functions.count, sizeof *rewriters);
    for (size_t i = 0; i < module.functions.count; i++) {
        const struct function *function = &module.functions.items[i];
        rewriters[i] = (struct rewriter){
            arena,
            &module,
            function,
            all,
            &all[i],
            &rewriting->plan,
            &rewriting->plan.functions.items[i],
            &edits,
            &numbering,
            arena_take(arena, function->locations.count, sizeof(struct planned_place *)),
            &rewriting->options,
        };
        rewrite_function(rewriting, &rewriters[i]);
    }
    for (size_t i = 0; i < module.functions.count; i++) {
        const struct function_plan *planned = rewriters[i].planned;
        if (planned->is_kernel && !is_left_out(&rewriting->options, planned))
            plan_dependence(rewriting, &module, all, &rewriting->plan, i);
        finish_lookups(&rewriters[i]);
    }
    add_runtime(rewriting, &module, &edits);
    if (numbering.stretches > rt_field_max(RT_ENTRY_STRETCH))
        refuse(arena, "its module is too large");
    rewriting->has_lines = module.files.count > 0;
    rewriting->text = apply_edits(&edits, module.source);
    if (rewriting->options.binds_variables || rewriting->plan.shared.variables.count)
        edit_variables(rewriting, arena);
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
    rewriting->library = NULL;
    rewriting->plan = (struct plan){{&rewriting->escape}};
    bool is_rewritten = try_to_rewrite(rewriting, &arena);
    arena_release(&arena);
    if (!is_rewritten)
        arena_release(&rewriting->plan.arena);
    return is_rewritten;
}
