#ifndef RACETAPE_DATABASE_LOOKUP_H
#define RACETAPE_DATABASE_LOOKUP_H

#include "analyzer/sql/statements.h"

/* By its number or fingerprint, as a user types it. 0 after a message. */
int64_t find_hazard(struct database *database, const char *name);

#endif
