/* The sections of the text report. The text of `racetape diff` has some of them too. */
#ifndef RACETAPE_REPORT_TEXT_SECTIONS_H
#define RACETAPE_REPORT_TEXT_SECTIONS_H

#include "analyzer/sql/statements.h"

/* What was recorded, and what keeps a run from being called clean. */
void print_coverage(struct database *database);

/* From a row of the view shown_hazards. */
void print_hazard(struct database *database, sqlite3_stmt *hazard);

/* "1 new, 0 fixed, 2 unchanged", without a newline. */
void print_change_counts(struct database *database);

/* A line for each hazard of both runs that is not suppressed. */
void print_changes(struct database *database, bool with_new);

/* Each suppression with the hazards that it matches. */
void print_suppressed(struct database *database);

#endif
