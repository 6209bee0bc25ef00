#include "recorder/table.h"

#include <search.h>
#include <stdlib.h>

static int compare_keys(const void *left, const void *right) {
    const struct table_link *a = left;
    const struct table_link *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

void *table_find(const struct table *table, uint64_t key) {
    void **node = tfind(&(struct table_link){key}, &table->tree, compare_keys);
    return node ? *node : NULL;
}

void *table_at(struct table *table, uint64_t key, size_t size) {
    struct table_link *item = table_find(table, key);
    if (item || !(item = calloc(1, size)))
        return item;
    item->key = key;
    if (!tsearch(item, &table->tree, compare_keys)) {
        free(item);
        return NULL;
    }
    *(table->last ? &table->last->next : &table->first) = item;
    table->last = item;
    table->count++;
    return item;
}

void **table_sorted(const struct table *table, int (*compare)(const void *, const void *)) {
    void **items = calloc(table->count + 1, sizeof *items);
    size_t count = 0;
    for (struct table_link *item = table->first; items && item; item = item->next)
        items[count++] = item;
    if (items)
        qsort(items, count, sizeof *items, compare);
    return items;
}

void table_release(struct table *table) {
    tdestroy(table->tree, free);
    *table = (struct table){0};
}
