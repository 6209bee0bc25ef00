#include "analyzer/decode/passages.h"

#include "analyzer/model/footprints.h"

static bool has_fixed_space(const struct stretch_step *step) {
    return step->kind == RT_EVENT_ACCESS && !(step->flags & (RT_STEP_GENERIC | RT_STEP_SPAN));
}

static bool is_shared(const struct stretch_step *step) {
    return has_fixed_space(step) && (step->flags & RT_ACCESS_SHARED);
}

static uint8_t traits_of(const struct kernel *kernel, const struct stretch_step *step,
                         const bool *leaves_shared) {
    if (step->site >= kernel->sites.count || !has_fixed_space(step))
        return 0;
    if (is_shared(step))
        return leaves_shared[step->site] ? 0 : STEP_ONLY_SHARED;
    return footprint_part_of(&kernel->sites.items[step->site], step->flags) == FOOTPRINT_READS
               ? STEP_READS_GLOBAL
               : 0;
}

static uint32_t cells_of(const struct stretch_step *step) {
    uint32_t path = step->condition_bit || step->same_value_bit ? 1U << RT_PATH_CELL : 0;
    return (path | 1U << step->address_cell | 1U << step->stride_cell) & ~1U;
}

static void find_passages(const struct kernel *kernel, struct stretch *stretch,
                          const bool *leaves_shared) {
    uint32_t steps = 0;
    uint32_t cells = 0;
    for (size_t i = stretch->steps.count; i-- > 0;) {
        struct stretch_step *step = &stretch->steps.items[i];
        step->traits = traits_of(kernel, step, leaves_shared);
        bool belongs = step->traits & STEP_ONLY_SHARED;
        step->passage_steps = steps = belongs ? steps + 1 : 0;
        step->passage_cells = cells = belongs ? cells | cells_of(step) : 0;
    }
}

void find_step_traits(struct kernel *kernel) {
    bool *leaves_shared = zeroed(kernel->sites.count, sizeof *leaves_shared);
    FOR_EACH (stretch, kernel->stretches.list)
        FOR_EACH (step, stretch->steps)
            if (step->site < kernel->sites.count && !is_shared(step))
                leaves_shared[step->site] = true;
    FOR_EACH (stretch, kernel->stretches.list)
        find_passages(kernel, stretch, leaves_shared);
    discard(leaves_shared);
}

static bool is_zero(const struct rt_row *row) {
    return !row->base && !row->stride && !row->rest;
}

/* A row tells its own length, and the entry's length tells which are absent. */
struct digest digest_of_passage(struct digester *digester, const struct weaver *weaver) {
    const struct strand *strand = weaver->running;
    const struct entry *entry = &weaver->entry;
    const struct stretch_step *step = &entry->stretch->steps.items[strand->step];
    bool moves = false;
    FOR_EACH_BIT (cell, step->passage_cells & ((1U << entry->length) - 1)) {
        moves |= (entry->stretch->stride_cells >> cell & 1) && !is_zero(&entry->cells[cell].row);
        for (const uint64_t *word = entry->rows[cell]; word < entry->rows[cell + 1]; word++)
            *digester_extend(digester, 1) = *word;
    }
    uint64_t *words = digester_extend(digester, 6);
    words[0] =
        (uint64_t)(entry->stretch - weaver->kernel->stretches.list.items) << 32 | strand->step;
    words[1] = (uint64_t)strand->lanes << 32 | strand->done;
    words[2] = moves ? (uint64_t)strand->round << 32 | strand->rounds : 0;
    words[3] = (uint64_t)weaver->met << 32 | weaver->waited;
    words[4] = (uint64_t)weaver->triggered << 32 | entry->length;
    words[5] = weaver->kernel->id;
    return digester_end(digester);
}
