/* Probes are the device code behind --digests, --values-at and racetape confirm. They send the
 * values that a kernel stores, in packets of their own (abi/probes.h). Values would dwarf the
 * trace, so the drain hands those packets to their launch's struct probed_launch, which writes only
 * conclusions. */
#ifndef RACETAPE_PROBES_PROBING_H
#define RACETAPE_PROBES_PROBING_H

#include "racetape/records.h"
#include "recorder/abi/probes.h"

/* Call it before the launch runs. If the launch has a side of the race to delay, it fills in
 * `sides`. NULL in a recording without probes, which the next three accept. */
struct probed_launch *probed_launch_begin(const struct rt_launch *launch, uint64_t grid_id,
                                          struct side_sites sides[2]);

void probed_launch_take(struct probed_launch *probed, const uint64_t *packet, size_t words);

/* Only if all its warps have ended. */
void probed_launch_write(const struct probed_launch *probed);

void probed_launch_free(struct probed_launch *probed);

/* Remembers the site if probes look at it. Call it before the site's record is written, since it
 * may add a flag. This and the next are thread-safe. */
void register_probed_site(struct rt_site *site, uint32_t place);

/* 0 unless the site is compared. */
uint32_t frame_of_compared_site(uint64_t kernel, uint32_t key);

/* A digest sums up what a launch stores to global memory, in any order and wherever its buffers
 * lie. For that, an address counts by its offset in an allocation or variable.
 *
 * A struct buffers is an immutable, reference-counted list of those that were live at some moment.
 * A launch retains the list of its start, since its packets arrive later. Thread-safe. */

/* These do nothing in a recording without digests. */
void buffer_added(uint64_t address, uint64_t size);
void buffer_freed(uint64_t address);

/* The present list, or NULL if there is none yet. */
struct buffers *buffers_retain(void);
void buffers_release(struct buffers *buffers);

void add_to_digest(struct rt_digest *digest, const struct buffers *buffers, const uint64_t item[2]);

#endif
