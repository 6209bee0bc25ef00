/* The memory of vectors and maps. It comes from malloc unless the program sets an allocator of its
 * own, as the analyzer does to stay within --memory. */
#ifndef RACETAPE_SUPPORT_ALLOCATOR_H
#define RACETAPE_SUPPORT_ALLOCATOR_H

#include <stdbool.h>
#include <stddef.h>

/* `resize` and `release` must also take blocks that malloc made before the allocator was set. */
struct allocator {
    void *(*allocate)(size_t bytes, bool zeroes);
    void *(*resize)(void *block, size_t old_bytes, size_t bytes);
    void (*release)(void *block);
};

/* No other thread may be running. */
void set_allocator(const struct allocator *allocator);

/* These return NULL if memory runs out. Their blocks go back through discard, never free. */
void *try_zeroed(size_t count, size_t size);
void *try_uninitialised(size_t count, size_t size);
void *try_resize(void *block, size_t old_count, size_t count, size_t size);
void discard(void *block);

#endif
