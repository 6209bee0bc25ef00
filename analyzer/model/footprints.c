#include "analyzer/model/footprints.h"

void footprint_settle(struct footprint *footprint) {
    for (size_t part = 0; part < FOOTPRINT_PARTS; part++)
        ranges_settle(&footprint->parts[part]);
}

void footprint_release(struct footprint *footprint) {
    for (size_t part = 0; part < FOOTPRINT_PARTS; part++)
        RELEASE(footprint->parts[part].list);
}

bool footprint_may_conflict(const struct footprint *footprint, enum footprint_part part,
                            struct range range) {
    for (size_t other = 0; other < FOOTPRINT_PARTS; other++)
        if ((other != part || part == FOOTPRINT_WRITES) &&
            ranges_touch(&footprint->parts[other], range))
            return true;
    return false;
}

bool footprint_touches(const struct footprint *footprint, const struct ranges *ranges) {
    for (size_t part = 0; part < FOOTPRINT_PARTS; part++)
        if (ranges_touch_any(ranges, &footprint->parts[part]))
            return true;
    return false;
}

bool are_reads_idle(const struct launch *launch) {
    FOR_EACH (range, launch->footprint.parts[FOOTPRINT_READS].list)
        if (footprint_may_conflict(&launch->footprint, FOOTPRINT_READS, *range) ||
            ranges_touch(&launch->unwritten, *range) || ranges_touch(&launch->unallocated, *range))
            return false;
    return true;
}
