/* Allocation that cannot fail: when memory runs out, the command ends with a message. */
#ifndef RACETAPE_BASE_MEMORY_H
#define RACETAPE_BASE_MEMORY_H

#include "analyzer/base/exit_status.h"
#include "support/bits.h"
#include "support/map.h"
#include "support/vector.h"

#include <stdint.h>
#include <string.h>

void *not_null(void *allocated) __attribute__((returns_nonnull));
char *format_text(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* These, vectors and maps count against the bound, and go back through discard, never free. */
void *zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *uninitialised(size_t count, size_t size) __attribute__((returns_nonnull));

/* From here on, what would take the process beyond `bytes` lies in a file in `directory`. */
void bound_memory(uint64_t bytes, const char *directory);

/* How much of that can be allocated before anything goes to the file. */
uint64_t heap_bound(void);

#define RESERVE(vector, needed) (TRY_RESERVE(vector, needed) ? (void)0 : end_without_memory())

/* The new last item, not initialised. */
#define PUSH(vector) (*(RESERVE(vector, (vector).count + 1), &(vector).items[(vector).count++]))

/* These two are for a long array: one with an item for each launch or call of a run, which passes
 * go through in order. Once it is large it lies in the file of bound_memory, whatever the bound. */
void *zeroed_long(size_t count, size_t size) __attribute__((returns_nonnull));
#define PUSH_LONG(vector)                                                                          \
    (*(HAS_ROOM(vector, (vector).count + 1)                                                        \
           ? (void)0                                                                               \
           : (void)((vector).items =                                                               \
                        grow_long((vector).items, &(vector).capacity, ITEM_SIZE(vector))),         \
       &(vector).items[(vector).count++]))
void *grow_long(void *items, size_t *capacity, size_t size) __attribute__((returns_nonnull));

/* Gives up the room for more items. */
#define SHRINK(vector)                                                                             \
    ((vector).count < (vector).capacity                                                            \
         ? (void)((vector).items = not_null(try_resize((vector).items, (vector).count,             \
                                                       (vector).count, ITEM_SIZE(vector))),        \
                  (vector).capacity = (vector).count)                                              \
         : (void)0)

/* Pushes all items of another vector. */
#define APPEND(vector, more)                                                                       \
    do {                                                                                           \
        if ((more).count) {                                                                        \
            RESERVE(vector, (vector).count + (more).count);                                        \
            memcpy((vector).items + (vector).count, (more).items,                                  \
                   (more).count * ITEM_SIZE(vector));                                              \
            (vector).count += (more).count;                                                        \
        }                                                                                          \
    } while (0)

void map_put(struct map *map, uint64_t key, uint32_t number);
void map_put_item(struct map *map, uint64_t key, void *item);

/* The item of a VECTOR to which a map leads by 1 + its index; a zeroed one if it is new. */
#define ITEM_OF(vector, index, key)                                                                \
    (map_get(&(index), key) ? &(vector).items[map_get(&(index), key) - 1]                          \
                            : (map_put(&(index), key, (uint32_t)(vector).count + 1),               \
                               memset(&PUSH(vector), 0, sizeof *(vector).items)))

/* The machine's memory, or the lowest limit of the process's control groups if that is less. */
uint64_t memory_limit(void);

/* Likewise, from files like /proc/self/cgroup and /sys/fs/cgroup. UINT64_MAX if they set none. */
uint64_t cgroup_memory_limit(const char *memberships, const char *root);

#endif
