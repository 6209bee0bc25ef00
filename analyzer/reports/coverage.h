#ifndef RACETAPE_REPORTS_COVERAGE_H
#define RACETAPE_REPORTS_COVERAGE_H

#include "analyzer/database/statements.h"

/* Prints what was recorded, and what keeps a run from being called clean. */
void print_coverage(struct database *database);

#endif
