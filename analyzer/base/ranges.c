#include "analyzer/base/ranges.h"

enum {
    MAX_SETTLED = 2048,
    RECENT = 4, /* A loop tends to walk a few arrays side by side. */
};

static int compare_starts(const void *left, const void *right) {
    return COMPARE(((const struct range *)left)->start, ((const struct range *)right)->start);
}

static void close_gaps(struct ranges *ranges, uint64_t gap) {
    size_t kept = 0;
    FOR_EACH (range, ranges->list) {
        struct range *last = kept ? &ranges->list.items[kept - 1] : NULL;
        if (!last || range->start > last->end + gap)
            ranges->list.items[kept++] = *range;
        else if (range->end > last->end)
            last->end = range->end;
    }
    ranges->list.count = kept;
}

void ranges_settle(struct ranges *ranges) {
    SORT(ranges->list, compare_starts);
    close_gaps(ranges, 0);
    for (uint64_t gap = 64; ranges->list.count > MAX_SETTLED; gap *= 4)
        close_gaps(ranges, gap);
}

void ranges_add(struct ranges *ranges, struct range range) {
    for (size_t back = 1; back <= RECENT && back <= ranges->list.count; back++) {
        struct range *recent = &ranges->list.items[ranges->list.count - back];
        if (range.start <= recent->end && recent->start <= range.end) {
            recent->start = range.start < recent->start ? range.start : recent->start;
            recent->end = range.end > recent->end ? range.end : recent->end;
            return;
        }
    }
    PUSH(ranges->list) = range;
    if (ranges->list.count >= 2 * (size_t)MAX_SETTLED)
        ranges_settle(ranges);
}

void ranges_add_all(struct ranges *ranges, const struct ranges *more) {
    FOR_EACH (range, more->list)
        ranges_add(ranges, *range);
}

bool ranges_touch(const struct ranges *ranges, struct range range) {
    size_t low = 0;
    for (size_t high = ranges->list.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (ranges->list.items[middle].end <= range.start)
            low = middle + 1;
        else
            high = middle;
    }
    return low < ranges->list.count && ranges->list.items[low].start < range.end;
}
