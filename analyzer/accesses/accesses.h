/* An access is what a warp did at one site, kept folded: a pattern of lanes, which a loop may
 * repeat with a constant stride. Such repetitions are a run. The decoder gives a run where its
 * first repetition stood; the others came at any time before the warp's next event that is no
 * access. */
#ifndef RACETAPE_ACCESSES_ACCESSES_H
#define RACETAPE_ACCESSES_ACCESSES_H

#include "analyzer/accesses/spans.h"
#include "analyzer/model/rules.h"
#include "analyzer/reader/block_events.h"

/* One address space holds global memory, the aliases of heap.h, and shared memory. */
#define HEAP_BASE (UINT64_C(1) << 60)
#define SHARED_BASE (UINT64_C(1) << 62)

/* `count` times, `stride` bytes apart, each lane of `shape` accesses `width` bytes. */
struct access {
    uint64_t address;
    struct rt_shape shape;
    int32_t stride;
    uint32_t count; /* 0 once it has been merged into another. */
    uint32_t width;
    uint32_t usage;
    uint32_t warp;
    uint32_t lane_clocks, warp_clock; /* Only in the interval detector. */
};

struct accesses {
    VECTOR(struct access) list;
    VECTOR(struct classified_run) runs; /* Scratch space of merge_unrolled. */
};

static inline struct range extent_of_access(const struct access *access) {
    return extent_of(&access->shape, access->address, access->width, access->stride, access->count);
}

/* The first contiguous range of the event's bytes that is still in `bytes`, from which it is
 * removed. */
static inline struct access next_access(const struct rt_event *event, uint32_t usage, unsigned warp,
                                        uint32_t *bytes) {
    unsigned skip = (unsigned)__builtin_ctz(*bytes);
    uint32_t width = (uint32_t)__builtin_ctz(~(*bytes >> skip));
    *bytes &= UINT32_MAX << (skip + width);
    return (struct access){
        .address = event->address + skip + (event->flags & RT_ACCESS_SHARED ? SHARED_BASE : 0),
        .shape = event->shape,
        .stride = event->stride,
        .count = event->count,
        .width = width,
        .usage = usage,
        .warp = warp,
    };
}

static inline bool is_write(const struct access *access) {
    return usage_mode(access->usage) != MODE_READ;
}

/* How many of the repetitions lie at different addresses. */
static inline uint32_t distinct_repetitions(const struct access *access) {
    return access->stride ? access->count : 1;
}

static inline enum rt_space space_of(uint64_t address) {
    return address >= SHARED_BASE ? RT_SPACE_SHARED : RT_SPACE_GLOBAL;
}

/* As rt_lane_offset for each of the shape's lanes, but far quicker. */
void find_lane_offsets(const struct rt_shape *shape, int64_t offsets[restrict RT_WARP_LANES]);

/* Whether the lanes are the whole warp, and each begins where the one before it ends. */
static inline bool is_coalesced(const struct access *access) {
    return access->shape.lanes == UINT32_MAX && !access->shape.offsets &&
           access->shape.lane_stride == (int64_t)access->width;
}

/* Of lanes that all access one address, two show all conflicts that they can have. */
static inline uint32_t lanes_that_stand_for_all(const struct rt_shape *shape) {
    uint32_t after_first = shape->lanes & (shape->lanes - 1);
    return shape->lanes ^ (shape->lowest == shape->highest ? after_first & (after_first - 1) : 0);
}

/* What a lane accesses in one repetition. */
static inline struct range range_of_lane(const struct access *access, unsigned lane,
                                         uint32_t repetition) {
    uint64_t start = access->address + (uint64_t)(rt_lane_offset(&access->shape, lane) +
                                                  (int64_t)access->stride * repetition);
    return (struct range){start, start + access->width};
}

static inline struct access access_of_lane(const struct access *access, unsigned lane) {
    struct access part = *access;
    part.shape = (struct rt_shape){.lanes = 1U << lane};
    part.address += (uint64_t)rt_lane_offset(&access->shape, lane);
    return part;
}

/* Appends a run to `last` if it goes on where that ended. */
bool extend_access(struct access *last, const struct access *run);

/* Makes a run without gaps one wide access. */
void flatten_run(struct access *access);

/* Merges what an unrolled loop has spread over many sites. Nothing orders the accesses from `first`
 * on, which are of one warp. */
void merge_unrolled(struct accesses *accesses, size_t first, const struct site_table *table);

/* Spans whose owners are the lanes. If they are alike in what orders them, two stand for all that
 * access one address. */
void add_lane_spans(struct spans *spans, const struct access *access, uint32_t time,
                    bool lanes_are_alike);

/* Spans of one owner that cover all lanes. */
void add_joint_spans(struct spans *spans, const struct access *access, uint32_t time,
                     uint32_t owner);

#endif
