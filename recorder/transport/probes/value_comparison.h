/* Compares the values that a launch stores at chosen sites, with each other and with those of other
 * launches, and writes a record for each pair of sites that clash. */
#ifndef RACETAPE_PROBES_VALUE_COMPARISON_H
#define RACETAPE_PROBES_VALUE_COMPARISON_H

#include "recorder/transport/probes/store_history.h"
#include "support/map.h"

/* Ready when zeroed and given the first two. */
struct comparison {
    uint64_t launch, kernel;
    struct stores stores;
    struct map clashes[2]; /* Sets of pairs of sites: within the launch, and with others. */
    bool has_divergent_barriers, has_failed;
};

/* A packet of PROBE_COMPARE or PROBE_BARRIER. */
void comparison_take(struct comparison *comparison, const uint64_t *packet, size_t words);

/* Once it has had all packets. */
void comparison_write(const struct comparison *comparison);

void comparison_release(struct comparison *comparison);

#endif
