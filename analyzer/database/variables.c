#include "analyzer/database/variables.h"

#include "analyzer/base/text.h"

#include <inttypes.h>
#include <string.h>

static struct variable find_shared(const struct launch *launch, uint64_t address) {
    FOR_EACH (variable, launch->process->shared_variables) {
        const struct rt_variable *record = &variable->record;
        if (variable->kernel == launch->kernel && address >= record->address &&
            (record->size == 0 || address - record->address < record->size))
            return (struct variable){plain_name(record->name), record->address, record->size, 0};
    }
    return (struct variable){0};
}

/* Memory without a name is known by the place that allocated it. */
static char *name_after_origin(const struct locations *locations, const char *what,
                               uint32_t stack) {
    const struct rt_frame *frame = &locations->frames.items[user_frame(locations, stack)];
    if (frame_has_line(frame))
        return format_text("%s at %s:%" PRIu64, what, basename(frame->file), frame->line);
    if (!frame->function[0] && !frame->module[0])
        return format_text("%s", what);
    char *function = plain_name(frame->function[0] ? frame->function : frame->module);
    char *name = format_text("%s in %s+0x%" PRIx64, what, function, frame->offset);
    free(function);
    return name;
}

static struct variable find_global(const struct locations *locations, const struct launch *launch,
                                   uint64_t address) {
    const struct region *events = launch->process->memory_events.items;
    for (size_t i = launch->memory_events; i-- > 0;) {
        const struct region *region = &events[i];
        if (address - region->address >= region->size)
            continue;
        for (size_t later = i + 1; later < launch->memory_events; later++)
            if (events[later].freed && events[later].address == region->address)
                return (struct variable){0};
        char *name = region->name ? plain_name(region->name)
                                  : name_after_origin(locations, "allocation", region->frame);
        return (struct variable){name, region->address, region->size, region->frame};
    }
    return (struct variable){0};
}

struct variable find_variable(const struct locations *locations, const struct witness *witness,
                              enum rt_space space) {
    if (space == RT_SPACE_NONE)
        return (struct variable){0};
    if (space == RT_SPACE_SHARED)
        return find_shared(witness->launch, witness->address);
    if (!witness->heap_start)
        return find_global(locations, witness->launch, witness->address);
    return (struct variable){name_after_origin(locations, "device malloc", witness->heap_frame),
                             witness->heap_start, witness->heap_size, witness->heap_frame};
}
