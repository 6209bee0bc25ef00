#ifndef RACETAPE_INTERVAL_WITHIN_BLOCK_H
#define RACETAPE_INTERVAL_WITHIN_BLOCK_H

#include "analyzer/interval/phase.h"

/* Among the phase's accesses from `first` on: between lanes for REACH_WARP, else between warps. */
void find_races_within_block(struct phase *phase, size_t first, enum reach reach);

#endif
