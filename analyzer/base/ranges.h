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

/* Must come between adding and asking. */
void ranges_settle(struct ranges *ranges);
bool ranges_touch(const struct ranges *ranges, struct range range);

#endif
