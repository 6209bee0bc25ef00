/* Whose hazard it is, which decides whether it fails a run. racetape-libraries(7) has the rules. */
#ifndef RACETAPE_DATABASE_ATTRIBUTION_H
#define RACETAPE_DATABASE_ATTRIBUTION_H

#include "analyzer/model/results.h"

enum owner {
    OWNER_USER,    /* A side is in the user's code. */
    OWNER_CALLER,  /* All are in other code, but its caller can have caused the hazard. */
    OWNER_LIBRARY, /* It lies wholly inside other code. */
};

struct attribution {
    enum owner owner;
    char *library;     /* NULL unless one holds all sides and their order. The caller frees it. */
    uint32_t caller;   /* The user's line that led to other code, or 0. */
    const char *known; /* Its heading in racetape-libraries(7), or NULL. */
    const char *fix;   /* Takes the place of one that would edit other code. Otherwise NULL. */
};

struct attribution attribute_hazard(const struct locations *locations,
                                    const struct finding *finding);

/* The gaps that, in this launch, would hide nothing that its caller can get wrong. */
uint32_t internal_gaps(const struct results *results, const struct launch *launch);

#endif
