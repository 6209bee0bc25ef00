/* Functions on names and paths for racetape's own queries. No view in a database may use them,
 * since other clients lack them. */
#ifndef RACETAPE_TRIAGE_SQL_FUNCTIONS_H
#define RACETAPE_TRIAGE_SQL_FUNCTIONS_H

#include "analyzer/sql/statements.h"

void add_functions(struct database *database);

/* "race in shared memory (RAW)" and the like. The caller frees it. */
char *hazard_title(const char *class_name, const char *kind, const char *space);

#endif
