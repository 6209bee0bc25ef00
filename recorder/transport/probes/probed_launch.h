/* Turns the packets of a launch's probes into records. */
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
