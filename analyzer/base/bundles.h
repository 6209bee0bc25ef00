/* Brings very many ranges into covers on several threads. A cover depends on the order in which its
 * ranges come, so they are cut into bundles by their count alone, and never by thread or time. */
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
    VECTOR(struct range_slice) borrowed; /* These follow, but are not copied yet. */
    size_t count;                        /* Of both. */
    bool is_borrower;
};

/* Those that are closed. Empty when zeroed. */
struct bundles {
    VECTOR(struct bundle) list;
    VECTOR(struct bundle *) borrowers; /* The open ones that were added to since the delivery. */
};

/* The ranges and the bundle stay where they are until the next delivery. */
void bundle_add(struct bundles *closed, struct bundle *open, const struct range *ranges,
                size_t count);

/* The bundle is then empty, and may take more. */
void bundle_close(struct bundles *closed, struct bundle *open);

/* Adds them to their covers, and frees them. */
void bundles_deliver(struct bundles *closed, unsigned threads);

#endif
