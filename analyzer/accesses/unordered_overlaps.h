#ifndef RACETAPE_ACCESSES_UNORDERED_OVERLAPS_H
#define RACETAPE_ACCESSES_UNORDERED_OVERLAPS_H

#include "analyzer/accesses/overlaps.h"

/* As find_overlaps, for owners that are ordered in part; slower. The spans are in order of time. */
void find_unordered_overlaps(struct overlap_search *search, const struct spans *spans,
                             const struct overlap_handler *handler);

#endif
