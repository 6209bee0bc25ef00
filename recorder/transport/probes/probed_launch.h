/* Probes are the device code behind --digests, --values-at and racetape confirm. They send the
 * values that a kernel stores, in packets of their own (abi/probes.h). Values would dwarf the
 * trace, so the drain hands those packets to their launch's struct probed_launch, which writes only
 * conclusions. */
#ifndef RACETAPE_PROBES_PROBED_LAUNCH_H
#define RACETAPE_PROBES_PROBED_LAUNCH_H

#include "racetape/records.h"
#include "recorder/abi/probes.h"

/* Before the launch, whose grid id it may put into `sides`. NULL in a recording without probes, and
 * the others accept that. */
struct probed_launch *probed_launch_begin(const struct rt_launch *launch, uint64_t grid_id,
                                          struct side_sites sides[2]);

void probed_launch_take(struct probed_launch *probed, const uint64_t *packet, size_t words);

/* Only if all its warps have ended. */
void probed_launch_write(const struct probed_launch *probed);

void probed_launch_free(struct probed_launch *probed);

#endif
