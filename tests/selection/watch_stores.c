/* watch_stores TRACE...: for each launch, prints its engine, whether the drain's watch finds lanes
 * that store one value to one address, and whether the decoded events have them. */
#include "racetape/blocks.h"
#include "recorder/transport/store_watch.h"
#include "tests/support/part_reader.h"

#include <inttypes.h>
#include <stdio.h>

struct watched {
    struct map kernels; /* Their watches. */
    struct map launches;
    struct map found; /* A set of launches. */
};

static struct store_watch *watch_of(struct watched *watched, uint64_t kernel) {
    if (!map_get_item(&watched->kernels, kernel))
        map_try_put_item(&watched->kernels, kernel, store_watch_create());
    return map_get_item(&watched->kernels, kernel);
}

static void take_record(void *context, const struct rt_record *record) {
    struct watched *watched = context;
    if (record->kind == RT_RECORD_STEP && record->step.same_value_bit)
        code_table_add_step(&watch_of(watched, record->step.kernel)->stores, &record->step);
    if (record->kind == RT_RECORD_LAUNCH)
        map_try_put_item(&watched->launches, record->launch.id,
                         watch_of(watched, record->launch.kernel));
}

static void take_packet(void *context, const struct rt_packet *packet) {
    struct watched *watched = context;
    struct store_watch *watch = map_get_item(&watched->launches, packet->launch);
    if (!watch)
        return;
    watch->has_equal_values = false;
    watch_stores(watch, packet->words);
    if (watch->has_equal_values)
        map_try_put(&watched->found, packet->launch, 1);
}

static bool has_equal_values(struct rt_block_reader *reader, const struct rt_block *block) {
    const struct rt_event *event = NULL;
    const struct rt_site *site = NULL;
    for (uint32_t warp = 0; warp < block->warps; warp++)
        while (rt_next_warp_event(reader, warp, &event, &site) == RT_OK)
            if (event->kind == RT_EVENT_ACCESS && (event->flags & RT_ACCESS_SAME_VALUE))
                return true;
    return false;
}

static void compare(const char *path, const struct rt_trace *trace,
                    struct rt_block_reader *reader) {
    struct watched watched = {0};
    struct map decoded = {0};
    uint64_t engine = 0;
    uint64_t last = 0;
    for (size_t i = 0; i < trace->part_count; i++)
        read_part(trace, &trace->parts[i],
                  (struct part_visitor){take_record, take_packet, &watched});
    for (const struct rt_block *block; rt_next_block(reader, &block) == RT_OK;) {
        last = block->launch->id > last ? block->launch->id : last;
        engine = block->kernel->engine;
        if (!map_get(&decoded, block->launch->id) && has_equal_values(reader, block))
            map_try_put(&decoded, block->launch->id, 1);
    }
    for (uint64_t id = 1; id <= last; id++)
        printf("%" PRIu64 " %u %u %s\n", engine, map_get(&watched.found, id), map_get(&decoded, id),
               path);
    map_release(&watched.kernels);
    map_release(&watched.launches);
    map_release(&watched.found);
    map_release(&decoded);
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        struct rt_trace *trace = NULL;
        struct rt_block_reader *reader = NULL;
        if (rt_trace_open(argv[i], &trace) != RT_OK ||
            rt_block_reader_open(trace, &reader) != RT_OK)
            return 2;
        compare(argv[i], trace, reader);
        rt_block_reader_close(reader);
        rt_trace_close(trace);
    }
    return 0;
}
