#include "analyzer/base/ranges.h"

#include "analyzer/base/radix_sort.h"

#include <assert.h>
#include <string.h>

enum {
    MAX_COVER_RANGES = 2048,
    FEW_REMOVALS = 16,
    FEW_RUNS = 16,
    MANY_RANGES = 128,
    RECENT = 4, /* A loop tends to walk a few arrays side by side. */
};

static size_t end_of_run(const struct range *list, size_t first, size_t count) {
    size_t end = first < count ? first + 1 : count;
    while (end < count && list[end - 1].start <= list[end].start)
        end++;
    return end;
}

/* Merges neighbouring runs that are in order, and returns how many are left. */
static size_t merge_runs(const struct range *from, struct range *to, size_t count) {
    size_t runs = 0;
    for (size_t left = 0; left < count; runs++) {
        size_t middle = end_of_run(from, left, count);
        size_t right = middle;
        size_t end = end_of_run(from, middle, count);
        while (left < middle && right < end) {
            bool takes_right = from[right].start < from[left].start;
            *to++ = from[takes_right ? right : left];
            right += takes_right;
            left += !takes_right;
        }
        memcpy(to, from + left, (middle - left) * sizeof *to);
        memcpy(to + (middle - left), from + right, (end - right) * sizeof *to);
        to += middle - left + end - right;
        left = end;
    }
    return runs;
}

