/* A growing array, empty when zeroed. The macros evaluate their arguments more than once. */
#ifndef RACETAPE_SUPPORT_VECTOR_H
#define RACETAPE_SUPPORT_VECTOR_H

#include "support/allocator.h"

#include <stdlib.h>

#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

#define ITEM_SIZE(vector) sizeof(__typeof__(*(vector).items))

/* Returns the old items, and leaves the capacity, if memory runs out. */
void *vector_grow(void *items, size_t *capacity, size_t needed, size_t size);

#define HAS_ROOM(vector, needed) ((vector).items && (needed) <= (vector).capacity)

/* False if memory runs out, which leaves the vector as it was. */
#define TRY_RESERVE(vector, needed)                                                                \
    (HAS_ROOM(vector, needed) ||                                                                   \
     ((vector).items = vector_grow((vector).items, &(vector).capacity, needed, ITEM_SIZE(vector)), \
      HAS_ROOM(vector, needed)))

/* Adds a last item. False if memory runs out. */
#define TRY_PUSH(vector, ...)                                                                      \
    (TRY_RESERVE(vector, (vector).count + 1) &&                                                    \
     ((vector).items[(vector).count] = __VA_ARGS__, ++(vector).count))

#define RELEASE(vector)                                                                            \
    (discard((vector).items), (vector).items = NULL, (vector).count = (vector).capacity = 0)

#define FOR_EACH(item, vector)                                                                     \
    for (__typeof__(*(vector).items) *(item) = (vector).items;                                     \
         (item) && (item) < (vector).items + (vector).count; (item)++)

/* Removes the items for which the condition is false. The others keep their order. */
#define KEEP_IF(item, vector, condition)                                                           \
    do {                                                                                           \
        size_t item##_kept = 0;                                                                    \
        FOR_EACH (item, vector)                                                                    \
            if (condition)                                                                         \
                (vector).items[item##_kept++] = *(item);                                           \
        (vector).count = item##_kept;                                                              \
    } while (0)

/* A binary search. It raises the index `at` to the first below `count` at which the condition is
 * false, or else to `count`. The condition must be false from there on. */
#define SKIP_WHILE(at, count, condition)                                                           \
    do {                                                                                           \
        size_t at##_low = (at);                                                                    \
        for (size_t at##_high = (count); at##_low < at##_high;) {                                  \
            (at) = at##_low + (at##_high - at##_low) / 2;                                          \
            if (condition)                                                                         \
                at##_low = (at) + 1;                                                               \
            else                                                                                   \
                at##_high = (at);                                                                  \
        }                                                                                          \
        (at) = at##_low;                                                                           \
    } while (0)

#define SORT(vector, compare)                                                                      \
    ((vector).count > 1 ? qsort((vector).items, (vector).count, ITEM_SIZE(vector), compare)        \
                        : (void)0)

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif
