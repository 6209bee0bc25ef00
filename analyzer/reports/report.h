/* Prints a database's hazards on standard output, and gives the verdict. */
#ifndef RACETAPE_REPORTS_REPORT_H
#define RACETAPE_REPORTS_REPORT_H

#include "analyzer/base/exit_status.h"
#include "analyzer/database/statements.h"

enum report_format {
    REPORT_TEXT,
    REPORT_JSON,
    REPORT_HTML,
};

struct report_options {
    enum report_format format;
    bool allow_unchecked;
    bool judges_program; /* A program that failed changes the exit status. */
};

enum exit_status report_database(const char *path, const struct report_options *options);

/* The status of a run in which nothing was found. */
enum exit_status judge_coverage(struct database *database, const struct report_options *options);

#endif
