/* What a recording with --values-at says about races between writes. A clash is a pair of sites
 * that stored different values to one word. A race whose sides were compared without one is an
 * info. */
#ifndef RACETAPE_CHECKS_STORED_VALUES_H
#define RACETAPE_CHECKS_STORED_VALUES_H

#include "analyzer/model/results.h"

struct stored_values {
    const struct probes *probes;
    uint8_t *doubts;           /* For each location of a site. NULL if nothing was compared. */
    struct map clashes[2];     /* Within and between launches: from a finding to 1 + an index. */
    struct map site_locations; /* By the site's frame. */
};

struct stored_values gather_stored_values(const struct recording *recording,
                                          const struct process *process,
                                          const struct launch_result *launches);
void apply_stored_values(const struct stored_values *values, struct findings *findings);
void stored_values_release(struct stored_values *values);

#endif
