/* Sums up what a launch stores to global memory, in any order and wherever its buffers lie. */
#ifndef RACETAPE_PROBES_DIGESTS_H
#define RACETAPE_PROBES_DIGESTS_H

#include "racetape/records.h"
#include "recorder/probes/buffers.h"

void add_to_digest(struct rt_digest *digest, const struct buffers *buffers, const uint64_t item[2]);

#endif
