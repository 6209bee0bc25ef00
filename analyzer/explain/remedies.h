/* Finds the smallest change that removes a race within a launch, by trying them in turn. */
#ifndef RACETAPE_EXPLAIN_REMEDIES_H
#define RACETAPE_EXPLAIN_REMEDIES_H

#include "analyzer/explain/encounter.h"
#include "analyzer/explain/explanation.h"

void explain_encounter(const struct encounter *encounter, const struct witness *witness,
                       struct explanation *explanation);

/* From the witness alone. */
void guess_explanation(const struct witness *witness, enum rt_space space,
                       struct explanation *explanation);

#endif
