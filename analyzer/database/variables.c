#include "analyzer/database/variables.h"

#include "analyzer/base/names.h"
#include "analyzer/model/owners.h"
#include "analyzer/model/regions.h"

#include <inttypes.h>
#include <string.h>

static struct variable find_shared(const struct launch *launch, uint64_t address) {
    FOR_EACH (record, launch->kernel->shared_variables) {
        if (address >= record->address &&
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
    char *name = frame->module[0]
                     ? format_text("%s in %s", what, function)
                     : format_text("%s in %s+0x%" PRIx64, what, function, frame->offset);
    free(function);
    return name;
}

/* The line at which a framework enlarged its pool need not have made the tensor in question. */
static const char *kind_of(const struct locations *locations, const struct region *region,
                           bool is_freed) {
    static const char *const of_allocator[RT_ALLOCATOR_COUNT][2] = {
        [RT_ALLOCATOR_NVTX] = {"suballocation", "freed suballocation"},
        [RT_ALLOCATOR_TORCH] = {"tensor", "freed tensor"},
        [RT_ALLOCATOR_TORCH_PINNED] = {"pinned tensor", "freed pinned tensor"},
        [RT_ALLOCATOR_CUPY] = {"array", "freed array"},
    };
    if (region->allocator)
        return of_allocator[region->allocator][is_freed];
    if (locations->python_lines.items[region->frame] && !region->is_pooled &&
        origin_at(locations, NULL, region->frame) >= ORIGIN_FRAMEWORK)
        return is_freed ? "freed allocator block first used" : "allocator block first used";
    return is_freed ? "freed allocation" : "allocation";
}

static struct variable describe(const struct locations *locations, const struct region *region,
                                bool is_freed) {
    if (!region)
        return (struct variable){0};
    char *name = region->name ? plain_name(region->name)
                              : name_after_origin(locations, kind_of(locations, region, is_freed),
                                                  region->frame);
    return (struct variable){name, region->address, region->size, region->frame};
}

struct variable find_variable(const struct locations *locations, const struct witness *witness,
                              const struct finding_key *key) {
    const struct launch *launch = witness->launch;
    if (key->space == RT_SPACE_SHARED)
        return find_shared(launch, witness->address);
    if (witness->heap_start)
        return (struct variable){name_after_origin(locations, "device malloc", witness->heap_frame),
                                 witness->heap_start, witness->heap_size, witness->heap_frame};
    if (witness->region || !launch || key->space == RT_SPACE_NONE)
        return describe(locations, witness->region, false);
    bool is_freed = false;
    const struct region *region =
        key->class_id == CLASS_BOUNDS
            ? nearest_region(launch->process, launch->memory_events, witness->address, &is_freed)
            : region_holding(launch->process, launch->memory_events, witness->address);
    return describe(locations, region, is_freed);
}
