#include "analyzer/allocators/leaks.h"

#include "analyzer/allocators/call_stacks.h"
#include "analyzer/model/owners.h"
#include "analyzer/model/regions.h"
#include "format/python_frames.h"

/* Otherwise the trace may lack a free that the program would have made. */
static bool shows_whole_run(const struct recording *recording, const struct process *process) {
    return recording->has_exit && !recording->exit.signal && process->part->closed &&
           process->has_all_submissions && !process->coverage.is_stopped &&
           !process->coverage.stalls.count;
}

/* Libraries and pools keep memory by design, and Python need not destroy its objects at the end. */
static bool is_users_to_free(const struct locations *locations, const struct region *region) {
    uint32_t caller = past_system_frames(locations, region->frame);
    return region->may_leak && origin_at(locations, NULL, region->frame) == ORIGIN_USER &&
           (region->allocator || !allocator_of_stack(locations, region->frame)) &&
           (!is_called_by_package(locations, region->frame) ||
            (is_users_line(locations, caller) &&
             !is_python_frame(&locations->frames.items[caller])));
}

static void note_leak(struct findings *findings, struct locations *locations,
                      const struct region *region) {
    if (!is_users_to_free(locations, region))
        return;
    struct party caller = {.location = locate(locations, region->frame, USE_OTHER)};
    struct finding finding = {{CLASS_LEAK, RT_SPACE_GLOBAL, {caller}}, 1};
    finding.witnesses[REACH_GRID] =
        (struct witness){SEVERITY_WARNING, "leak", .sides[0] = {caller, region->frame},
                         .address = region->address, .region = region};
    findings_add(findings, &finding, true);
    findings_note_section(findings, &finding.key, region->section, SEVERITY_WARNING);
}

/* What the driver frees of its own accord, as with a context, has leaked all the same. */
static void take_event(struct live_regions *allocations, struct live_regions *suballocations,
                       const struct process *process, struct findings *findings,
                       struct locations *locations) {
    const struct region *event = &process->memory_events.items[allocations->events];
    const struct region *region = live_regions_step(allocations, process);
    if (region && event->freed && event->may_leak)
        note_leak(findings, locations, region);
    if (event->allocator == RT_ALLOCATOR_NVTX && event->action < RT_SUB_WRITTEN)
        region = event;
    if (!region)
        return;
    struct range range = {region->address, region->address + (region->size ? region->size : 1)};
    size_t first = find_live_region(suballocations, range.start);
    size_t last = first;
    while (last < suballocations->list.count &&
           suballocations->list.items[last]->address < range.end)
        last++;
    bool begins = event->action == RT_SUB_ALLOCATE && event->size;
    if (begins || last > first)
        live_regions_splice(suballocations, first, last, begins ? event : NULL);
}

struct findings find_leaks(const struct recording *recording, const struct process *process,
                           struct locations *locations) {
    struct findings findings = {0};
    if (!process->checks_leaks || !shows_whole_run(recording, process))
        return findings;
    struct live_regions allocations = {0};
    struct live_regions suballocations = {0};
    while (allocations.events < process->memory_events.count)
        take_event(&allocations, &suballocations, process, &findings, locations);
    FOR_EACH (region, allocations.list)
        note_leak(&findings, locations, *region);
    FOR_EACH (region, suballocations.list)
        note_leak(&findings, locations, *region);
    RELEASE(allocations.list);
    RELEASE(suballocations.list);
    return findings;
}
