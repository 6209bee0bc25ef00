#include "analyzer/report/report.h"

#include "analyzer/base/source_paths.h"
#include "analyzer/base/text.h"
#include "analyzer/report/coverage.h"
#include "analyzer/report/html/html_report.h"
#include "analyzer/report/partings.h"
#include "analyzer/report/text_report.h"
#include "analyzer/report/triage_report.h"

#include <stdio.h>
#include <string.h>

static const unsigned char json_report[] = {
#include "analyzer/report/json_report.sql.inc"
};
static const unsigned char json_hazards[] = {
#include "analyzer/report/json_hazards.sql.inc"
};
static const unsigned char json_stacks[] = {
#include "analyzer/report/json_stacks.sql.inc"
};
static const unsigned char json_diff[] = {
#include "analyzer/report/json_diff.sql.inc"
};
static const unsigned char sarif_report[] = {
#include "analyzer/report/sarif_report.sql.inc"
};

static void print_document(struct database *database, sqlite3_stmt *row) {
    if (!next_row(database, row))
        return;
    print_json_text(column_text(row, "report"));
    putchar('\n');
}

/* Row by row, since SQLite would copy one large text several times. */
static void print_json_report(struct database *database) {
    sqlite3_stmt *row = query(database, (const char *)json_report, NO_VALUES);
    if (!next_row(database, row))
        return;
    char *head = not_null(strdup(column_text(row, "report")));
    *strrchr(head, '}') = '\0';
    print_json_text(head);
    free(head);
    fputs(",\"hazards\":[", stdout);
    row = query(database, (const char *)json_hazards, NO_VALUES);
    for (const char *separator = ""; next_row(database, row); separator = ",") {
        fputs(separator, stdout);
        print_json_text(column_text(row, "hazard"));
    }
    puts("]}");
}

static void print_sarif_report(struct database *database, const char *source_root) {
    char *root = absolute_path(source_root);
    print_document(database, query(database, (const char *)sarif_report,
                                   VALUES(text(root), text(PACKAGE_VERSION))));
    free(root);
}

static void print_text_diff(struct database *database) {
    fputs("Summary: ", stdout);
    print_change_counts(database);
    putchar('\n');
    print_changes(database, true);
    print_partings(database);
    print_coverage(database);
    print_suppressed(database);
}

static void print_report(struct database *database, const struct report_options *options) {
    if (options->is_diff)
        find_partings(database);
    if (options->format == REPORT_JSON)
        execute_script(database, (const char *)json_stacks);
    if (options->format == REPORT_JSON && options->is_diff)
        print_document(database, query(database, (const char *)json_diff, NO_VALUES));
    else if (options->format == REPORT_JSON)
        print_json_report(database);
    else if (options->format == REPORT_SARIF)
        print_sarif_report(database, options->source_root);
    else if (options->format == REPORT_HTML)
        print_html_report(database);
    else if (options->is_diff)
        print_text_diff(database);
    else
        print_text_report(database, options->kept_path);
}

/* The status of a run in which no hazard fails. */
static enum exit_status judge_coverage(struct database *database,
                                       const struct report_options *options) {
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

enum exit_status report_database(const char *path, const struct triage *triage,
                                 const struct report_options *options) {
    struct database database;
    enum exit_status status = EXIT_TROUBLE;
    if (open_with_triage(&database, path, triage)) {
        note_unused_suppressions(&database);
        print_report(&database, options);
        status = has_failing_hazards(&database) ? EXIT_HAZARDS : judge_coverage(&database, options);
    }
    return database_close(&database) ? status : EXIT_TROUBLE;
}

enum exit_status triage_and_report(const char *path, const struct triage_options *triage_options,
                                   const struct report_options *options) {
    struct triage triage;
    enum exit_status status = triage_load(&triage, triage_options)
                                  ? report_database(path, &triage, options)
                                  : EXIT_TROUBLE;
    triage_release(&triage);
    return status;
}
