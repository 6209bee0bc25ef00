/* Explains a race between launches, copies and other work. */
#ifndef RACETAPE_EXPLAIN_WORKS_H
#define RACETAPE_EXPLAIN_WORKS_H

#include "analyzer/explain/explanation.h"
#include "analyzer/order/timeline.h"

/* Two works that race, in the order of their submission. */
struct racing_works {
    const struct timeline *timeline;
    const struct work *works[2];
    struct party parties[2];
    struct range bytes;
    bool overtakes; /* Only its kernel's grid wait would order the second. */
};

void explain_works(const struct racing_works *pair, struct explanation *explanation);

/* For each pair of the hazard: notes whether the explanation's remedy would order it too. */
void try_remedy_on_works(const struct racing_works *pair, const struct witness *witness,
                         struct explanation *explanation);

#endif
