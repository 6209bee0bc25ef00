#include "analyzer/model/regions.h"

#include <string.h>

enum {
    DRIVER_GRANULE = 512, /* No allocation begins between its multiples. */
};

static bool holds(const struct region *region, uint64_t address) {
    return address - region->address < region->size;
}

size_t find_live_region(const struct live_regions *live, uint64_t address) {
    size_t low = 0;
    SKIP_WHILE(low, live->list.count, range_of_region(live->list.items[low]).end <= address);
    return low;
}

const struct region *live_region_at(const struct live_regions *live, uint64_t address) {
    size_t at = find_live_region(live, address);
    return at < live->list.count && holds(live->list.items[at], address) ? live->list.items[at]
                                                                         : NULL;
}

void live_regions_splice(struct live_regions *live, size_t first, size_t last,
                         const struct region *added) {
    size_t following = live->list.count - last;
    size_t rest = first + (added != NULL);
    RESERVE(live->list, rest + following);
    memmove((void *)(live->list.items + rest), (void *)(live->list.items + last),
            following * sizeof(struct region *));
    if (added)
        live->list.items[first] = added;
    live->list.count = rest + following;
}

const struct region *live_regions_step(struct live_regions *live, const struct process *process) {
    const struct region *event = &process->memory_events.items[live->events++];
    if (event->allocator)
        return NULL;
    const struct region *present = live_region_at(live, event->address);
    size_t first = find_live_region(live, event->address);
    if (event->freed) {
        if (!present || present->address != event->address)
            return NULL;
        live_regions_splice(live, first, first + 1, NULL);
        return present;
    }
    struct range range = range_of_region(event);
    if (range.end <= range.start || (event->name && present))
        return NULL;
    size_t last = first; /* Not every end is recorded: a graph may free its own at its launch. */
    while (last < live->list.count && live->list.items[last]->address < range.end)
        last++;
    live_regions_splice(live, first, last, event);
    return event;
}

/* From a region that does not hold the address. */
static uint64_t distance(const struct region *region, uint64_t address) {
    return address < region->address ? region->address - address
                                     : address + 1 - range_of_region(region).end;
}

/* Then it is an overrun, whatever has lain there before. */
static bool is_just_past(const struct region *region, uint64_t address) {
    uint64_t end = range_of_region(region).end;
    return address - end < -end % DRIVER_GRANULE;
}

static const struct region *nearest_allocation(const struct process *process, size_t events,
                                               uint64_t address, bool *is_freed) {
    const struct region *nearest = NULL;
    struct map freed = {0};
    *is_freed = false;
    for (size_t i = events; i-- > 0 && !(nearest && holds(nearest, address));) {
        const struct region *event = &process->memory_events.items[i];
        if (event->allocator)
            continue;
        bool ended = event->freed || map_get(&freed, event->address);
        if (event->freed)
            map_put(&freed, event->address, 1);
        if (ended && nearest && is_just_past(nearest, address))
            continue;
        if (holds(event, address) ||
            (!ended && (!nearest || distance(event, address) < distance(nearest, address)))) {
            nearest = event;
            *is_freed = ended;
        }
    }
    map_release(&freed);
    return nearest;
}

/* Among those since `holder` began. One owns its padding here. */
static const struct region *nearest_suballocation(const struct process *process, size_t events,
                                                  const struct region *holder, uint64_t address,
                                                  bool *is_freed) {
    const struct region *nearest = NULL;
    struct map ended = {0};
    struct ranges reset = {0};
    for (const struct region *event = process->memory_events.items + events; --event > holder;) {
        if (event->action == RT_SUB_HEAP || event->action == RT_SUB_HEAP_END)
            ranges_insert(&reset, range_of_region(event));
        if (event->action == RT_SUB_FREE && holds(holder, event->address))
            map_put(&ended, event->address, 1);
        if (event->action != RT_SUB_ALLOCATE ||
            !overlap(padded_range_of(event), range_of_region(holder)))
            continue;
        bool has_ended =
            map_get(&ended, event->address) || ranges_overlap(&reset, range_of_region(event));
        if (overlap(padded_range_of(event), (struct range){address, address + 1})) {
            nearest = event;
            *is_freed |= has_ended;
            break;
        }
        if (!has_ended && (!nearest || distance(event, address) < distance(nearest, address)))
            nearest = event;
        map_put(&ended, event->address, 1);
    }
    map_release(&ended);
    RELEASE(reset.list);
    return nearest;
}

const struct region *nearest_region(const struct process *process, size_t events, uint64_t address,
                                    bool *is_freed) {
    const struct region *outer = nearest_allocation(process, events, address, is_freed);
    const struct region *inner =
        outer ? nearest_suballocation(process, events, outer, address, is_freed) : NULL;
    return inner ? inner : outer;
}

const struct region *region_holding(const struct process *process, size_t events,
                                    uint64_t address) {
    bool is_freed = false;
    const struct region *region = nearest_region(process, events, address, &is_freed);
    if (region && region->allocator && (is_freed || !holds(region, address)))
        region = nearest_allocation(process, events, address, &is_freed);
    return region && holds(region, address) ? region : NULL;
}
