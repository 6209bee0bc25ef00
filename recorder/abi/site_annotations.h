/* Site annotations: what the binary engine's patches must know of a kernel's machine code. The
 * host finds them in the cubin (recorder/code/cubin/annotations.c), and the GPU looks them up in
 * an open hash table whose key is a pair of sites.
 *
 * The key (THE_SITE_ITSELF, site) gives flags of that site. The key (from, to) gives a summary
 * of the paths from one site to the next: the fences and commits on the way, which have no
 * callback. The table is never more than half full, so every search ends. */
#ifndef RACETAPE_ABI_SITE_ANNOTATIONS_H
#define RACETAPE_ABI_SITE_ANNOTATIONS_H

#include "racetape/tokens.h"

/* These stand for a site in a key. No code lies at their addresses. */
enum {
    THE_SITE_ITSELF = 0,
    KERNEL_START = 1,
    /* The descriptor of a wgmma's operand, as in racetape/matrices.h. In place of its start it has
     * the shape, without the groups. */
    OPERAND_A = 2,
    OPERAND_B = 3,
    /* For a site that PATH_HAS_NARROW_MASK leads to: the collective's site, and above it its mask.
     */
    NARROW_MASK = 4,
    EXPECTED_BYTES = 5, /* By an instruction on an mbarrier. */
};

/* The groups that a wait may be for. Machine code has one instruction for all. */
enum awaited_groups {
    AWAITS_COPIES = 1 << 0,
    AWAITS_BULK_READS = 1 << 1,
    AWAITS_BULK_WRITES = 1 << 2,
};

enum site_flag {
    SITE_STARTS_PATHS = 1 << 0, /* Some key has it as `from`. */
    SITE_PUBLISHES = 1 << 1,    /* It takes a ticket before its write. */
    SITE_OBSERVES = 1 << 2,     /* It takes one after its read. */
    SITE_ACQUIRES = 1 << 3,     /* Within the block, which takes no instruction. */
    SITE_MERGED = 1 << 4,       /* The highest of some lanes may make this atomic for them all. */
    SITE_ARRIVES = 1 << 5,      /* At an mbarrier, and counts. */
    SITE_MAY_BE_SIGNALLED = 1 << 6, /* A barrier in a kernel that has a bar.arrive. */
    SITE_COUNTS_BYTES = 1 << 7,     /* All that the kernel expects and transfers is known. */
};
#define SITE_AWAITS 8, 3 /* enum awaited_groups, if the wait may be for bulk copies. */
#define SITE_PROXIES_BEFORE_SIGNAL 11, 2 /* The spaces of the proxy fences before a bar.arrive. */
/* The barriers of each bar.arrive that may come before the next site. */
#define SITE_SIGNALS 16, 16

/* The numbers in a summary are unary, so that OR and AND give the most and the least of several. */
#define PATH_RELEASES 0, 4 /* Scopes */
#define PATH_ACQUIRES 4, 4
#define PATH_COMMITS 8, 4          /* Of bulk copies; the last bit stands for any number. */
#define PATH_PROXIES 12, 2         /* The spaces of proxy fences, as a mask. */
#define PATH_HAS_NARROW_MASK 14, 1 /* A collective whose mask lacks some lanes. */
#define PATH_POSSIBLE 0, 15        /* All those, on some path. */
#define PATH_CERTAIN 15, 15        /* The same, on every path. */
#define PATH_EXISTS 30, 1

struct annotation {
    uint64_t key;
    uint64_t value;
};

/* Its entries follow it. An empty one has the key 0. */
struct annotation_table {
    uint32_t presence; /* See recorder/device/annotations.cuh. */
    uint32_t capacity; /* A power of two. */
    uint32_t signalled_barriers;
    uint32_t signals_any_barrier; /* A bar.arrive has its barrier in a register. */
};

RT_INLINE uint64_t annotation_key(uint32_t from, uint32_t to) {
    return (uint64_t)from << 32 | to;
}

/* The index of the key's entry, or of the empty one where it belongs. */
RT_INLINE uint32_t annotation_index(const struct annotation_table *table, uint64_t key) {
    const struct annotation *entries = (const struct annotation *)(table + 1);
    uint32_t index = (uint32_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> 40);
    for (;; index++) {
        index &= table->capacity - 1;
        if (entries[index].key == key || !entries[index].key)
            return index;
    }
}

RT_INLINE uint64_t find_wide_annotation(const struct annotation_table *table, uint32_t from,
                                        uint32_t to) {
    return ((const struct annotation *)(table +
                                        1))[annotation_index(table, annotation_key(from, to))]
        .value;
}

RT_INLINE uint32_t find_annotation(const struct annotation_table *table, uint32_t from,
                                   uint32_t to) {
    return (uint32_t)find_wide_annotation(table, from, to);
}

#endif
