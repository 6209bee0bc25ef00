#include "analyzer/model/footprint.h"

bool footprint_may_conflict(const struct footprint *footprint, enum footprint_part part,
                            struct range range) {
    for (size_t other = 0; other < FOOTPRINT_PARTS; other++)
        if ((other != part || part == FOOTPRINT_WRITES) &&
            ranges_overlap(&footprint->parts[other], range))
            return true;
    return false;
}

bool footprint_overlaps_any(const struct footprint *footprint, const struct ranges *ranges) {
    for (size_t part = 0; part < FOOTPRINT_PARTS; part++)
        if (ranges_overlap_any(ranges, &footprint->parts[part]))
            return true;
    return false;
}
