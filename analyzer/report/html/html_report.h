#ifndef RACETAPE_HTML_HTML_REPORT_H
#define RACETAPE_HTML_HTML_REPORT_H

#include "analyzer/sql/statements.h"

/* One self-contained page, to standard output. */
void print_html_report(struct database *database);

#endif
