/* A hash table from 64-bit keys to either numbers other than zero, or pointers other than NULL.
 * It is empty when zeroed, takes no lock, and does not own what it points to. */
#ifndef RACETAPE_SUPPORT_MAP_H
#define RACETAPE_SUPPORT_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map_entry {
    uint64_t key;
    union {
        uintptr_t value; /* 0 in a free entry. */
        void *item;
    };
};

struct map {
    struct map_entry *entries;
    size_t count;
    unsigned bits;
};

/* These three serve the look-ups, which are inline since decoders make one for each event. */
static inline size_t map_home_of(const struct map *map, uint64_t key) {
    return (size_t)((key ^ key >> 29) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - map->bits));
}

static inline size_t map_place_of(const struct map *map, uint64_t key) {
    size_t at = map_home_of(map, key);
    while (map->entries[at].value && map->entries[at].key != key)
        at = (at + 1) & (((size_t)1 << map->bits) - 1);
    return at;
}

static inline struct map_entry map_entry_of(const struct map *map, uint64_t key) {
    static const struct map_entry absent = {0, {0}};
    return map->entries ? map->entries[map_place_of(map, key)] : absent;
}

/* Zero or NULL if the key is absent. */
static inline uint32_t map_get(const struct map *map, uint64_t key) {
    return (uint32_t)map_entry_of(map, key).value;
}

static inline void *map_get_item(const struct map *map, uint64_t key) {
    return map_entry_of(map, key).item;
}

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
