#include "analyzer/base/memory.h"

#include "analyzer/base/spill.h"
#include "analyzer/base/trouble.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum {
    MIN_REPORTED_BYTES = 1 << 16, /* Threads that reported every block would fight for the sum. */
};

static int64_t heap_limit = INT64_MAX;
static _Atomic int64_t heap_bytes;

void *not_null(void *allocated) {
    if (!allocated)
        end_without_memory();
    return allocated;
}

char *format_text(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return not_null(length < 0 ? NULL : text);
}

/* The rest is for malloc's waste, the libraries, and the pages of the file that are in use. */
void bound_memory(uint64_t bytes, const char *directory) {
    heap_limit = (int64_t)(bytes / 3);
    spill_configure(directory, bytes - bytes / 4);
}

static void count_heap(int64_t change) {
    static _Thread_local int64_t unreported;
    unreported += change;
    if (llabs(unreported) >= MIN_REPORTED_BYTES) {
        atomic_fetch_add_explicit(&heap_bytes, unreported, memory_order_relaxed);
        unreported = 0;
    }
}

static void *counted(void *allocated) {
    count_heap((int64_t)malloc_usable_size(not_null(allocated)));
    return allocated;
}

static bool fits_heap(size_t bytes) {
    return (int64_t)bytes + MIN_REPORTED_BYTES <=
           heap_limit - llabs(atomic_load_explicit(&heap_bytes, memory_order_relaxed));
}

static size_t bytes_of(size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2)
        end_without_memory();
    return bytes ? bytes : 1;
}

void *zeroed(size_t count, size_t size) {
    size_t bytes = bytes_of(count, size);
    return fits_heap(bytes) ? counted(calloc(1, bytes)) : spill_allocate(bytes, true);
}

void *uninitialised(size_t count, size_t size) {
    size_t bytes = bytes_of(count, size);
    return fits_heap(bytes) ? counted(malloc(bytes)) : spill_allocate(bytes, false);
}

void discard(void *memory) {
    if (is_spilled(memory)) {
        spill_free(memory);
    } else if (memory) {
        count_heap(-(int64_t)malloc_usable_size(memory));
        free(memory);
    }
}

void *grow_items(void *items, size_t *capacity, size_t needed, size_t size) {
    size_t old_bytes = items ? *capacity * size : 0;
    *capacity = (needed > 2 * *capacity ? needed : 2 * *capacity) + 2;
    size_t bytes = bytes_of(*capacity, size);
    if (!is_spilled(items) && fits_heap(bytes)) {
        count_heap(-(int64_t)malloc_usable_size(items));
        return counted(realloc(items, bytes));
    }
    void *moved = uninitialised(bytes, 1);
    if (items)
        memcpy(moved, items, old_bytes);
    discard(items);
    return moved;
}
