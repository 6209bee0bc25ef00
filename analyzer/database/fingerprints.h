/* A fingerprint names a hazard by what stays when a program is run again or its lines move: for
 * each side its role, its function, the text of its line, and its rank among locations that agree
 * in all of these. Without source text, the rank alone tells the lines of a function apart. */
#ifndef RACETAPE_DATABASE_FINGERPRINTS_H
#define RACETAPE_DATABASE_FINGERPRINTS_H

#include "analyzer/model/findings.h"
#include "analyzer/model/locations.h"

struct fingerprinter {
    const struct locations *locations;
    struct trait *traits; /* For each location, from the first fingerprint on. */
    struct map taken;
};

void fingerprinter_init(struct fingerprinter *fingerprinter, const struct locations *locations);
void fingerprinter_release(struct fingerprinter *fingerprinter);

/* Once for each hazard. No two get the same. */
uint64_t fingerprint_of(struct fingerprinter *fingerprinter, const struct finding_key *key);

#endif
