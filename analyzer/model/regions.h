/* Which allocation or variable lies at an address in global memory, at some point of the run.
 * That point is a count of the process's memory events. */
#ifndef RACETAPE_MODEL_REGIONS_H
#define RACETAPE_MODEL_REGIONS_H

#include "analyzer/model/recording.h"

/* Ready when zeroed. */
struct live_regions {
    VECTOR(const struct region *) list; /* By address; none lies within another. */
    size_t events;
};

static inline struct range range_of_region(const struct region *region) {
    return (struct range){region->address, region->address + region->size};
}

static inline struct range padded_range_of(const struct region *region) {
    return (struct range){region->address, region->address + region->size + region->padding};
}

/* Replaces those from `first` to before `last` by `added`, or by nothing. */
void live_regions_splice(struct live_regions *live, size_t first, size_t last,
                         const struct region *added);

/* Takes the next event, and returns the region that it began or ended, if any. It passes over
 * suballocations. */
const struct region *live_regions_step(struct live_regions *live, const struct process *process);
const struct region *live_region_at(const struct live_regions *live, uint64_t address);

/* The index in the list of the first that ends beyond `address`. */
size_t find_live_region(const struct live_regions *live, uint64_t address);

/* For a single question: the live region that holds `address`, else the last freed one that did,
 * else the nearest live one. NULL if there is none. Within an allocation, the same goes for its
 * suballocations if it has any. */
const struct region *nearest_region(const struct process *process, size_t events, uint64_t address,
                                    bool *is_freed);

/* The live suballocation that holds `address`, else the allocation, freed or not. */
const struct region *region_holding(const struct process *process, size_t events, uint64_t address);

#endif
