/* Items that are found by a number and kept in the order of their arrival. Empty when zeroed. */
#ifndef RACETAPE_RECORDER_TABLE_H
#define RACETAPE_RECORDER_TABLE_H

#include <stddef.h>
#include <stdint.h>

/* Each item starts with one. */
struct table_link {
    uint64_t key;
    void *next;
};

struct table {
    void *tree, *first;
    struct table_link *last;
    size_t count;
};

#define FOR_EACH_VALUE(type, item, table)                                                          \
    for (type *item = (table).first; item; item = item->link.next)

void *table_find(const struct table *table, uint64_t key);

/* A zeroed item of `size` bytes if the key is new. NULL if memory runs out. */
void *table_at(struct table *table, uint64_t key, size_t size);

/* The items in a new array, sorted by `compare`, which gets pointers to pointers. May be NULL. */
void **table_sorted(const struct table *table, int (*compare)(const void *, const void *));

void table_release(struct table *table);

#endif
