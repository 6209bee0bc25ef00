#ifndef RACETAPE_REPORT_COVERAGE_H
#define RACETAPE_REPORT_COVERAGE_H

#include "analyzer/sql/statements.h"

/* Prints what was recorded, and what keeps a run from being called clean. */
void print_coverage(struct database *database);

#endif
