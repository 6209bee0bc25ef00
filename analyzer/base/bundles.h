/* Adds very many ranges to covers (see ranges.h) on several threads. The ranges for one cover
 * gather in an open batch, which closes when it is full. A merge normalizes the closed batches in
 * parallel, and then adds each to its cover.
 *
 * Which gaps a cover fills depends on the order and grouping of its ranges. So that results do not
 * vary, a batch ends after a fixed count of ranges, whatever the threads and the times of merges.
 */
#ifndef RACETAPE_BASE_BUNDLES_H
#define RACETAPE_BASE_BUNDLES_H

#include "analyzer/base/ranges.h"

struct range_slice {
    const struct range *items;
    size_t count;
};

/* Ready when zeroed and given a `cover`. */
struct bundle {
    struct ranges *cover;
    struct ranges ranges;
    VECTOR(struct range_slice) borrowed; /* The caller's, until the next merge. */
    size_t count;                        /* Of both kinds.*/
    bool is_borrower;                    /* It is among the `borrowers` below. */
};

/* What awaits the next merge. Empty when zeroed. */
struct bundles {
    VECTOR(struct bundle) list;        /* The closed ones. */
    VECTOR(struct bundle *) borrowers; /* The open ones that were added to since the last merge. */
};

/* The ranges and the open batch must stay where they are until the next merge. */
void bundle_add(struct bundles *closed, struct bundle *open, const struct range *ranges,
                size_t count);

/* The batch is then empty, and may take more. */
void bundle_close(struct bundles *closed, struct bundle *open);

/* Adds the closed batches to their covers, and frees them. */
void bundles_deliver(struct bundles *closed, unsigned threads);

#endif
