#include "analyzer/model/tables.h"

#include "analyzer/model/footprint.h"

struct kernel *kernel_of(struct tables *tables, uint64_t id) {
    size_t place = map_get(&tables->kernels, id);
    if (!place) {
        struct kernel *kernel = zeroed(1, sizeof *kernel);
        kernel->id = id;
        kernel->index = tables->process->kernels.count;
        kernel->gaps = GAP_UNKNOWN_SITE;
        PUSH(tables->process->kernels) = kernel;
        place = tables->process->kernels.count;
        map_put(&tables->kernels, id, (uint32_t)place);
    }
    return tables->process->kernels.items[place - 1];
}

static void load_frame(struct tables *tables, struct rt_frame frame) {
    struct locations *locations = tables->locations;
    map_put(&tables->depths, frame.id, map_get(&tables->depths, frame.caller) + 1);
    frame.caller = map_get(&tables->frames, frame.caller);
    map_put(&tables->frames, frame.id, (uint32_t)locations->frames.count);
    add_frame(locations, &frame);
}

static void add_stack(struct tables *tables, const struct rt_stack *stack) {
    uint32_t frame = map_get(&tables->frames, stack->frame);
    if (frame)
        map_put(&tables->stacks, stack->id, frame);
}

static void add_kernel(struct tables *tables, const struct rt_kernel *record) {
    struct kernel *kernel = kernel_of(tables, record->id);
    kernel->name = record->name;
    kernel->engine = record->engine;
    kernel->engine_reason = record->engine_reason;
    kernel->gaps = gaps_of_kernel(record->unrecorded) |
                   (kernel->stretches.step_count == record->steps ? 0 : GAP_UNKNOWN_SITE);
    kernel->shared_start = record->shared_start;
    kernel->shared_end = record->shared_end;
    kernel->shared_slack = record->shared_slack;
}

static enum location_use use_of(uint64_t operation) {
    if (operation == RT_OP_ASYNC_COPY)
        return USE_READ | USE_WRITE;
    return operation == RT_OP_LOAD ? USE_READ : operation < RT_OP_BARRIER ? USE_WRITE : USE_OTHER;
}

static void add_site(struct tables *tables, const struct rt_site *record) {
    struct kernel *kernel = kernel_of(tables, record->kernel);
    uint32_t frame = map_get(&tables->frames, record->frame);
    if (!frame)
        return; /* Its chunk is lost. Without the site, its launches go unchecked. */
    PUSH(kernel->sites) = (struct site){
        .frame = frame,
        .location = locate(tables->locations, frame, use_of(record->operation)),
        .operation = (uint8_t)record->operation,
        .space = (uint8_t)record->space,
        .flags = (uint32_t)record->flags,
        .scope = (uint8_t)(record->scope < RT_SCOPE_SYSTEM ? record->scope : RT_SCOPE_SYSTEM),
    };
    kernel->has_compare_and_swap |= record->operation == RT_OP_COMPARE_AND_SWAP;
    map_put(&kernel->site_index, record->key, (uint32_t)kernel->sites.count);
}

static void add_step(struct tables *tables, const struct rt_step *record) {
    struct kernel *kernel = kernel_of(tables, record->kernel);
    stretches_add(&kernel->stretches, record, map_get(&kernel->site_index, record->site) - 1);
}

void load_table_record(struct tables *tables, const struct rt_record *record) {
    if (record->kind == RT_RECORD_FRAME)
        load_frame(tables, record->frame);
    else if (record->kind == RT_RECORD_STACK)
        add_stack(tables, &record->stack);
    else if (record->kind == RT_RECORD_KERNEL)
        add_kernel(tables, &record->kernel);
    else if (record->kind == RT_RECORD_SITE)
        add_site(tables, &record->site);
    else if (record->kind == RT_RECORD_STEP)
        add_step(tables, &record->step);
}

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

void tables_release(struct tables *tables) {
    map_release(&tables->frames);
    map_release(&tables->depths);
    map_release(&tables->stacks);
    map_release(&tables->kernels);
}
