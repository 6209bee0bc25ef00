/* The checks that need no detector. The replay gives them each access of a block, without ranks. */
#ifndef RACETAPE_REPLAY_ACCESS_CHECKS_H
#define RACETAPE_REPLAY_ACCESS_CHECKS_H

#include "analyzer/accesses/races.h"

/* Reports an access outside all allocations, or outside the block's shared memory. */
void check_bounds(const struct checked_block *block, const struct access *access);

/* Whether a site runs from one allocation into its neighbour shows only in the whole launch. So the
 * blocks gather their uses, these are merged, and the last function reports. */
void gather_uses(const struct checked_block *block, const struct access *access);
void merge_uses(struct allocation_uses *all, const struct allocation_uses *more);
void report_overruns(const struct launch_facts *facts, struct check_result *result);

/* A read is reported if it has a whole word that nothing wrote: less is likely to be padding.
 * Structs with wide members are copied through global memory, while the compiler joins loads of
 * single words from shared arrays. */
enum {
    SHARED_WORD_BYTES = 4,
    GLOBAL_WORD_BYTES = 8,
};

enum {
    MAX_SHARED_BYTES = 1 << 18,
    BYTES_PER_MASK = 64,
};

/* What a block has written, with a bit for each byte. Ready when zeroed. */
struct unwritten_reads {
    struct range shared; /* What is checked of shared memory, as accesses name it. */
    uint64_t shared_masks[MAX_SHARED_BYTES / BYTES_PER_MASK];
    VECTOR(uint64_t) global_masks;
    struct map global_index;
    struct range longest;       /* That was found to be all written, which spares most searches. */
    VECTOR(struct access) runs; /* Reads whose later repetitions are judged at the epoch's end. */
};

void unwritten_begin_block(struct unwritten_reads *reads, const struct launch_facts *facts);
void unwritten_take_access(struct unwritten_reads *reads, const struct checked_block *block,
                           const struct access *access);
void unwritten_end_epoch(struct unwritten_reads *reads, const struct checked_block *block);
void unwritten_release(struct unwritten_reads *reads);

#endif
