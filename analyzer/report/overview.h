/* The head of the text report. These need open_with_triage. */
#ifndef RACETAPE_REPORT_OVERVIEW_H
#define RACETAPE_REPORT_OVERVIEW_H

#include "analyzer/sql/statements.h"

void print_summary(struct database *database);

/* If there are too many hazards to read, the kernels and libraries to start with. */
void print_worst_kernels(struct database *database);

#endif
