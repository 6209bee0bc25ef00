/* The words for remedies and moments. wording.c fills in the names in braces. */
#ifndef RACETAPE_EXPLAIN_PHRASES_H
#define RACETAPE_EXPLAIN_PHRASES_H

#include "analyzer/explain/explanation.h"

struct phrases {
    const char *name; /* For the database. */
    const char *why, *fix;
};

/* For any class of hazard. */
const struct phrases *phrases_for(const struct finding_key *key, const struct witness *witness);

/* What a thread calls to end the accesses of an agent. */
const char *wait_phrase(uint8_t agent);

/* Not for MOMENT_CONFLICT. */
const char *moment_phrase(enum moment_kind kind);

#endif
