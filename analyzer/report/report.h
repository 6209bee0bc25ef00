/* Prints a database's hazards on standard output, and gives the verdict. */
#ifndef RACETAPE_REPORT_REPORT_H
#define RACETAPE_REPORT_REPORT_H

#include "analyzer/base/exit_status.h"
#include "analyzer/report/formats.h"
#include "analyzer/report/triage/triage.h"

/* The values of --format, as `struct syntax` wants them. */
const char *report_format_name(unsigned index);
const char *diff_format_name(unsigned index);

enum report_format {
    REPORT_TEXT,
    REPORT_JSON,
    REPORT_SARIF,
    REPORT_HTML,
};

struct report_options {
    unsigned format;     /* An index for one of those. */
    bool judges_program; /* Any failure of the program counts, not only a crash or timeout. */
    bool is_diff;
    const char *kept_path; /* Where the user will find the database; NULL if nowhere. */
    const char *source_root;
    bool is_for_each_test; /* That fails. The status is still that of the whole run. */
};

enum exit_status report_database(const char *path, const struct triage *triage,
                                 const struct report_options *options);

/* The same, with the triage loaded for this one report. */
enum exit_status triage_and_report(const char *path, const struct options *triage_options,
                                   const struct report_options *options);

#endif
