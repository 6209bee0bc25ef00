#ifndef RACETAPE_REPORT_EXPLANATION_H
#define RACETAPE_REPORT_EXPLANATION_H

#include "analyzer/sql/statements.h"

/* Of the hazard with this id, to standard output. The database comes from open_with_triage. */
void print_explanation(struct database *database, int64_t id);

#endif
