#include "analyzer/accesses/accesses.h"

enum {
    MIN_MERGED_COUNT = 4, /* Shorter runs are cheaper to expand than to merge. */
};

void find_lane_offsets(const struct rt_shape *shape, int64_t offsets[restrict RT_WARP_LANES]) {
    const uint64_t *restrict halves = shape->offsets;
    if (!halves) {
        int64_t stride = shape->lane_stride;
        int64_t offset = -stride * __builtin_ctz(shape->lanes);
        FOR_ALL_LANES (lane) {
            offsets[lane] = offset;
            offset += stride;
        }
    } else if (shape->lanes == UINT32_MAX) {
        FOR_ALL_LANES (lane)
            offsets[lane] = offset_of_rank(halves, lane);
    } else {
        size_t rank = 0;
        FOR_EACH_BIT (lane, shape->lanes)
            offsets[lane] = offset_of_rank(halves, rank++);
    }
}

bool extend_access(struct access *last, const struct access *run) {
    int64_t stride = last->count > 1 ? last->stride : (int64_t)(run->address - last->address);
    if (stride != (int32_t)stride || (run->count > 1 && run->stride != stride) ||
        last->count > UINT32_MAX - run->count ||
        last->address + (uint64_t)(stride * last->count) != run->address)
        return false;
    last->stride = (int32_t)stride;
    last->count += run->count;
    return true;
}

struct classified_run {
    struct access *access;
    uint32_t class_id;
};

/* Zero if only address and width differ. */
static int compare_shapes(const struct classified_run *left, const struct classified_run *right) {
    const struct access *a = left->access;
    const struct access *b = right->access;
    int order = COMPARE(left->class_id, right->class_id);
    order = order ? order : COMPARE(a->shape.lanes, b->shape.lanes);
    order = order ? order : COMPARE(a->shape.lane_stride, b->shape.lane_stride);
    order = order ? order : COMPARE((uintptr_t)a->shape.offsets, (uintptr_t)b->shape.offsets);
    order = order ? order : COMPARE(a->stride, b->stride);
    return order ? order : COMPARE(a->count, b->count);
}

static int compare_runs(const void *left, const void *right) {
    const struct access *a = ((const struct classified_run *)left)->access;
    const struct access *b = ((const struct classified_run *)right)->access;
    int order = compare_shapes(left, right);
    order = order ? order : COMPARE(a->address, b->address);
    return order ? order : COMPARE(a, b);
}

/* The earlier of the two stands for both. */
static bool join_runs(struct classified_run *low, struct classified_run *high) {
    struct access *a = low->access;
    struct access *b = high->access;
    if (compare_shapes(low, high) != 0 || a->address + a->width != b->address ||
        a->width > UINT32_MAX - b->width)
        return false;
    high->access = a < b ? a : b;
    high->access->width = a->width + b->width;
    high->access->address = a->address;
    (a < b ? b : a)->count = 0;
    return true;
}

void flatten_run(struct access *access) {
    uint64_t distance = (uint64_t)llabs(access->stride);
    uint64_t width = distance * (access->count - 1) + access->width;
    if (distance > access->width || width > UINT32_MAX)
        return;
    access->address -= access->stride < 0 ? width - access->width : 0;
    access->width = (uint32_t)width;
    access->count = 1;
}

void merge_unrolled(struct accesses *accesses, size_t first, const struct site_table *table) {
    accesses->runs.count = 0;
    for (size_t i = first; i < accesses->list.count; i++) {
        struct access *access = &accesses->list.items[i];
        if (access->count > 1)
            flatten_run(access);
        if (access->count >= MIN_MERGED_COUNT)
            PUSH(accesses->runs) =
                (struct classified_run){access, usage_class(table, access->usage)};
    }
    SORT(accesses->runs, compare_runs);
    for (size_t i = 0; i < accesses->runs.count; i++) {
        struct classified_run *run = &accesses->runs.items[i];
        if (i + 1 == accesses->runs.count || !join_runs(run, run + 1))
            flatten_run(run->access);
    }
}

static inline void add_repeated(struct spans *spans, const struct access *access,
                                struct span span) {
    RESERVE(spans->list, spans->list.count + access->count);
    struct span *first = spans->list.items + spans->list.count;
    spans->list.count += access->count;
    for (struct span *next = first; next < spans->list.items + spans->list.count; next++) {
        *next = span;
        span.start += (uint64_t)(int64_t)access->stride;
        span.end += (uint64_t)(int64_t)access->stride;
    }
}

static inline struct span span_of_lane(const struct access *access, unsigned lane, int64_t offset,
                                       uint32_t time, uint32_t owner) {
    uint64_t start = access->address + (uint64_t)offset;
    uint16_t thread = (uint16_t)(access->warp * RT_WARP_LANES + lane);
    return (struct span){start, start + access->width, owner, access->usage, time, thread, 0};
}

void add_lane_spans(struct spans *spans, const struct access *access, uint32_t time,
                    bool lanes_are_alike) {
    uint32_t lanes =
        lanes_are_alike ? lanes_that_stand_for_all(&access->shape) : access->shape.lanes;
    int64_t offsets[RT_WARP_LANES];
    find_lane_offsets(&access->shape, offsets);
    FOR_EACH_BIT (lane, lanes)
        add_repeated(spans, access, span_of_lane(access, lane, offsets[lane], time, lane));
}

void add_joint_spans(struct spans *spans, const struct access *access, uint32_t time,
                     uint32_t owner) {
    const struct rt_shape *shape = &access->shape;
    unsigned first = (unsigned)__builtin_ctz(shape->lanes);
    struct span open = span_of_lane(
        access, first, shape->offsets ? offset_of_rank(shape->offsets, 0) : 0, time, owner);
    bool may_step = access->width <= UINT16_MAX;
    uint32_t rest = shape->lowest == shape->highest ? 0 : shape->lanes & (shape->lanes - 1);
    if (may_step && is_coalesced(access)) {
        open.end += (uint64_t)shape->highest;
        open.step = (uint16_t)access->width;
        rest = 0;
    }
    int64_t offsets[RT_WARP_LANES];
    if (rest)
        find_lane_offsets(shape, offsets);
    unsigned previous = first;
    uint64_t address = access->address;
    uint32_t width = access->width;
    FOR_EACH_BIT (lane, rest) {
        uint64_t start = address + (uint64_t)offsets[lane];
        if (start == open.end && lane == previous + 1 && may_step) {
            open.end += width;
            open.step = (uint16_t)width;
        } else if (start >= open.start && start + width <= open.end) {
            continue;
        } else {
            add_repeated(spans, access, open);
            open = span_of_lane(access, lane, offsets[lane], time, owner);
        }
        previous = lane;
    }
    add_repeated(spans, access, open);
}
