/* Allocation that cannot fail: when memory runs out, the command ends with a message. */
#ifndef RACETAPE_BASE_MEMORY_H
#define RACETAPE_BASE_MEMORY_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

void *not_null(void *allocated) __attribute__((returns_nonnull));
char *format_text(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* These and all vectors count against the bound, and go back through discard, never free. */
void *zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *uninitialised(size_t count, size_t size) __attribute__((returns_nonnull));
void discard(void *memory);

/* From here on, what would take the process beyond `bytes` lies in a file in `directory`. */
void bound_memory(uint64_t bytes, const char *directory);

/* A growing array, empty when zeroed. The macros evaluate their arguments more than once. */
#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

void *grow_items(void *items, size_t *capacity, size_t needed, size_t size)
    __attribute__((returns_nonnull));

#define RESERVE(vector, needed)                                                                    \
    ((needed) > (vector).capacity || !(vector).items                                               \
         ? (void)((vector).items = grow_items((vector).items, &(vector).capacity, (needed),        \
                                              sizeof(__typeof__(*(vector).items))))                \
         : (void)0)

/* The new last item, not initialised. */
#define PUSH(vector) (*(RESERVE(vector, (vector).count + 1), &(vector).items[(vector).count++]))

#define RELEASE(vector)                                                                            \
    (discard((vector).items), (vector).items = NULL, (vector).count = (vector).capacity = 0)

#define FOR_EACH(item, vector)                                                                     \
    for (__typeof__(*(vector).items) *(item) = (vector).items;                                     \
         (item) && (item) < (vector).items + (vector).count; (item)++)

#define SORT(vector, compare)                                                                      \
    ((vector).count > 1                                                                            \
         ? qsort((vector).items, (vector).count, sizeof(__typeof__(*(vector).items)), compare)     \
         : (void)0)

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define FOR_EACH_BIT(bit, mask)                                                                    \
    for (unsigned bit##_rest = (mask), (bit) = 0;                                                  \
         bit##_rest && ((bit) = (unsigned)__builtin_ctz(bit##_rest), 1);                           \
         bit##_rest &= bit##_rest - 1)

#endif
