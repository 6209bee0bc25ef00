/* Adds very many ranges to covers (see ranges.h) on several threads. The ranges for one cover
 * gather in an open batch, which closes when it is full. A merge normalizes the closed batches in
 * parallel, and then adds each to its cover.
 *
 * Which gaps a cover fills depends on the order and grouping of its ranges. So that results do not
 * vary, a batch ends after a fixed count of ranges, whatever the threads and the times of merges.
 */
#ifndef RACETAPE_BASE_RANGE_BATCHES_H
#define RACETAPE_BASE_RANGE_BATCHES_H

#include "analyzer/base/ranges.h"

struct range_slice {
    const struct range *items;
    size_t count;
};

/* Ready when zeroed and given a `cover`. */
struct range_batch {
    struct ranges *cover;
    struct ranges ranges;
    VECTOR(struct range_slice) borrowed; /* The caller's, until the next merge. */
    size_t count;                        /* Of both kinds.*/
    bool is_borrower;                    /* It is among the `borrowers` below. */
};

/* What awaits the next merge. Empty when zeroed. */
struct pending_batches {
    VECTOR(struct range_batch) list; /* The closed ones. */
    VECTOR(struct range_batch *)
    borrowers; /* The open ones that were added to since the last merge. */
};

/* The ranges and the open batch must stay where they are until the next merge. */
void range_batch_add(struct pending_batches *closed, struct range_batch *open,
                     const struct range *ranges, size_t count);

/* The batch is then empty, and may take more. */
void range_batch_close(struct pending_batches *closed, struct range_batch *open);

/* Adds the closed batches to their covers, and frees them. */
void merge_range_batches(struct pending_batches *closed, unsigned threads);

#endif
