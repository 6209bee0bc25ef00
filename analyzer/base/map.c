#include "analyzer/base/map.h"

#include "analyzer/base/memory.h"

struct map_entry {
    uint64_t key;
    uint32_t value;
};

static size_t size_of(const struct map *map) {
    return map->entries ? (size_t)1 << map->bits : 0;
}

static size_t home_of(const struct map *map, uint64_t key) {
    return (size_t)((key ^ key >> 29) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - map->bits));
}

static size_t place_of(const struct map *map, uint64_t key) {
    size_t at = home_of(map, key);
    while (map->entries[at].value && map->entries[at].key != key)
        at = (at + 1) & (size_of(map) - 1);
    return at;
}

uint32_t map_get(const struct map *map, uint64_t key) {
    return map->entries ? map->entries[place_of(map, key)].value : 0;
}

static void grow(struct map *map) {
    struct map old = *map;
    map->bits = old.entries ? old.bits + 1 : 3;
    map->entries = zeroed((size_t)1 << map->bits, sizeof *map->entries);
    for (size_t i = 0; old.entries && i < size_of(&old); i++)
        if (old.entries[i].value)
            map->entries[place_of(map, old.entries[i].key)] = old.entries[i];
    discard(old.entries);
}

void map_put(struct map *map, uint64_t key, uint32_t value) {
    if (!map->entries || map->count * 2 >= size_of(map))
        grow(map);
    struct map_entry *entry = &map->entries[place_of(map, key)];
    map->count += !entry->value;
    *entry = (struct map_entry){key, value};
}

/* Later entries move up into the hole, so that no search stops short of them. */
void map_remove(struct map *map, uint64_t key) {
    if (!map_get(map, key))
        return;
    size_t mask = size_of(map) - 1;
    size_t hole = place_of(map, key);
    for (size_t at = (hole + 1) & mask; map->entries[at].value; at = (at + 1) & mask) {
        if (((at - home_of(map, map->entries[at].key)) & mask) >= ((at - hole) & mask)) {
            map->entries[hole] = map->entries[at];
            hole = at;
        }
    }
    map->entries[hole].value = 0;
    map->count--;
}

void map_release(struct map *map) {
    discard(map->entries);
    *map = (struct map){0};
}
