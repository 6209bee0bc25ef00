/* Groups the hazards that one fix removes. Each group is known by its cause: the hazard that the
 * others follow from, or else its first. */
#ifndef RACETAPE_DATABASE_CAUSES_H
#define RACETAPE_DATABASE_CAUSES_H

#include "analyzer/database/attribution.h"
#include "analyzer/database/variables.h"

struct grouped_hazard {
    const struct finding *finding;
    enum owner owner;
    struct variable variable; /* Of its best witness, without the name. */
    size_t cause;             /* An index, which may be its own. */
};

/* Sets the causes. The most severe hazards must come first. */
void find_causes(const struct locations *locations, struct grouped_hazard *hazards, size_t count);

#endif