/* Ranges mostly come in long runs: those of a warp's loop, or those that were sorted before. */
void ranges_sort(struct ranges *ranges) {
    size_t count = ranges->list.count;
    size_t runs = 1;
    uint64_t varying_bits = 0;
    for (size_t i = 1; i < count; i++) {
        runs += ranges->list.items[i - 1].start > ranges->list.items[i].start;
        varying_bits |= ranges->list.items[i - 1].start ^ ranges->list.items[i].start;
    }
    if (runs == 1)
        return;
    RESERVE(ranges->list, 2 * count);
    struct range *sides[] = {ranges->list.items, ranges->list.items + count};
    bool side = true;
    if (runs > FEW_RUNS && count >= MANY_RANGES)
        side = radix_sort(sides[0], sides[1], count, sizeof **sides, varying_bits);
    else
        while (merge_runs(sides[!side], sides[side], count) > 1)
            side = !side;
    if (side)
        memcpy(sides[0], sides[1], count * sizeof **sides);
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

void ranges_normalize(struct ranges *ranges) {
    ranges_sort(ranges);
    close_gaps(ranges, 0);
    for (uint64_t gap = 64; ranges->list.count > MAX_COVER_RANGES; gap *= 4)
        close_gaps(ranges, gap);
    ranges->has_additions = false;
}

void ranges_add(struct ranges *ranges, struct range range) {
    ranges->has_additions = true;
    for (size_t back = 1; back <= RECENT && back <= ranges->list.count; back++) {
        struct range *recent = &ranges->list.items[ranges->list.count - back];
        if (adjoin_or_overlap(range, *recent)) {
            *recent = hull(*recent, range);
            return;
        }
    }
    PUSH(ranges->list) = range;
    if (ranges->list.count >= 2 * (size_t)MAX_COVER_RANGES)
        ranges_normalize(ranges);
}

void ranges_add_all(struct ranges *ranges, const struct ranges *more) {
    FOR_EACH (range, more->list)
        ranges_add(ranges, *range);
}

void ranges_copy(struct ranges *copy, const struct ranges *ranges) {
    copy->has_additions = ranges->has_additions;
    FOR_EACH (range, ranges->list)
        PUSH(copy->list) = *range;
}

static inline size_t find_from(const struct ranges *ranges, size_t low, uint64_t address) {
    assert(!ranges->has_additions || !ranges->list.count);
    SKIP_WHILE(low, ranges->list.count, ranges->list.items[low].end <= address);
    return low;
}

inline size_t ranges_find(const struct ranges *ranges, uint64_t address) {
    return find_from(ranges, 0, address);
}

bool ranges_overlap(const struct ranges *ranges, struct range range) {
    size_t first = ranges_find(ranges, range.start);
    return first < ranges->list.count && ranges->list.items[first].start < range.end;
}

/* Advances both indexes to the next two ranges that overlap. False if there are none. */
static bool find_overlap(const struct ranges *a, size_t *in_a, const struct ranges *b,
                         size_t *in_b) {
    assert((!a->has_additions || !a->list.count) && (!b->has_additions || !b->list.count));
    while (*in_a < a->list.count && *in_b < b->list.count) {
        struct range left = a->list.items[*in_a];
        struct range right = b->list.items[*in_b];
        if (left.end <= right.start)
            *in_a = find_from(a, *in_a + 1, right.start);
        else if (right.end <= left.start)
            *in_b = find_from(b, *in_b + 1, left.start);
        else
            return true;
    }
    return false;
}

bool ranges_overlap_any(const struct ranges *ranges, const struct ranges *others) {
    return find_overlap(ranges, &(size_t){0}, others, &(size_t){0});
}

/* Cuts out `range`, and puts it back whole if it is `kept`. */
static void replace(struct ranges *ranges, struct range range, bool kept) {
    size_t first = ranges_find(ranges, range.start);
    size_t last = first;
    ranges->has_additions = false; /* It may have been emptied since them. */
    while (last < ranges->list.count && ranges->list.items[last].start < range.end)
        last++;
    if (range.start >= range.end || (first == last && !kept))
        return;
    struct range pieces[3];
    size_t count = 0;
    if (first < last && ranges->list.items[first].start < range.start)
        pieces[count++] = (struct range){ranges->list.items[first].start, range.start};
    if (kept)
        pieces[count++] = range;
    if (first < last && ranges->list.items[last - 1].end > range.end)
        pieces[count++] = (struct range){range.end, ranges->list.items[last - 1].end};
    if (kept) {
        pieces[0].end = pieces[count - 1].end;
        count = 1;
    }
    size_t following = ranges->list.count - last;
    RESERVE(ranges->list, first + count + following);
    memmove(ranges->list.items + first + count, ranges->list.items + last,
            following * sizeof range);
    memcpy(ranges->list.items + first, pieces, count * sizeof range);
    ranges->list.count = first + count + following;
}

void ranges_insert(struct ranges *ranges, struct range range) {
    replace(ranges, range, true);
}

void ranges_remove(struct ranges *ranges, struct range range) {
    replace(ranges, range, false);
}

/* In one pass over both, where a removal for each would move the rest of the list each time. */
static void remove_many(struct ranges *ranges, const struct ranges *others) {
    struct ranges kept = {0};
    size_t next = 0;
    FOR_EACH (range, ranges->list) {
        uint64_t start = range->start;
        while (next < others->list.count && others->list.items[next].end <= start)
            next++;
        for (size_t i = next; i < others->list.count && others->list.items[i].start < range->end;
             i++) {
            if (start < others->list.items[i].start)
                PUSH(kept.list) = (struct range){start, others->list.items[i].start};
            start = others->list.items[i].end;
        }
        if (start < range->end)
            PUSH(kept.list) = (struct range){start, range->end};
    }
    RELEASE(ranges->list);
    *ranges = kept;
}

void ranges_remove_all(struct ranges *ranges, const struct ranges *others) {
    if (!ranges_overlap_any(ranges, others))
        return;
    if (others->list.count > FEW_REMOVALS) {
        assert(!others->has_additions);
        remove_many(ranges, others);
        return;
    }
    FOR_EACH (range, others->list)
        ranges_remove(ranges, *range);
}

void ranges_insert_common(struct ranges *ranges, const struct ranges *a, const struct ranges *b) {
    for (size_t in_a = 0, in_b = 0; find_overlap(a, &in_a, b, &in_b);) {
        struct range left = a->list.items[in_a];
        struct range right = b->list.items[in_b];
        ranges_insert(ranges, common_range(left, right));
        in_a += left.end <= right.end;
        in_b += right.end <= left.end;
    }
}

void ranges_insert_outside(struct ranges *ranges, const struct ranges *a, const struct ranges *b) {
    uint64_t done = 0;
    for (size_t in_a = 0, in_b = 0; in_a < a->list.count;) {
        struct range rest = a->list.items[in_a];
        rest.start = rest.start > done ? rest.start : done;
        in_b = find_from(b, in_b, rest.start);
        struct range next =
            in_b < b->list.count ? b->list.items[in_b] : (struct range){UINT64_MAX, UINT64_MAX};
        if (rest.start < next.start)
            ranges_insert(ranges, common_range(rest, (struct range){0, next.start}));
        done = next.start < rest.end ? next.end : rest.end;
        in_a = find_from(a, in_a, done);
    }
}
