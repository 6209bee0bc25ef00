/* What the two threads did, from their last meeting before the race to their next. */
#ifndef RACETAPE_EXPLAIN_MOMENTS_H
#define RACETAPE_EXPLAIN_MOMENTS_H

#include "analyzer/explain/encounter.h"
#include "analyzer/explain/explanation.h"

/* Between two meetings, the explanation's first side stands first. */
void list_moments(const struct encounter *encounter, struct explanation *explanation);

#endif
