#include "recorder/code/rewrite/passes.h"

enum {
    /* A multiprocessor has four schedulers, each with this many registers for each lane. */
    SCHEDULERS = 4,
    SCHEDULER_REGISTERS = 512,
    SCHEDULER_WARPS = 16,
    REGISTER_UNIT = 8,
    MOST_REGISTERS = 255,
    FEWEST_REGISTERS = SCHEDULER_REGISTERS / SCHEDULER_WARPS,
    SPARE_REGISTERS = 16,
};

static unsigned round_up(unsigned registers) {
    return (registers + REGISTER_UNIT - 1) / REGISTER_UNIT * REGISTER_UNIT;
}

static unsigned smaller(unsigned a, unsigned b) {
    return a < b ? a : b;
}

static unsigned held_registers(unsigned original) {
    return round_up(original > FEWEST_REGISTERS ? original : FEWEST_REGISTERS);
}

/* Every block that fitted a multiprocessor must still fit. If blocks may wait for each other, as
 * many as before must run at once. */
static unsigned register_limit(const struct function *kernel,
                               const struct function_summary *summary, unsigned original) {
    unsigned held = held_registers(original);
    if (summary->may_wait)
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
    return smaller(original, rewriter->summary->may_wait ? FEWEST_REGISTERS : 2 * FEWEST_REGISTERS);
}

/* The PTX does not tell the options that it was compiled with, so the count is pinned. */
const char *directive_to_keep_registers(const struct rewriting *rewriting,
                                        const struct rewriter *rewriter) {
    if (!rewriter->function->is_kernel || rewriter->function->register_hints.count)
        return "";
    unsigned held = held_registers(original_registers(rewriting, rewriter));
    return arena_text(rewriter->arena, ".maxnreg %u\n", smaller(held, MOST_REGISTERS));
}

/* The runtime would not fit into what setmaxnreg leaves a warp, and the kernel works without it. */
void limit_registers(const struct rewriting *rewriting, const struct rewriter *rewriter) {
    const struct function *function = rewriter->function;
    FOR_EACH (statement, function->statements)
        if (opcode_is(statement, "setmaxnreg"))
            add_edit(rewriter->edits, statement->text, SIDE_INSTEAD, "");
    if (!function->is_kernel)
        return;
    FOR_EACH (hint, function->register_hints)
        add_edit(rewriter->edits, *hint, SIDE_INSTEAD, "");
    unsigned original = original_registers(rewriting, rewriter);
    add_edit(rewriter->edits, function->scopes.items[0].text, SIDE_BEFORE,
             arena_text(rewriter->arena, ".maxnreg %u\n",
                        register_limit(function, rewriter->summary, original)));
}
