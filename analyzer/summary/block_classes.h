/* In many launches each block keeps to a few ranges of global memory that no other block touches,
 * and beyond those only reads what none writes. Such blocks are apart: they cannot race with each
 * other. A block's class is a digest of its events, with the addresses in its written ranges
 * counted from their starts and all others left out. Blocks of a class have the same races within
 * themselves, so if one is clean, the others need no check. */
#ifndef RACETAPE_SUMMARY_BLOCK_CLASSES_H
#define RACETAPE_SUMMARY_BLOCK_CLASSES_H

#include "analyzer/summary/known_warps.h"

enum {
    MAX_CLASSED_ACCESSES = 1 << 15,
};

/* The global accesses of one block. Ready when zeroed, and after end_class. */
struct classifier {
    VECTOR(struct global_access) accesses;
    bool has_none;
    struct digester digester;
};

static inline void classify_access(struct classifier *classifier, const struct site *site,
                                   const struct global_access *access) {
    unsigned both = RT_ACCESS_READ | RT_ACCESS_WRITE;
    classifier->has_none |= classifier->accesses.count == MAX_CLASSED_ACCESSES || is_atomic(site) ||
                            (access->flags & both) == both;
    if (!classifier->has_none)
        PUSH(classifier->accesses) = *access;
}

/* Of a block with these normalized lists. Zero if it has no class. */
struct digest end_class(struct classifier *classifier, const struct event_totals *totals,
                        const struct ranges *reads, const struct ranges *writes);

/* What the blocks of a launch have touched so far. Ready when zeroed. */
struct block_ranges {
    struct ranges written;       /* Those of each block, as they are. */
    struct ranges outside_reads; /* What a block reads beyond its own written ranges. */
};

/* For a block that has a class. */
void add_block_ranges(struct block_ranges *all, const struct range *reads, size_t read_count,
                      const struct range *writes, size_t write_count);
bool are_blocks_apart(struct block_ranges *all);
void block_ranges_release(struct block_ranges *all);

#endif
