/* What the patches must know of a kernel's machine code, as a hash table. A note describes a site,
 * or the passage from one site to the next: the instructions on the way that have no callback. */
#ifndef RACETAPE_ABI_SITE_ANNOTATIONS_H
#define RACETAPE_ABI_SITE_ANNOTATIONS_H

#include "racetape/tokens.h"

/* In the place of a site. No code lies at their addresses. */
enum {
    THE_SITE_ITSELF = 0,
    KERNEL_START = 1,
};

enum site_note {
    SITE_STARTS_PATHS = 1 << 0,
    SITE_PUBLISHES = 1 << 1,
    SITE_OBSERVES = 1 << 2,
    SITE_ACQUIRES = 1 << 3, /* Within the block, which takes no instruction. */
    SITE_MERGED = 1 << 4,   /* The highest of some lanes may make this atomic for them all. */
    SITE_ARRIVES = 1 << 5,  /* At an mbarrier, and counts. */
    SITE_MAY_BE_SIGNALLED = 1 << 6, /* A barrier in a kernel that has a bar.arrive. */
};
#define SITE_SIGNALS                                                                               \
    16, 16 /* The barriers of each bar.arrive that may come before the next site. */

/* A passage's numbers are unary, so that OR and AND give the most and the least of several. */
#define PATH_RELEASES 0, 4 /* Scopes */
#define PATH_ACQUIRES 4, 4
#define PATH_COMMITS 8, 4 /* Of bulk copies; the last bit stands for any number. */
#define PATH_POSSIBLE 0, 12
#define PATH_CERTAIN 12, 12
#define PATH_EXISTS 24, 1

struct note {
    uint64_t key;
    uint64_t value;
};

/* Its notes follow it, and some of them are empty. */
struct note_table {
    uint32_t presence; /* See tables.cuh. */
    uint32_t capacity; /* A power of two. */
    uint32_t signalled_barriers;
    uint32_t signals_any_barrier; /* A bar.arrive has its barrier in a register. */
};

RT_INLINE uint64_t note_key(uint32_t from, uint32_t to) {
    return (uint64_t)from << 32 | to;
}

/* Of the key's note, or of the empty one where it belongs. */
RT_INLINE uint32_t note_index(const struct note_table *table, uint64_t key) {
    const struct note *notes = (const struct note *)(table + 1);
    uint32_t index = (uint32_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> 40);
    for (;; index++) {
        index &= table->capacity - 1;
        if (notes[index].key == key || !notes[index].key)
            return index;
    }
}

RT_INLINE uint32_t find_note(const struct note_table *table, uint32_t from, uint32_t to) {
    return (uint32_t)((const struct note *)(table + 1))[note_index(table, note_key(from, to))]
        .value;
}

#endif
