#ifndef RACETAPE_REPORTS_STALLS_H
#define RACETAPE_REPORTS_STALLS_H

#include "analyzer/database/statements.h"

/* Prints the launches that had not ended, and which threads waited at which barrier. */
void print_stalls(struct database *database);

#endif
