#include "recorder/code/cubin/grid_waits.h"

#include "recorder/code/cubin/paths.h"

enum fact {
    NOT_WAITED = 1 << 0,
    WAITED = 1 << 1,
    MET_OTHERS = 1 << 2, /* Who may have waited. */
    NOT_TRIGGERED = 1 << 3,
    TRIGGERED = 1 << 4,
};

/* The facts that instructions may add. */
struct additions {
    uint8_t anywhere, in_callees;
};

static uint8_t added_by(const struct instruction *instruction) {
    return (instruction->waits_for_grid ? WAITED : 0) |
           (instruction->triggers_next_grid ? TRIGGERED : 0);
}

static uint8_t added_from(const struct code *code, size_t first) {
    uint8_t added = 0;
    for (size_t i = first; i < code->count; i++)
        added |= added_by(&code->instructions[i]);
    return added;
}

static size_t first_callee(const struct code *code) {
    size_t first = code->count;
    for (size_t i = 1; i < code->cubin->symbol_count; i++) {
        struct symbol symbol = cubin_symbol(code->cubin, i);
        if (is_compiled_into(&symbol, &code->function) && symbol.value / INSTRUCTION_BYTES < first)
            first = symbol.value / INSTRUCTION_BYTES;
    }
    return first;
}

static uint8_t after(const struct instruction *instruction, uint8_t facts, const void *context) {
    const struct additions *additions = context;
    if (instruction->waits_for_grid && !instruction->control.is_predicated)
        facts &= (uint8_t)~NOT_WAITED;
    if (instruction->triggers_next_grid && !instruction->control.is_predicated)
        facts &= (uint8_t)~NOT_TRIGGERED;
    if (instruction->operation == RT_OP_BARRIER || instruction->unrecorded ||
        instruction->acquires || (instruction->traits & TRAIT_MEETS))
        facts |= additions->anywhere & WAITED ? MET_OTHERS : 0;
    return facts | added_by(instruction) | (instruction->calls ? additions->in_callees : 0);
}

struct grid_waits find_grid_waits(const struct code *functions, size_t count, size_t entry) {
    const struct code *kernel = &functions[entry];
    struct additions additions = {added_from(kernel, 0)};
    for (size_t i = 0; i < count; i++)
        additions.in_callees |= added_from(&functions[i], i == entry ? first_callee(kernel) : 0);
    additions.anywhere |= additions.in_callees;
    struct grid_waits waits = {
        follow_paths(kernel, &(struct path_rule){NOT_WAITED | NOT_TRIGGERED, after, &additions})};
    for (size_t i = 0; waits.facts && i < kernel->count; i++)
        if (kernel->instructions[i].calls)
            waits.in_callees |= after(&kernel->instructions[i], waits.facts[i], &additions);
    return waits;
}

unsigned grid_flags(uint8_t facts) {
    unsigned flags = facts ? 0 : RT_SITE_MAYBE_BEFORE_WAIT; /* No known path leads there. */
    if (facts & NOT_WAITED)
        flags |= facts & (WAITED | MET_OTHERS) ? RT_SITE_MAYBE_BEFORE_WAIT : RT_SITE_BEFORE_WAIT;
    if (facts & TRIGGERED)
        flags |= facts & NOT_TRIGGERED ? RT_SITE_MAYBE_AFTER_TRIGGER : RT_SITE_AFTER_TRIGGER;
    return flags;
}
