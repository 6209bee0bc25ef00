/* The sites of each kernel that probes look at. Thread-safe. */
#ifndef RACETAPE_PROBES_PROBED_SITES_H
#define RACETAPE_PROBES_PROBED_SITES_H

#include "racetape/records.h"
#include "recorder/abi/probes.h"

/* Before its record is written, since it may get a flag. */
void register_probed_site(struct rt_site *site, uint32_t place);

bool has_compared_sites(uint64_t kernel);

/* 0 unless the site is compared. */
uint32_t frame_of_compared_site(uint64_t kernel, uint32_t key);

void list_sites_of_side(uint64_t kernel, unsigned side, struct side_sites *sites);

#endif
