#include "support/map.h"

#include "support/allocator.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

static size_t size_of(const struct map *map) {
    return map->entries ? (size_t)1 << map->bits : 0;
}

static bool grow(struct map *map) {
    struct map larger = {NULL, map->count, map->entries ? map->bits + 1 : 3};
    larger.entries = try_zeroed((size_t)1 << larger.bits, sizeof *larger.entries);
    if (!larger.entries)
        return false;
    for (size_t i = 0; map->entries && i < size_of(map); i++)
        if (map->entries[i].value)
            larger.entries[map_place_of(&larger, map->entries[i].key)] = map->entries[i];
    discard(map->entries);
    *map = larger;
    return true;
}

static bool put(struct map *map, struct map_entry entry) {
    assert(entry.value);
    if ((!map->entries || map->count * 2 >= size_of(map)) && !grow(map))
        return false;
    struct map_entry *place = &map->entries[map_place_of(map, entry.key)];
    map->count += !place->value;
    *place = entry;
    return true;
}

bool map_try_put(struct map *map, uint64_t key, uint32_t number) {
    return put(map, (struct map_entry){key, .value = number});
}

bool map_try_put_item(struct map *map, uint64_t key, void *item) {
    return put(map, (struct map_entry){key, .item = item});
}

/* Later entries move up into the hole, so that no search stops short of them. */
void map_remove(struct map *map, uint64_t key) {
    if (!map_entry_of(map, key).value)
        return;
    size_t mask = size_of(map) - 1;
    size_t hole = map_place_of(map, key);
    for (size_t at = (hole + 1) & mask; map->entries[at].value; at = (at + 1) & mask) {
        if (((at - map_home_of(map, map->entries[at].key)) & mask) >= ((at - hole) & mask)) {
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

void *map_intern(struct map *map, const char *text, size_t offset) {
    size_t size = strlen(text) + 1;
    uint64_t key = XXH3_64bits(text, size);
    for (char *item; (item = map_get_item(map, key)); key++)
        if (strcmp(item + offset, text) == 0)
            return item;
    char *item = calloc(1, offset + size);
    if (!item || !map_try_put_item(map, key, item)) {
        free(item);
        return NULL;
    }
    memcpy(item + offset, text, size);
    return item;
}

void *map_next_item(const struct map *map, size_t *cursor) {
    while (*cursor < size_of(map))
        if (map->entries[(*cursor)++].value)
            return map->entries[*cursor - 1].item;
    return NULL;
}
