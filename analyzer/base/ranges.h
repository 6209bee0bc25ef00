/* A cover of some addresses. It holds all that were added, and beyond a limit also the smallest
 * gaps between them. It is empty when zeroed. */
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
};

void ranges_add(struct ranges *ranges, struct range range);
void ranges_add_all(struct ranges *ranges, const struct ranges *more);

/* Into an empty one, just as they are. */
void ranges_copy(struct ranges *copy, const struct ranges *ranges);

/* Must come between adding and all that follows. */
void ranges_settle(struct ranges *ranges);

/* The index of the first that ends beyond `address`. */
size_t ranges_find(const struct ranges *ranges, uint64_t address);
bool ranges_touch(const struct ranges *ranges, struct range range);
bool ranges_touch_any(const struct ranges *ranges, const struct ranges *others);

/* These are exact, and leave the ranges settled. */
void ranges_insert(struct ranges *ranges, struct range range);
void ranges_remove(struct ranges *ranges, struct range range);
void ranges_remove_all(struct ranges *ranges, const struct ranges *others);
void ranges_insert_common(struct ranges *ranges, const struct ranges *few,
                          const struct ranges *many);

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
