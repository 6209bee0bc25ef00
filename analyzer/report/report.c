#include "analyzer/report/report.h"

#include "support/message.h"

#include <assert.h>

struct format {
    const char *name;
    report_printer *print;
};

/* The values of --format, with the default first. */
static const struct format report_formats[] = {
    {"text", print_text_report},
    {"json", print_json_report},
    {"sarif", print_sarif_report},
    {"html", print_html_report},
};
static const struct format diff_formats[] = {
    {"text", print_text_diff},
    {"json", print_json_diff},
};

const char *report_format_name(unsigned index) {
    return index < COUNT_OF(report_formats) ? report_formats[index].name : NULL;
}

const char *diff_format_name(unsigned index) {
    return index < COUNT_OF(diff_formats) ? diff_formats[index].name : NULL;
}

static void print_report(struct database *database, const void *context) {
    const struct report_options *options = context;
    assert((options->is_diff ? diff_format_name : report_format_name)(options->format));
    if (options->is_diff)
        compare_digests(database);
    (options->is_diff ? diff_formats : report_formats)[options->format].print(
        database, &(struct report_paths){options->kept_path, options->source_root});
}

/* The status of a run in which no hazard fails. */
static enum exit_status judge_coverage(struct database *database,
                                       const struct report_options *options) {
    sqlite3_stmt *row = query(database, "SELECT * FROM summary, program, completeness", NO_VALUES);
    if (!next_row(database, row))
        return EXIT_TROUBLE;
    if (!column_number(row, "whole"))
        return EXIT_INCOMPLETE;
    if (column_number(row, options->judges_program ? "exit_status" : "is_cut_short"))
        return EXIT_PROGRAM_FAILED;
    return column_number(row, "is_incomplete") ? EXIT_INCOMPLETE : EXIT_CLEAN;
}

enum exit_status report_database(const char *path, const struct triage *triage,
                                 const struct report_options *options) {
    struct database database;
    enum exit_status status = EXIT_TROUBLE;
    if (open_with_triage(&database, path, triage)) {
        note_unused_suppressions(&database);
        status = has_failing_hazards(&database) ? EXIT_HAZARDS : judge_coverage(&database, options);
        if (options->is_for_each_test)
            visit_failing_tests(&database, print_report, options);
        else
            print_report(&database, options);
    }
    return database_close(&database) ? status : EXIT_TROUBLE;
}

enum exit_status triage_and_report(const char *path, const struct options *triage_options,
                                   const struct report_options *options) {
    struct triage triage;
    enum exit_status status = triage_load(&triage, triage_options)
                                  ? report_database(path, &triage, options)
                                  : EXIT_TROUBLE;
    triage_release(&triage);
    return status;
}
