#include "recorder/ptx/rewrite.h"

#include "recorder/probes/tasks.h"
#include "recorder/ptx/bit_tests.h"
#include "recorder/ptx/plain.h"
#include "recorder/ptx/probes.h"
#include "recorder/ptx/walk.h"

#include <stdlib.h>
#include <string.h>

enum {
    OLDEST_ARCHITECTURE = 70,
    OLDEST_VERSION = 77,
    FIRST_WITH_CLUSTERS = 90,
    /* A multiprocessor has four schedulers, each with this many registers for each lane. */
    SCHEDULERS = 4,
    SCHEDULER_REGISTERS = 512,
    SCHEDULER_WARPS = 16,
    REGISTER_UNIT = 8,
    MOST_REGISTERS = 255,
    FEWEST_REGISTERS = SCHEDULER_REGISTERS / SCHEDULER_WARPS,
    SPARE_REGISTERS = 16,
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

static unsigned round_up(unsigned registers) {
    return (registers + REGISTER_UNIT - 1) / REGISTER_UNIT * REGISTER_UNIT;
}

static unsigned smaller(unsigned a, unsigned b) {
    return a < b ? a : b;
}

static unsigned held_registers(unsigned original) {
    return round_up(original > FEWEST_REGISTERS ? original : FEWEST_REGISTERS);
}

/* Every block that fitted still does. If blocks may wait for each other, as many do at once. */
static unsigned register_limit(const struct function *kernel, const struct census *census,
                               unsigned original) {
    unsigned held = held_registers(original);
    if (census->may_wait)
        return smaller(held, MOST_REGISTERS);
    uint64_t threads =
        kernel->most_threads && kernel->most_threads < 1024 ? kernel->most_threads : 1024;
    unsigned warps = (unsigned)(threads - 1) / (SCHEDULERS * RT_WARP_LANES) + 1;
    unsigned room = SCHEDULER_REGISTERS / smaller(warps, SCHEDULER_REGISTERS / smaller(held, 256));
    unsigned wanted = round_up(original + SPARE_REGISTERS);
    return smaller(smaller(room / REGISTER_UNIT * REGISTER_UNIT, wanted > held ? wanted : held),
                   MOST_REGISTERS);
}

static unsigned original_registers(const struct rewriting *rewriting,
                                   const struct rewriter *rewriter) {
    const struct function *function = rewriter->function;
    unsigned original = rewriting->registers_of(rewriting->context, rewriter->planned->name);
    if (!rewriting->may_have_fewer_registers || function->most_threads ||
        function->register_hints.count)
        return original;
    return smaller(original, rewriter->census->may_wait ? FEWEST_REGISTERS : 2 * FEWEST_REGISTERS);
}

/* The PTX does not tell the options that it was compiled with. */
static const char *plain_tuning(const struct rewriting *rewriting,
                                const struct rewriter *rewriter) {
    if (!rewriter->function->is_kernel || rewriter->function->register_hints.count)
        return "";
    unsigned held = held_registers(original_registers(rewriting, rewriter));
    return arena_text(rewriter->arena, ".maxnreg %u\n", smaller(held, MOST_REGISTERS));
}

/* The runtime would not fit into what setmaxnreg leaves a warp, and the kernel works without it. */
static void limit_registers(const struct rewriting *rewriting, const struct rewriter *rewriter) {
    const struct function *function = rewriter->function;
    FOR_EACH_IN (statement, function->statements)
        if (opcode_is(statement, "setmaxnreg"))
            add_edit(rewriter->edits, statement->text, SIDE_INSTEAD, "");
    if (!function->is_kernel)
        return;
    FOR_EACH_IN (hint, function->register_hints)
        add_edit(rewriter->edits, *hint, SIDE_INSTEAD, "");
    unsigned original = original_registers(rewriting, rewriter);
    add_edit(rewriter->edits, function->scopes.items[0].text, SIDE_BEFORE,
             arena_text(rewriter->arena, ".maxnreg %u\n",
                        register_limit(function, rewriter->census, original)));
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
    rewriter->probes_barriers = may_compare(rewriter);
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
