#include "analyzer/report/triage_report.h"

#include "analyzer/report/printing.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MAX_MATCHES_SHOWN = 10,
};

void print_change_counts(struct database *database) {
    sqlite3_stmt *row = query(database, "SELECT * FROM tally", NO_VALUES);
    if (!next_row(database, row))
        return;
    printf("%" PRId64 " new, %" PRId64 " fixed, %" PRId64 " unchanged", column_number(row, "new"),
           column_number(row, "fixed"), column_number(row, "unchanged"));
    if (column_number(row, "not_covered"))
        printf(", %" PRId64 " not covered", column_number(row, "not_covered"));
    if (column_number(row, "suppressed"))
        printf(", %" PRId64 " suppressed", column_number(row, "suppressed"));
}

void print_changes(struct database *database, bool with_new) {
    const char *separator = with_new ? "" : "\n";
    for (sqlite3_stmt *row = query(database,
                                   "SELECT * FROM changes WHERE change != 'suppressed'"
                                   " AND (? OR change != 'new') ORDER BY position, id",
                                   VALUES(number(with_new)));
         next_row(database, row); separator = "") {
        printf("%s%-11s ", separator, column_text(row, "change"));
        print_column(row, "fingerprint");
        putchar(' ');
        print_in_brief(row);
        fputs(*column_text(row, "why") ? ": " : "", stdout);
        print_column(row, "why");
        putchar('\n');
    }
}

void print_suppressed(struct database *database) {
    const char *heading = "\nSuppressed:\n";
    for (sqlite3_stmt *row = query(
             database,
             "SELECT suppressions_file AS file, suppression AS line, reason,"
             " count(*) AS count, group_concat('#' || hazard, ' ') FILTER (WHERE n <= ?) AS ids"
             " FROM (SELECT *, row_number() OVER (PARTITION BY suppression ORDER BY hazard) n"
             "       FROM matches)"
             " JOIN suppressions ON id = suppression, settings GROUP BY suppression",
             VALUES(number(MAX_MATCHES_SHOWN)));
         next_row(database, row); heading = "") {
        printf("%s  %s", heading, column_text(row, "ids"));
        if (column_number(row, "count") > MAX_MATCHES_SHOWN)
            printf(" and %" PRId64 " more", column_number(row, "count") - MAX_MATCHES_SHOWN);
        fputs(" by ", stdout);
        print_place(row, "");
        fputs(": ", stdout);
        print_column(row, "reason");
        putchar('\n');
    }
}
