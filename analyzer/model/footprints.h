/* Where a launch reads and writes global memory, roughly. What cannot conflict by this measure
 * needs no closer look. */
#ifndef RACETAPE_MODEL_FOOTPRINTS_H
#define RACETAPE_MODEL_FOOTPRINTS_H

#include "analyzer/model/recording.h"

enum footprint_part footprint_part_of(const struct site *site, unsigned access_flags);

void footprint_add_all(struct footprint *footprint, const struct footprint *more);
void footprint_settle(struct footprint *footprint);
void footprint_release(struct footprint *footprint);

/* These need settled footprints. */
bool footprint_may_conflict(const struct footprint *footprint, enum footprint_part part,
                            struct range range);
bool footprint_touches(const struct footprint *footprint, const struct ranges *ranges);

#endif
