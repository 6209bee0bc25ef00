#include "analyzer/report/overview.h"

#include "analyzer/report/printing.h"
#include "analyzer/report/triage_report.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MAX_HAZARDS_TO_READ = 20,
    MAX_NAMES_SHOWN = 10,
};

static const unsigned char worst_kernels[] = {
#include "analyzer/report/worst_kernels.sql.inc"
};

static void print_severities(sqlite3_stmt *row) {
    print_count(column_number(row, "errors"), "error, ", "errors, ");
    print_count(column_number(row, "warnings"), "warning, ", "warnings, ");
    print_count(column_number(row, "infos"), "info", "infos");
}

void print_summary(struct database *database) {
    sqlite3_stmt *row =
        query(database,
              "SELECT command, exit_status, launches, kernels, unchecked_kernels,"
              " left_out_launches, stopped_at_limit, whole, timed_out, baseline_file,"
              " tally.* FROM summary, tally, settings",
              NO_VALUES);
    if (!next_row(database, row))
        return;
    fputs("Summary: ", stdout);
    print_severities(row);
    fputs(" in ", stdout);
    print_count(column_number(row, "launches"), "launch of ", "launches of ");
    print_count(column_number(row, "kernels"), "kernel", "kernels");
    if (column_number(row, "suppressed"))
        printf("; %" PRId64 " suppressed", column_number(row, "suppressed"));
    if (column_number(row, "unchecked_kernels") > 0)
        printf("; %" PRId64 " unchecked", column_number(row, "unchecked_kernels"));
    if (column_number(row, "left_out_launches") > 0)
        printf("; %" PRId64 " left out", column_number(row, "left_out_launches"));
    if (column_number(row, "stopped_at_limit"))
        fputs("; stopped at the size limit", stdout);
    if (!column_number(row, "whole"))
        fputs("; the trace is not whole", stdout);
    if (*column_text(row, "baseline_file")) {
        fputs("\nBaseline: ", stdout);
        print_change_counts(database);
    }
    fputs("\nProgram: ", stdout);
    print_column(row, "command");
    if (column_number(row, "timed_out"))
        fputs(" (ended at the timeout)", stdout);
    else if (column_number(row, "exit_status") != 0)
        printf(" (failed with status %" PRId64 ")", column_number(row, "exit_status"));
    putchar('\n');
}

void print_worst_kernels(struct database *database) {
    const char *heading = "\nWhere to start:\n";
    int64_t names = 0;
    for (sqlite3_stmt *row =
             query(database, (const char *)worst_kernels, VALUES(number(MAX_NAMES_SHOWN)));
         next_row(database, row) && column_number(row, "hazards") > MAX_HAZARDS_TO_READ;
         heading = "") {
        printf("%s  #%-6" PRId64 " ", heading, column_number(row, "first"));
        print_severities(row);
        fputs(" in ", stdout);
        print_name(column_text(row, "name"));
        putchar('\n');
        names = column_number(row, "names");
    }
    if (names > MAX_NAMES_SHOWN)
        printf("  and %" PRId64 " more, which the view hazards_by_kernel lists\n",
               names - MAX_NAMES_SHOWN);
}
