#include "analyzer/reader/aliases.h"

#include "analyzer/reader/block_events.h"

/* The alias that holds the address, or else the gap between aliases, which maps to itself. */
static struct alias mapping_at(const struct launch *launch, uint64_t address) {
    size_t low = 0;
    SKIP_WHILE(low, launch->config->alias_count,
               launch->config->aliases[low].mapping.end <= address);
    uint64_t end =
        low < launch->config->alias_count ? launch->config->aliases[low].mapping.start : UINT64_MAX;
    if (low < launch->config->alias_count && end <= address)
        return launch->config->aliases[low];
    uint64_t start = low ? launch->config->aliases[low - 1].mapping.end : 0;
    return (struct alias){{start, end}, start};
}

const struct rt_event *alias_begin(struct aliased_access *access, const struct launch *launch,
                                   const struct rt_event *event) {
    struct range extent = extent_of_event(event);
    struct alias alias = mapping_at(launch, extent.start);
    if (contains(alias.mapping, extent)) {
        access->piece = *event;
        access->piece.address += alias.canonical - alias.mapping.start;
        return &access->piece;
    }
    access->whole = *event;
    access->lanes = event->shape.lanes;
    access->done = 0;
    return alias_next(access, launch);
}

const struct rt_event *alias_next(struct aliased_access *access, const struct launch *launch) {
    assert(access->lanes);
    const struct rt_event *whole = &access->whole;
    unsigned lane = (unsigned)__builtin_ctz(access->lanes);
    uint64_t address = whole->address + (uint64_t)(rt_lane_offset(&whole->shape, lane) +
                                                   (int64_t)whole->stride * access->done);
    struct alias alias = mapping_at(launch, address);
    uint64_t room =
        whole->stride < 0 ? address - alias.mapping.start : alias.mapping.end - 1 - address;
    uint64_t further = whole->stride ? room / (uint64_t)llabs(whole->stride) : UINT32_MAX;
    uint32_t left = whole->count - access->done;
    access->piece = *whole;
    access->piece.shape = (struct rt_shape){.lanes = 1U << lane};
    access->piece.address = address + alias.canonical - alias.mapping.start;
    access->piece.count = further < left ? (uint32_t)further + 1 : left;
    access->done += access->piece.count;
    if (access->done == whole->count) {
        access->lanes &= access->lanes - 1;
        access->done = 0;
    }
    return &access->piece;
}
