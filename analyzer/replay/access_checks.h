/* The checks that need no detector. The replay gives them each access of a block, without ranks. */
#ifndef RACETAPE_REPLAY_ACCESS_CHECKS_H
#define RACETAPE_REPLAY_ACCESS_CHECKS_H

#include "analyzer/accesses/races.h"
#include "analyzer/replay/written_bytes.h"

/* Reports an access outside all allocations, or outside the block's shared memory. */
void check_bounds(const struct checked_block *block, const struct access *access);

/* Reports a __syncwarp by lanes that its mask lacks, or an RT_EVENT_WRONG_MASK. */
void check_mask(const struct checked_block *block, unsigned warp, const struct rt_event *event,
                uint32_t site);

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

/* Of one block's memory. Ready when zeroed, and when `written` has begun the block. */
struct unwritten_reads {
    struct written_bytes written;
    VECTOR(struct access) runs; /* Reads whose later repetitions are judged at the epoch's end. */
    VECTOR(struct early_read) early;
    bool has_ended;
};

void unwritten_take_access(struct unwritten_reads *reads, const struct checked_block *block,
                           const struct access *access);
void unwritten_end_epoch(struct unwritten_reads *reads, const struct checked_block *block);

/* Finds the reads for CERTAIN_READ. */
void unwritten_end_unit(struct unwritten_reads *reads);
void unwritten_release(struct unwritten_reads *reads);

#endif
