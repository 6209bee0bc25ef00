/* A block's areas are the ranges that the extents of its sites form where they overlap or adjoin,
 * as far as it writes there. Its class is a digest of its events, with the addresses in its areas
 * counted from their starts, and all other global addresses left out. Blocks of a class have the
 * same races within themselves, so if one is clean, the others need no replay.
 *
 * That leaves the races between blocks. Blocks are apart if none touches what another writes, and
 * then there are none. Otherwise the search takes the spans of the clean block, moved to the areas
 * of each other. */
#ifndef RACETAPE_SUMMARY_BLOCK_CLASSES_H
#define RACETAPE_SUMMARY_BLOCK_CLASSES_H

#include "analyzer/base/range_batches.h"
#include "analyzer/summary/known_warps.h"

enum {
    MAX_CLASSED_ACCESSES = 1 << 15,
};

/* Of one block. Ready when zeroed, and after end_class. */
struct classifier {
    VECTOR(struct global_access) accesses;
    bool has_none;
    struct ranges areas; /* The user adds the extent of each site. */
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

struct block_class {
    struct digest id; /* Zero if it has none. */
    bool has_many_areas;
    struct range areas[MAX_MOVED_AREAS]; /* Otherwise these, and then empty ones. */
};

/* `writes` is normalized. */
struct block_class end_class(struct classifier *classifier, const struct event_totals *totals,
                             const struct ranges *writes);
void classifier_release(struct classifier *classifier);

/* What the blocks of a launch have shown so far. Ready when zeroed. */
struct launch_classes {
    VECTOR(struct block_class) list; /* As their first blocks have them. */
    struct digest_table class_index;
    VECTOR(struct counted_block) blocks; /* By their indexes. */
    VECTOR(uint64_t) starts;             /* Of the blocks' areas. */
    bool lacks_class, has_scattered_block;
    struct ranges written;       /* Those of each block, as they are. */
    struct ranges beyond_writes; /* What a block reads beyond its own written ranges. */
    struct ranges beyond_areas;
};

/* The ranges are normalized. */
void count_block(struct launch_classes *classes, uint32_t index, const struct block_class *block,
                 struct range_slice reads, struct range_slice writes);

/* As end_class gave it, once the classes have been judged to be of use. */
struct block_class class_of_block(const struct launch_classes *classes, size_t index);

/* For a complete summary with each block once. If classes will spare replays, it sets
 * `are_blocks_apart` or fills `areas`. */
void judge_classes(struct launch_classes *classes, struct summary *summary);
void launch_classes_release(struct launch_classes *classes);

#endif
