/* Sets of addresses, as lists of half-open ranges. A list is normalized if its ranges are sorted
 * and do not overlap, and only then can it be searched. A zeroed list is empty and normalized.
 *
 * There are two ways to fill one. Insertion is exact and keeps the list normalized. Addition is
 * much faster, but gives a cover: a superset of what was added, since beyond some thousand ranges
 * the smallest gaps between them are filled in. */
#ifndef RACETAPE_BASE_RANGES_H
#define RACETAPE_BASE_RANGES_H

#include "analyzer/base/memory.h"

#include <stdbool.h>
#include <stdint.h>

struct range {
    uint64_t start, end;
};

struct ranges {
    VECTOR(struct range) list;
    bool has_additions; /* Since it was last normalized. */
};

/* The list must be normalized after the last addition, before any other use. */
void ranges_add(struct ranges *ranges, struct range range);
void ranges_add_all(struct ranges *ranges, const struct ranges *more);
void ranges_normalize(struct ranges *ranges);

/* By their starts, and joins none. */
void ranges_sort(struct ranges *ranges);

/* Into an empty list, range for range. */
void ranges_copy(struct ranges *copy, const struct ranges *ranges);

/* The index of the first range that ends beyond `address`. */
size_t ranges_find(const struct ranges *ranges, uint64_t address);
bool ranges_overlap(const struct ranges *ranges, struct range range);
bool ranges_overlap_any(const struct ranges *ranges, const struct ranges *others);

/* These are exact. */
void ranges_insert(struct ranges *ranges, struct range range);
void ranges_remove(struct ranges *ranges, struct range range);
void ranges_remove_all(struct ranges *ranges, const struct ranges *others);

/* These insert what of `a` lies in `b`, or outside it. They skip over the ranges that add nothing.
 */
void ranges_insert_common(struct ranges *ranges, const struct ranges *a, const struct ranges *b);
void ranges_insert_outside(struct ranges *ranges, const struct ranges *a, const struct ranges *b);

static inline bool overlap(struct range a, struct range b) {
    return a.start < b.end && b.start < a.end;
}

static inline bool adjoin_or_overlap(struct range a, struct range b) {
    return a.start <= b.end && b.start <= a.end;
}

static inline bool contains(struct range outer, struct range inner) {
    return outer.start <= inner.start && inner.end <= outer.end;
}

static inline struct range hull(struct range a, struct range b) {
    return (struct range){a.start < b.start ? a.start : b.start, a.end > b.end ? a.end : b.end};
}

static inline struct range common_range(struct range a, struct range b) {
    return (struct range){a.start > b.start ? a.start : b.start, a.end < b.end ? a.end : b.end};
}

#endif
