#include "analyzer/reports/report.h"

#include "analyzer/database/files.h"
#include "analyzer/html/html_report.h"
#include "analyzer/reports/text_report.h"

#include <stdio.h>

static const unsigned char json_report[] = {
#include "analyzer/reports/json_report.sql.inc"
};

static void print_json_report(struct database *database) {
    sqlite3_stmt *row = query(database, (const char *)json_report, NO_VALUES);
    if (next_row(database, row))
        puts(column_text(row, "report"));
}

enum exit_status judge_coverage(struct database *database, const struct report_options *options) {
    sqlite3_stmt *row = query(database, "SELECT * FROM summary", NO_VALUES);
    if (!next_row(database, row))
        return EXIT_TROUBLE;
    if (!column_number(row, "whole"))
        return EXIT_INCOMPLETE;
    if (options->judges_program && column_number(row, "exit_status") != 0)
        return EXIT_PROGRAM_FAILED;
    bool has_gaps =
        (column_number(row, "unchecked_kernels") > 0 || column_number(row, "stopped_at_limit")) &&
        !options->allow_unchecked;
    return has_gaps || column_number(row, "launches") == 0 ? EXIT_INCOMPLETE : EXIT_CLEAN;
}

enum exit_status report_database(const char *path, const struct report_options *options) {
    struct database database;
    enum exit_status status = EXIT_TROUBLE;
    if (database_open(&database, path)) {
        execute(&database,
                "CREATE TEMP VIEW standings AS"
                " SELECT id AS hazard, NULL AS suppressed, NULL AS change FROM findings",
                NO_VALUES);
        if (options->format == REPORT_JSON)
            print_json_report(&database);
        else if (options->format == REPORT_HTML)
            print_html_report(&database);
        else
            print_text_report(&database);
        status = execute(&database, "SELECT errors + warnings FROM summary", NO_VALUES) > 0
                     ? EXIT_HAZARDS
                     : judge_coverage(&database, options);
    }
    return database_close(&database) ? status : EXIT_TROUBLE;
}
