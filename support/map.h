/* A hash table from 64-bit keys to either numbers other than zero, or pointers other than NULL.
 * It is empty when zeroed, takes no lock, and does not own what it points to. */
#ifndef RACETAPE_SUPPORT_MAP_H
#define RACETAPE_SUPPORT_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map {
    struct map_entry *entries;
    size_t count;
    unsigned bits;
};

/* Zero or NULL if the key is absent. */
uint32_t map_get(const struct map *map, uint64_t key);
void *map_get_item(const struct map *map, uint64_t key);

/* False if memory runs out, which leaves the map as it was. */
bool map_try_put(struct map *map, uint64_t key, uint32_t number);
bool map_try_put_item(struct map *map, uint64_t key, void *item);

void map_remove(struct map *map, uint64_t key);
void map_release(struct map *map);

/* The item for a text, in a map from which none is removed; NULL if memory runs out. A new item is
 * `offset` zeroed bytes and then a copy of the text. It comes from calloc. */
void *map_intern(struct map *map, const char *text, size_t offset);

/* The items in no particular order, then NULL. `cursor` starts at 0; the map must not change. */
void *map_next_item(const struct map *map, size_t *cursor);

#endif
