/* The protection of pinned and managed pages. A page is closed to writes while outstanding work
 * reads it, and to all accesses while such work may write it. Every function is thread-safe, and
 * all but pages_add may be called in a signal handler.
 *
 * The driver holds the GPU to a managed page's permissions, so those are closed with a protection
 * key, which binds only the processor. */
#ifndef RACETAPE_HOST_PAGES_H
#define RACETAPE_HOST_PAGES_H

#include <stdbool.h>
#include <stdint.h>

enum {
    PAGE_BYTES = 4096,
};

/* It stands for all pages that it touches. */
struct extent {
    uintptr_t start, end;
};

static inline struct extent common_extent(struct extent a, struct extent b) {
    return (struct extent){a.start > b.start ? a.start : b.start, a.end < b.end ? a.end : b.end};
}

static inline bool is_empty(struct extent extent) {
    return extent.start >= extent.end;
}

static inline void *pointer_to(uintptr_t address) {
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* From now on, the child of a fork has all pages open. */
void pages_start(void);

/* Only the pages of an allocation are ever closed. Allocations may share a page. False for managed
 * memory if there are no protection keys. */
bool pages_add(struct extent extent, bool is_managed);
void pages_remove(struct extent extent);
bool has_watched_page(struct extent extent);

/* One more or one fewer work uses the pages. Unless `change` is negative, it ends pages_open. */
void pages_count_use(struct extent extent, bool writes, int change);

/* The same for all managed pages. */
void pages_count_managed_use(int change);

/* A hold keeps pages open until it is released. That tells whether any is in use. */
void pages_hold(struct extent extent);
bool pages_release(struct extent extent);
bool has_held_pages(void);

/* Until their next use. Returns what it has opened, which for managed memory may be more. */
struct extent pages_open(struct extent extent);

/* For good. */
void pages_open_all(void);

/* The part of the address's allocation within an aligned block of at least 2^order pages. */
struct extent block_around(uintptr_t address, unsigned order);

/* Whether the page is closed. If not, `changes` tells whether it may have been a moment ago: it
 * rises with each change of any page's protection. */
bool is_page_closed(uintptr_t address, uint64_t *changes);

#endif
