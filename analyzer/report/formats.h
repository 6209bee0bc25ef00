/* The printers of reports. Each writes a database to standard output in one format. The database
 * comes from open_with_triage, so a printer can also query the tables of triage/tables.sql.
 *
 * A new format takes a printer that is declared here, and a row of the table in report.c. */
#ifndef RACETAPE_REPORT_FORMATS_H
#define RACETAPE_REPORT_FORMATS_H

#include "analyzer/sql/statements.h"

struct report_paths {
    const char *database; /* Where the user will find it; NULL if it is not kept. */
    const char *source_root;
};

typedef void report_printer(struct database *database, const struct report_paths *paths);

report_printer print_text_report, print_json_report, print_sarif_report, print_html_report;

/* For `racetape diff`. These need a baseline, and compare_digests. */
report_printer print_text_diff, print_json_diff;

#endif
