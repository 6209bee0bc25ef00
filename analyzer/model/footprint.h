/* Where a launch reads and writes global memory. The ranges may cover more than it touched, so what
 * cannot conflict by this measure needs no closer look. */
#ifndef RACETAPE_MODEL_FOOTPRINT_H
#define RACETAPE_MODEL_FOOTPRINT_H

#include "analyzer/base/ranges.h"
#include "analyzer/model/kernel.h"
#include "racetape/events.h"

enum footprint_part {
    FOOTPRINT_READS,
    FOOTPRINT_WRITES,
    FOOTPRINT_ATOMICS, /* Of device scope or wider, which cannot race with each other. */
    FOOTPRINT_PARTS,
};

struct footprint {
    struct ranges parts[FOOTPRINT_PARTS];
};

static inline enum footprint_part footprint_part_of(const struct site *site,
                                                    unsigned access_flags) {
    if (is_atomic(site))
        return site->scope >= RT_SCOPE_DEVICE ? FOOTPRINT_ATOMICS : FOOTPRINT_WRITES;
    return access_flags & RT_ACCESS_WRITE ? FOOTPRINT_WRITES : FOOTPRINT_READS;
}

/* These need normalized footprints. */
static inline bool footprint_may_conflict(const struct footprint *footprint,
                                          enum footprint_part part, struct range range) {
    for (size_t other = 0; other < FOOTPRINT_PARTS; other++)
        if ((other != part || part == FOOTPRINT_WRITES) &&
            ranges_overlap(&footprint->parts[other], range))
            return true;
    return false;
}

static inline bool footprint_overlaps_any(const struct footprint *footprint,
                                          const struct ranges *ranges) {
    for (size_t part = 0; part < FOOTPRINT_PARTS; part++)
        if (ranges_overlap_any(ranges, &footprint->parts[part]))
            return true;
    return false;
}

#endif
