#include "support/vector.h"

void *vector_grow(void *items, size_t *capacity, size_t needed, size_t size) {
    size_t larger = (needed > 2 * *capacity ? needed : 2 * *capacity) + 2;
    void *grown = larger < needed ? NULL : try_resize(items, items ? *capacity : 0, larger, size);
    if (!grown)
        return items;
    *capacity = larger;
    return grown;
}
