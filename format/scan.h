/* Finds the chunks of one part, whose files may grow, be replaced or vanish meanwhile. */
#ifndef RACETAPE_FORMAT_SCAN_H
#define RACETAPE_FORMAT_SCAN_H

#include "racetape/reader.h"

struct part_scan {
    struct rt_part part; /* Without a name if there is no such part. */
    uint32_t last_segment;
    uint64_t next_sequence;
};

/* Up to the segment `through`. rt_release_part is due even after a failure. */
enum rt_status rt_scan_part(const char *trace, const char *name, uint32_t through,
                            struct part_scan *result);
void rt_release_part(struct rt_part *part);

#endif
