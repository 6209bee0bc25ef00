#include "support/allocator.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>

static void *allocate_plainly(size_t bytes, bool zeroes) {
    return zeroes ? calloc(1, bytes) : malloc(bytes);
}

static void *resize_plainly(void *block, size_t old_bytes, size_t bytes) {
    (void)old_bytes;
    return realloc(block, bytes);
}

static struct allocator current = {allocate_plainly, resize_plainly, free};

void set_allocator(const struct allocator *allocator) {
    current = *allocator;
}

/* At least 1, so that NULL always means failure; 0 if there cannot be so many. */
static size_t bytes_of(size_t count, size_t size) {
    size_t bytes = 0;
    if (!__builtin_mul_overflow(count, size, &bytes) && bytes <= PTRDIFF_MAX / 2)
        return bytes ? bytes : 1;
    errno = ENOMEM;
    return 0;
}

void *try_zeroed(size_t count, size_t size) {
    size_t bytes = bytes_of(count, size);
    return bytes ? current.allocate(bytes, true) : NULL;
}

void *try_uninitialised(size_t count, size_t size) {
    size_t bytes = bytes_of(count, size);
    return bytes ? current.allocate(bytes, false) : NULL;
}

void *try_resize(void *block, size_t old_count, size_t count, size_t size) {
    size_t bytes = bytes_of(count, size);
    return bytes ? current.resize(block, old_count * size, bytes) : NULL;
}

void discard(void *block) {
    if (block)
        current.release(block);
}
