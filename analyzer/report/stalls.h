#ifndef RACETAPE_REPORT_STALLS_H
#define RACETAPE_REPORT_STALLS_H

#include "analyzer/sql/statements.h"

/* Prints the launches that had not ended, and which threads waited at which barrier. */
void print_stalls(struct database *database);

#endif
