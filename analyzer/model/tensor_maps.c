#include "analyzer/model/tensor_maps.h"

enum {
    MAX_ELEMENT_BYTES = 8,
    MAX_BOX_SIDE = 256,
    MAX_STEP = 8,
    MAX_BOX_BYTES = 1 << 20, /* More than any block's shared memory. */
};

#define MAX_TENSOR_SIDE (UINT64_C(1) << 32)

uint64_t bytes_of_box(const struct rt_tensor_map *map) {
    uint64_t bytes = map->element_bytes;
    for (size_t axis = 0; axis < map->rank; axis++)
        bytes *= (map->box[axis] + map->steps[axis] - 1) / map->steps[axis];
    return bytes;
}

static bool is_from_one_to(uint64_t value, uint64_t most) {
    return value >= 1 && value <= most;
}

static bool is_plausible(const struct rt_tensor_map *map) {
    if (!is_from_one_to(map->rank, RT_TENSOR_DIMENSIONS) ||
        !is_from_one_to(map->element_bytes, MAX_ELEMENT_BYTES) ||
        map->strides[0] != map->element_bytes || map->steps[0] != 1)
        return false;
    for (size_t axis = 0; axis < map->rank; axis++)
        if (!is_from_one_to(map->sizes[axis], MAX_TENSOR_SIDE) ||
            !is_from_one_to(map->box[axis], MAX_BOX_SIDE) ||
            !is_from_one_to(map->steps[axis], MAX_STEP))
            return false;
    return bytes_of_box(map) <= MAX_BOX_BYTES;
}

void tensor_maps_add(struct tensor_maps *maps, const struct rt_tensor_map *map) {
    if (!is_plausible(map))
        return;
    PUSH(maps->list) = *map;
    map_put(&maps->index, map->fingerprint, (uint32_t)maps->list.count);
}

const struct rt_tensor_map *tensor_maps_find(const struct tensor_maps *maps, uint64_t fingerprint) {
    size_t place = map_get(&maps->index, fingerprint);
    return place ? &maps->list.items[place - 1] : NULL;
}

void tensor_maps_release(struct tensor_maps *maps) {
    RELEASE(maps->list);
    map_release(&maps->index);
}
