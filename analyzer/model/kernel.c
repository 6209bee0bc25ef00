#include "analyzer/model/kernel.h"

#include "analyzer/model/footprint.h"

static bool has_fixed_space(const struct log_step *step) {
    return step->kind == RT_EVENT_ACCESS && !(step->flags & (RT_STEP_GENERIC | RT_STEP_SPAN));
}

static bool is_shared(const struct log_step *step) {
    return has_fixed_space(step) && (step->flags & RT_ACCESS_SHARED);
}

static uint8_t traits_of(const struct kernel *kernel, const struct log_step *step,
                         const bool *leaves_shared) {
    if (step->site >= kernel->sites.count || !has_fixed_space(step))
        return 0;
    if (is_shared(step))
        return leaves_shared[step->site] ? 0 : STEP_ONLY_SHARED;
    return footprint_part_of(&kernel->sites.items[step->site], step->flags) == FOOTPRINT_READS
               ? STEP_READS_GLOBAL
               : 0;
}

static uint32_t cells_of(const struct log_step *step) {
    uint32_t path = step->condition_bit || step->same_value_bit ? 1U << RT_PATH_CELL : 0;
    return (path | 1U << step->address_cell | 1U << step->stride_cell) & ~1U;
}

static void mark_steps(const struct kernel *kernel, struct log_stretch *stretch,
                       const bool *leaves_shared) {
    uint32_t steps = 0;
    uint32_t cells = 0;
    for (size_t i = stretch->steps.count; i-- > 0;) {
        struct log_step *step = &stretch->steps.items[i];
        step->traits = traits_of(kernel, step, leaves_shared);
        bool belongs = step->traits & STEP_ONLY_SHARED;
        step->segment_steps = steps = belongs ? steps + 1 : 0;
        step->segment_cells = cells = belongs ? cells | cells_of(step) : 0;
    }
}

void find_step_traits(struct kernel *kernel) {
    bool *leaves_shared = zeroed(kernel->sites.count, sizeof *leaves_shared);
    FOR_EACH (stretch, kernel->code.stretches)
        FOR_EACH (step, stretch->steps)
            if (step->site < kernel->sites.count && !is_shared(step))
                leaves_shared[step->site] = true;
    FOR_EACH (stretch, kernel->code.stretches)
        mark_steps(kernel, stretch, leaves_shared);
    discard(leaves_shared);
}
