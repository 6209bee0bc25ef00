/* A hash table from numbers to numbers other than zero. It is empty when zeroed. */
#ifndef RACETAPE_BASE_MAP_H
#define RACETAPE_BASE_MAP_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct map {
    struct map_entry *entries;
    size_t count;
    unsigned bits;
};

/* Zero if the key is absent. */
uint32_t map_get(const struct map *map, uint64_t key);
void map_put(struct map *map, uint64_t key, uint32_t value);
void map_remove(struct map *map, uint64_t key);
void map_release(struct map *map);

/* The item of a VECTOR to which a map leads by 1 + its index; a zeroed one if it is new. */
#define ITEM_OF(vector, index, key)                                                                \
    (map_get(&(index), key) ? &(vector).items[map_get(&(index), key) - 1]                          \
                            : (map_put(&(index), key, (uint32_t)(vector).count + 1),               \
                               memset(&PUSH(vector), 0, sizeof *(vector).items)))

#endif
