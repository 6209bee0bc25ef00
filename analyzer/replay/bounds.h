/* Accesses outside all allocations, or outside the block's shared memory. */
#ifndef RACETAPE_REPLAY_BOUNDS_H
#define RACETAPE_REPLAY_BOUNDS_H

#include "analyzer/interval/phase.h"

void check_bounds(const struct phase *phase, const struct access *access);

#endif
