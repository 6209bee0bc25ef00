#include "analyzer/model/tables.h"

struct kernel *kernel_of(struct tables *tables, uint64_t id) {
    size_t place = map_get(&tables->kernels, id);
    if (!place) {
        struct kernel *kernel = zeroed(1, sizeof *kernel);
        kernel->id = id;
        kernel->gaps = GAP_UNKNOWN_SITE;
        PUSH(tables->process->kernels) = kernel;
        place = tables->process->kernels.count;
        map_put(&tables->kernels, id, (uint32_t)place);
    }
    return tables->process->kernels.items[place - 1];
}

static void load_frame(struct tables *tables, struct rt_frame frame) {
    struct locations *locations = &tables->process->recording->locations;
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
        .location =
            locate(&tables->process->recording->locations, frame, use_of(record->operation)),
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

void tables_release(struct tables *tables) {
    map_release(&tables->frames);
    map_release(&tables->depths);
    map_release(&tables->stacks);
    map_release(&tables->kernels);
}
