#include "recorder/cubin/grid_waits.h"

#define NOWHERE UINT64_MAX

struct firsts {
    uint64_t wait, trigger;
    uint64_t meeting; /* With other warps or other code, which may have waited. */
};

static void note_first(uint64_t *first, bool found, uint64_t offset) {
    if (found && *first == NOWHERE)
        *first = offset;
}

static struct firsts scan(const struct code *code) {
    struct firsts firsts = {NOWHERE, NOWHERE, NOWHERE};
    for (size_t i = 0; i < code->count; i++) {
        struct instruction instruction = code->instructions[i];
        uint64_t at = i * INSTRUCTION_BYTES;
        note_first(&firsts.wait, instruction.waits_for_grid, at);
        note_first(&firsts.trigger, instruction.triggers_next_grid, at);
        note_first(&firsts.meeting,
                   instruction.operation == RT_OP_BARRIER || instruction.calls ||
                       instruction.unrecorded,
                   at);
    }
    return firsts;
}

struct grid_waits find_grid_waits(const struct code *functions, size_t count, size_t entry) {
    struct firsts own = scan(&functions[entry]);
    bool waits = own.wait != NOWHERE;
    for (size_t i = 0; !waits && i < count; i++)
        waits = i != entry && scan(&functions[i]).wait != NOWHERE;
    uint64_t surely_before = own.wait < own.meeting ? own.wait : own.meeting;
    return (struct grid_waits){waits ? surely_before : NOWHERE, own.wait, own.trigger};
}

unsigned grid_flags_in_kernel(const struct grid_waits *waits, uint64_t offset) {
    return (offset < waits->surely_before ? RT_SITE_BEFORE_WAIT
            : offset < waits->first_wait  ? RT_SITE_MAYBE_BEFORE_WAIT
                                          : 0) |
           (offset > waits->first_trigger ? RT_SITE_AFTER_TRIGGER : 0);
}

unsigned grid_flags_in_callee(const struct grid_waits *waits) {
    if (waits->surely_before == NOWHERE)
        return RT_SITE_BEFORE_WAIT;
    return waits->surely_before == waits->first_wait ? 0 : RT_SITE_MAYBE_BEFORE_WAIT;
}
