#ifndef RACETAPE_REPORT_TEXT_REPORT_H
#define RACETAPE_REPORT_TEXT_REPORT_H

#include "analyzer/sql/statements.h"

/* `kept_path` is where the user will find the database; NULL if nowhere. */
void print_text_report(struct database *database, const char *kept_path);

#endif
