/* Where a launch reads and writes global memory, roughly. What cannot conflict by this measure
 * needs no closer look. */
#ifndef RACETAPE_MODEL_FOOTPRINTS_H
#define RACETAPE_MODEL_FOOTPRINTS_H

#include "analyzer/model/recording.h"
#include "racetape/tokens.h"

static inline enum footprint_part footprint_part_of(const struct site *site,
                                                    unsigned access_flags) {
    if (is_atomic(site))
        return site->scope >= RT_SCOPE_DEVICE ? FOOTPRINT_ATOMICS : FOOTPRINT_WRITES;
    return access_flags & RT_ACCESS_WRITE ? FOOTPRINT_WRITES : FOOTPRINT_READS;
}

void footprint_settle(struct footprint *footprint);
void footprint_release(struct footprint *footprint);

/* These need settled footprints. */
bool footprint_may_conflict(const struct footprint *footprint, enum footprint_part part,
                            struct range range);
bool footprint_touches(const struct footprint *footprint, const struct ranges *ranges);

/* Whether all that it reads is allocated, holds a value, and is not changed by the launch. */
bool are_reads_idle(const struct launch *launch);

#endif
