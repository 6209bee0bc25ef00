/* The events of a block as the passes see them: those of the format's block decoder, with each
 * tensor-map copy followed by its accesses, and global addresses moved to a repeat's buffers and
 * into their canonical mapping. */
#ifndef RACETAPE_READER_BLOCK_EVENTS_H
#define RACETAPE_READER_BLOCK_EVENTS_H

#include "analyzer/model/repeats.h"
#include "analyzer/reader/aliases.h"
#include "analyzer/reader/tensor_copies.h"
#include "format/decode/block_decoder.h"

struct block {
    const struct launch *launch;
    struct launch_task *task; /* Of the pass that reads it. */
    uint32_t index;
    const struct sorted_block *packets; /* Its own, or those of its whole cluster. */
};

/* Large; a worker keeps one for all its blocks. Ready when zeroed. */
struct block_events {
    const struct launch *launch;
    const struct kernel *kernel;
    uint32_t block;
    bool translates; /* The launch has moves or aliases. */
    struct tensor_copy copies[RT_BLOCK_WARPS];
    struct aliased_access aliased[RT_BLOCK_WARPS];
    struct block_decoder decoder;
};

/* As block_decoder_sort. */
static inline void block_events_sort(struct block_events *events, const struct block *block) {
    events->launch = block->launch;
    events->kernel = block->launch->kernel;
    events->block = block->index;
    events->translates = block->launch->config->alias_count || has_moves(block->launch);
    for (unsigned warp = 0; warp < block->launch->layout->warps; warp++) {
        events->copies[warp].stage = TENSOR_DONE;
        events->aliased[warp].lanes = 0;
    }
    if (!block_decoder_sort(&events->decoder, block->packets, block->index))
        end_without_memory();
}

static inline void block_events_read_log(struct block_events *events, unsigned warp) {
    if (!block_decoder_read_log(&events->decoder, warp))
        end_without_memory();
}

static inline void block_events_open(struct block_events *events, const struct block *block) {
    block_events_sort(events, block);
    for (unsigned warp = 0; warp < block->launch->layout->warps; warp++)
        block_events_read_log(events, warp);
}

static inline void block_events_release(struct block_events *events) {
    block_decoder_release(&events->decoder);
}

static inline const struct rt_event *next_as_mapped(struct block_events *events, unsigned warp,
                                                    uint32_t *site) {
    struct tensor_copy *copy = &events->copies[warp];
    if (copy->stage != TENSOR_DONE) {
        *site = copy->site;
        return tensor_copy_next(copy);
    }
    const struct rt_event *event = block_decoder_next(&events->decoder, warp, site);
    if (!event && events->decoder.warps[warp].status == RT_SYSTEM)
        end_without_memory();
    return event && event->kind == RT_EVENT_TENSOR_COPY
               ? tensor_copy_begin(copy, events->launch, events->block, event, *site)
               : event;
}

/* As block_decoder_next. `site` becomes an index into the kernel's sites, or NO_SITE. */
static inline const struct rt_event *next_event(struct block_events *events, unsigned warp,
                                                uint32_t *site) {
    struct aliased_access *aliased = &events->aliased[warp];
    if (events->translates && aliased->lanes) {
        *site = aliased->site;
        return alias_next(aliased, events->launch);
    }
    const struct rt_event *event = next_as_mapped(events, warp, site);
    if (!events->translates || !event || event->kind != RT_EVENT_ACCESS ||
        (event->flags & RT_ACCESS_SHARED))
        return event;
    aliased->site = *site;
    struct rt_event moved = *event;
    uint32_t pointer = *site == NO_SITE ? 0 : events->kernel->sites.items[*site].pointer;
    moved.address =
        rt_unpack(event->address + distance_of(events->launch, pointer), RT_SHAPE_ADDRESS);
    return alias_begin(aliased, events->launch, &moved);
}

/* Covers all lanes and repetitions of an access whose lanes each touch `width` bytes. */
static inline struct range extent_of(const struct rt_shape *shape, uint64_t address, uint32_t width,
                                     int32_t stride, uint32_t count) {
    int64_t travel = (int64_t)stride * (count - 1);
    return (struct range){address + (uint64_t)(shape->lowest + (travel < 0 ? travel : 0)),
                          address + (uint64_t)(shape->highest + (travel > 0 ? travel : 0)) + width};
}

static inline struct range extent_of_event(const struct rt_event *event) {
    uint32_t width = 32 - (uint32_t)__builtin_clz(event->byte_mask);
    return extent_of(&event->shape, event->address, width, event->stride, event->count);
}

/* Whether any lane of a shared access, at any time, names its block by a rank. */
static inline bool names_peer(const struct rt_event *event) {
    return extent_of(&event->shape, event->address, 0, event->stride, event->count).end >
           rt_field_max(RT_SHARED_OFFSET);
}

#endif
