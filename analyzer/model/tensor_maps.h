/* The tensor maps that a process has encoded, by their fingerprints. */
#ifndef RACETAPE_MODEL_TENSOR_MAPS_H
#define RACETAPE_MODEL_TENSOR_MAPS_H

#include "analyzer/base/memory.h"
#include "racetape/records.h"

/* Empty when zeroed. */
struct tensor_maps {
    VECTOR(struct rt_tensor_map) list;
    struct map index;
};

/* It leaves out a map that no driver would have encoded. */
void tensor_maps_add(struct tensor_maps *maps, const struct rt_tensor_map *map);

/* NULL if there is none. */
const struct rt_tensor_map *tensor_maps_find(const struct tensor_maps *maps, uint64_t fingerprint);

void tensor_maps_release(struct tensor_maps *maps);

/* What a copy takes up in shared memory. */
uint64_t bytes_of_box(const struct rt_tensor_map *map);

#endif
