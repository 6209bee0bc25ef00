#include "analyzer/replay/written_bytes.h"

#define FIRST_SHARED_MASK (SHARED_BASE / BYTES_PER_MASK)

#define FOR_EACH_MASK(mask, range)                                                                 \
    for (uint64_t(mask) = (range).start / BYTES_PER_MASK; (mask)*BYTES_PER_MASK < (range).end;     \
         (mask)++)

void written_reset(struct written_bytes *written, uint64_t shared_bytes) {
    memset(written->shared, 0,
           (shared_bytes + BYTES_PER_MASK - 1) / BYTES_PER_MASK * sizeof(uint64_t));
    written->solid = (struct range){0};
    written->global.count = 0;
    map_release(&written->global_index);
}

void written_release(struct written_bytes *written) {
    RELEASE(written->global);
    map_release(&written->global_index);
}

static uint64_t bits_of(struct range range, uint64_t mask) {
    uint64_t first = mask * BYTES_PER_MASK;
    struct range part = common_range(range, (struct range){first, first + BYTES_PER_MASK});
    return UINT64_MAX << (part.start - first) & UINT64_MAX >> (first + BYTES_PER_MASK - part.end);
}

static uint64_t written_bits(const struct written_bytes *written, uint64_t mask) {
    if (mask >= FIRST_SHARED_MASK)
        return written->shared[mask - FIRST_SHARED_MASK];
    size_t place = map_get(&written->global_index, mask);
    return place ? written->global.items[place - 1] : 0;
}

void written_add(struct written_bytes *written, struct range range) {
    FOR_EACH_MASK (mask, range) {
        uint64_t *bits = mask >= FIRST_SHARED_MASK
                             ? &written->shared[mask - FIRST_SHARED_MASK]
                             : ITEM_OF(written->global, written->global_index, mask);
        *bits |= bits_of(range, mask);
    }
}

static bool lacks_bytes(const struct written_bytes *written, struct range range) {
    uint64_t first = range.start / BYTES_PER_MASK;
    uint64_t last = (range.end - 1) / BYTES_PER_MASK;
    for (uint64_t mask = first + 1; mask < last; mask++)
        if (written_bits(written, mask) != UINT64_MAX)
            return true;
    return (bits_of(range, first) & ~written_bits(written, first)) ||
           (bits_of(range, last) & ~written_bits(written, last));
}

bool is_all_written(struct written_bytes *written, struct range range) {
    struct range *solid = &written->solid;
    if (contains(*solid, range))
        return true;
    if (lacks_bytes(written, range))
        return false;
    if (adjoin_or_overlap(range, *solid))
        range = hull(range, *solid);
    if (range.end - range.start > solid->end - solid->start)
        *solid = range;
    return true;
}

bool is_any_written(const struct written_bytes *written, struct range range) {
    FOR_EACH_MASK (mask, range)
        if (bits_of(range, mask) & written_bits(written, mask))
            return true;
    return false;
}
