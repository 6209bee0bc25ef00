#ifndef RACETAPE_REPORTS_TEXT_REPORT_H
#define RACETAPE_REPORTS_TEXT_REPORT_H

#include "analyzer/database/statements.h"

void print_text_report(struct database *database);

#endif
