#include "analyzer/base/memory.h"

#include "analyzer/base/spill.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    MIN_REPORTED_BYTES = 1 << 16, /* Threads that reported every block would contend for the sum. */
    MAX_KEPT_BYTES = 64 << 20,
    KEPT_SHARE = 64,
    /* A long array spills if it is large and the heap would be, or if the heap is crowded, as with
     * the arrays of many processes. */
    LARGE_ARRAY_BYTES = 8 << 20,
    LARGE_HEAP_BYTES = 48 << 20,
    SMALL_ARRAY_BYTES = 1 << 20,
    CROWDED_HEAP_BYTES = 96 << 20,
    SPILLED_GROWTH = 32, /* It seldom moves again, and its unused end costs nothing. */
};

static int64_t heap_limit;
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

void *zeroed(size_t count, size_t size) {
    return not_null(try_zeroed(count, size));
}

void *uninitialised(size_t count, size_t size) {
    return not_null(try_uninitialised(count, size));
}

static bool is_large(size_t bytes) {
    return bytes >= LARGE_ARRAY_BYTES && heap_bytes + (int64_t)bytes >= LARGE_HEAP_BYTES;
}

void *zeroed_long(size_t count, size_t size) {
    size_t bytes = count * size;
    void *spilled = is_large(bytes) ? spill_if_possible(bytes, bytes) : NULL;
    return spilled ? spilled : zeroed(count, size);
}

void *grow_long(void *items, size_t *capacity, size_t size) {
    size_t old_count = *capacity;
    *capacity = 2 * old_count + 2;
    size_t bytes = *capacity * size;
    if (grow_in_place(items, bytes))
        return items;
    bool is_crowded = bytes >= SMALL_ARRAY_BYTES && heap_bytes >= CROWDED_HEAP_BYTES;
    void *spilled =
        is_large(bytes) || is_crowded ? spill_if_possible(bytes, SPILLED_GROWTH * bytes) : NULL;
    if (!spilled)
        return not_null(try_resize(items, old_count, *capacity, size));
    memcpy(spilled, items, old_count * size);
    discard(items);
    return spilled;
}

void map_put(struct map *map, uint64_t key, uint32_t number) {
    if (!map_try_put(map, key, number))
        end_without_memory();
}

void map_put_item(struct map *map, uint64_t key, void *item) {
    if (!map_try_put_item(map, key, item))
        end_without_memory();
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

/* A large block leaves room for the small ones, which are used more often. */
static bool fits_heap(size_t bytes) {
    return (int64_t)(bytes + bytes / 2) + MIN_REPORTED_BYTES <=
           heap_limit - llabs(atomic_load_explicit(&heap_bytes, memory_order_relaxed));
}

static void *allocate_bounded(size_t bytes, bool zeroes) {
    if (!fits_heap(bytes))
        return spill_allocate(bytes, zeroes);
    return counted(zeroes ? calloc(1, bytes) : malloc(bytes));
}

static void release_bounded(void *block) {
    if (is_spilled(block)) {
        spill_free(block);
    } else {
        count_heap(-(int64_t)malloc_usable_size(block));
        free(block);
    }
}

static void *resize_bounded(void *block, size_t old_bytes, size_t bytes) {
    if (!is_spilled(block) && fits_heap(bytes)) {
        count_heap(-(int64_t)malloc_usable_size(block));
        return counted(realloc(block, bytes));
    }
    void *moved = allocate_bounded(bytes, false);
    if (block)
        memcpy(moved, block, old_bytes < bytes ? old_bytes : bytes);
    discard(block);
    return moved;
}

/* Each batch frees what the next needs again, and fresh pages are slow to touch. Each of malloc's
 * arenas may keep so much. */
static void keep_freed_memory(int64_t bytes) {
    int kept = (int)(bytes < MAX_KEPT_BYTES ? bytes : MAX_KEPT_BYTES);
    mallopt(M_MMAP_THRESHOLD, kept / 2);
    mallopt(M_TOP_PAD, kept);
    mallopt(M_TRIM_THRESHOLD, kept);
}

/* The rest is for malloc's waste, the libraries, and the pages of the file that are in use. */
void bound_memory(uint64_t bytes, const char *directory) {
    heap_limit = (int64_t)(bytes / 3);
    keep_freed_memory(heap_limit / KEPT_SHARE);
    spill_configure(directory, bytes - bytes / 3);
    set_allocator(&(struct allocator){allocate_bounded, resize_bounded, release_bounded});
}

uint64_t heap_bound(void) {
    return heap_limit ? (uint64_t)heap_limit : UINT64_MAX;
}

static uint64_t lower(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static uint64_t read_limit(const char *root, const char *group, const char *name) {
    char *path = format_text("%s%s/%s", root, group, name);
    FILE *file = fopen(path, "re");
    free(path);
    char text[sizeof "18446744073709551615"] = "";
    uint64_t bytes = file && fgets(text, sizeof text, file) ? strtoull(text, NULL, 10) : 0;
    if (file)
        fclose(file);
    return bytes ? bytes : UINT64_MAX;
}

/* A job's limit is often that of a group above its own. */
static uint64_t limit_of_group(const char *root, char *group, const char *name) {
    uint64_t limit = read_limit(root, group, name);
    for (char *slash; (slash = strrchr(group, '/'));) {
        *slash = '\0';
        limit = lower(limit, read_limit(root, group, name));
    }
    return limit;
}

uint64_t cgroup_memory_limit(const char *memberships, const char *root) {
    uint64_t limit = UINT64_MAX;
    FILE *file = fopen(memberships, "re");
    char *first_version_root = format_text("%s/memory", root);
    char *line = NULL;
    for (size_t size = 0; file && getline(&line, &size, file) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        char *group = strchr(line, '/');
        if (group && strncmp(line, "0::", strlen("0::")) == 0)
            limit = lower(limit, limit_of_group(root, group, "memory.max"));
        else if (group && strstr(line, ":memory:"))
            limit =
                lower(limit, limit_of_group(first_version_root, group, "memory.limit_in_bytes"));
    }
    free(line);
    free(first_version_root);
    if (file)
        fclose(file);
    return limit;
}

uint64_t memory_limit(void) {
    return lower((uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize(),
                 cgroup_memory_limit("/proc/self/cgroup", "/sys/fs/cgroup"));
}
