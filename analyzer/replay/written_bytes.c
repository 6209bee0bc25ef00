#include "analyzer/replay/written_bytes.h"

#define FIRST_SHARED_MASK (SHARED_BASE / BYTES_PER_MASK)

#define FOR_EACH_MASK(mask, range)                                                                 \
    for (uint64_t(mask) = (range).start / BYTES_PER_MASK; (mask)*BYTES_PER_MASK < (range).end;     \
         (mask)++)

static uint64_t bits_of(struct range range, uint64_t mask) {
    uint64_t first = mask * BYTES_PER_MASK;
    struct range part = common_range(range, (struct range){first, first + BYTES_PER_MASK});
    return UINT64_MAX << (part.start - first) & UINT64_MAX >> (first + BYTES_PER_MASK - part.end);
}

static uint64_t written_bits(const struct written_bytes *written, uint64_t mask) {
    if (mask >= FIRST_SHARED_MASK)
        return written->shared_masks[mask - FIRST_SHARED_MASK];
    size_t place = map_get(&written->global_index, mask);
    return place ? written->global_masks.items[place - 1] : 0;
}

static void add_written(struct written_bytes *written, struct range range) {
    range = range.start < SHARED_BASE ? range : common_range(range, written->shared);
    if (range.start >= range.end)
        return;
    FOR_EACH_MASK (mask, range) {
        uint64_t *bits = mask >= FIRST_SHARED_MASK
                             ? &written->shared_masks[mask - FIRST_SHARED_MASK]
                             : ITEM_OF(written->global_masks, written->global_index, mask);
        *bits |= bits_of(range, mask);
    }
}

static bool lacks_bytes(struct written_bytes *written, struct range range) {
    const uint64_t *masks = written->shared_masks;
    size_t first = range.start / BYTES_PER_MASK - FIRST_SHARED_MASK;
    size_t last = (range.end - 1) / BYTES_PER_MASK - FIRST_SHARED_MASK;
    uint64_t head = ~masks[first] & UINT64_MAX << range.start % BYTES_PER_MASK;
    uint64_t tail = ~masks[last] & UINT64_MAX >> -range.end % BYTES_PER_MASK;
    if (first == last)
        return head & tail;
    if (head || tail || (first < written->hole && written->hole < last && ~masks[written->hole]))
        return true;
    for (size_t mask = first + 1; mask < last; mask++) {
        if (~masks[mask]) {
            written->hole = mask;
            return true;
        }
    }
    return false;
}

bool is_all_written(struct written_bytes *written, struct range range) {
    struct range *longest = &written->longest;
    if (contains(*longest, range))
        return true;
    if (lacks_bytes(written, range))
        return false;
    if (adjoin_or_overlap(range, *longest))
        range = hull(range, *longest);
    if (range.end - range.start > longest->end - longest->start)
        *longest = range;
    return true;
}

bool is_any_written(const struct written_bytes *written, struct range range) {
    FOR_EACH_MASK (mask, range)
        if (bits_of(range, mask) & written_bits(written, mask))
            return true;
    return false;
}

static void add_repeated_write(struct written_bytes *written, const struct access *access,
                               uint64_t start, uint32_t width) {
    if ((uint64_t)llabs(access->stride) <= width) {
        add_written(written,
                    extent_of(&(struct rt_shape){0}, start, width, access->stride, access->count));
        return;
    }
    for (uint32_t i = 0; i < access->count; i++, start += (uint64_t)(int64_t)access->stride)
        add_written(written, (struct range){start, start + width});
}

void add_write(struct written_bytes *written, const struct access *access) {
    if (is_coalesced(access) && access->width <= UINT32_MAX / RT_WARP_LANES) {
        add_repeated_write(written, access, access->address, access->width * RT_WARP_LANES);
        return;
    }
    int64_t offsets[RT_WARP_LANES];
    find_lane_offsets(&access->shape, offsets);
    uint32_t width = access->width;
    bool is_simple = access->count == 1 && width < BYTES_PER_MASK &&
                     contains(written->shared, extent_of_access(access));
    FOR_EACH_BIT (lane, access->shape.lanes) {
        uint64_t start = access->address + (uint64_t)offsets[lane];
        if (is_simple && start % BYTES_PER_MASK + width <= BYTES_PER_MASK)
            written->shared_masks[start / BYTES_PER_MASK - FIRST_SHARED_MASK] |=
                ((UINT64_C(1) << width) - 1) << start % BYTES_PER_MASK;
        else
            add_repeated_write(written, access, start, width);
    }
}

bool touches_written(const struct written_bytes *written, const struct access *access) {
    for (uint32_t i = 0; written->global_masks.count && i < distinct_repetitions(access); i++)
        FOR_EACH_BIT (lane, access->shape.lanes)
            if (is_any_written(written, range_of_lane(access, lane, i)))
                return true;
    return false;
}

void written_begin_block(struct written_bytes *written, struct range shared) {
    uint64_t end = shared.end <= MAX_SHARED_BYTES ? shared.end : 0;
    written->shared = (struct range){SHARED_BASE + shared.start, SHARED_BASE + end};
    memset(written->shared_masks, 0,
           (end + BYTES_PER_MASK - 1) / BYTES_PER_MASK * sizeof(uint64_t));
    written->longest = (struct range){0};
    written->global_masks.count = 0;
    map_release(&written->global_index);
}

void written_release(struct written_bytes *written) {
    RELEASE(written->global_masks);
    map_release(&written->global_index);
}
