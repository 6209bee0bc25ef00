#ifndef RACETAPE_ACCESSES_COMPACTION_H
#define RACETAPE_ACCESSES_COMPACTION_H

#include "analyzer/accesses/overlaps.h"

/* Sorts one owner's spans, and joins or drops those that add nothing to their class. */
void compact_spans(struct overlap_search *search, struct spans *spans,
                   const struct site_table *table);

/* The same, once there are about twice as many as the last time left. */
void compact_grown_spans(struct overlap_search *search, struct spans *spans, size_t *left,
                         const struct site_table *table);

#endif
