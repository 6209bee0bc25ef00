/* The events of each warp of a block, in order, up to the first loss. */
#ifndef RACETAPE_DECODE_STREAMS_H
#define RACETAPE_DECODE_STREAMS_H

#include "analyzer/decode/block.h"
#include "analyzer/decode/lessons.h"
#include "analyzer/decode/tensors.h"
#include "analyzer/decode/weaver.h"

#define NO_SITE UINT32_MAX

struct linked_packet {
    struct rt_packet packet;
    size_t next; /* 1 + the index of its warp's next, or 0. */
};

struct warp_stream {
    size_t next_packet;
    bool whole; /* So far. */
    uint32_t sites[RT_SHAPE_ENTRIES];
    struct tensor_copy tensor;
    bool is_logged;
    struct weaver weaver;
    struct kept_log predicted;
    struct rt_decoder decoder;
};

/* Large; a worker keeps one for all its blocks. Ready when zeroed. */
struct streams {
    const struct kernel *kernel;
    VECTOR(struct linked_packet) packets;
    struct offset_pool offsets;
    struct warp_stream warps[RT_BLOCK_WARPS];
};

void streams_open(struct streams *streams, const struct block *block);
void streams_release(struct streams *streams);

/* NULL at the end. `site` becomes an index into the kernel's sites, or NO_SITE. */
const struct rt_event *next_event(struct streams *streams, unsigned warp, uint32_t *site);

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
