/* What suppressions and a baseline add to the text reports. These need open_with_triage. */
#ifndef RACETAPE_REPORT_TRIAGE_REPORT_H
#define RACETAPE_REPORT_TRIAGE_REPORT_H

#include "analyzer/sql/statements.h"

/* "1 new, 0 fixed, 2 unchanged", without a newline. */
void print_change_counts(struct database *database);

/* A line for each hazard of both runs that is not suppressed. */
void print_changes(struct database *database, bool with_new);

/* Each suppression with the hazards that it matches. */
void print_suppressed(struct database *database);

#endif
