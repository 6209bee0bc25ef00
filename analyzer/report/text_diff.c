/* The text of `racetape diff`, and the parts of it that a report with a baseline or with
 * suppressions has too. */
#include "analyzer/report/formats.h"

#include "analyzer/report/printing.h"
#include "analyzer/report/text_sections.h"

#include <inttypes.h>

enum {
    MAX_MATCHES_SHOWN = 10,
};

void print_change_counts(struct database *database) {
    sqlite3_stmt *row = query(database, "SELECT * FROM totals", NO_VALUES);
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
    for (sqlite3_stmt *row =
             query(database,
                   "SELECT * FROM changes WHERE change != 'suppressed'"
                   " AND (?1 OR change != 'new') AND (?1 OR change != 'unchanged'"
                   " OR severity != 'info' AND whose != 'library') ORDER BY position, id",
                   VALUES(number(with_new)));
         next_row(database, row); separator = "") {
        printf("%s%-11s ", separator, column_text(row, "change"));
        print_column(row, "fingerprint");
        putchar(' ');
        print_in_brief(row);
        fputs(strcmp(column_text(row, "whose"), "library") == 0 ? ", inside a library" : "",
              stdout);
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

static bool differs_in(sqlite3_stmt *divergence, const char *difference) {
    return strcmp(column_text(divergence, "difference"), difference) == 0;
}

static void print_divergence(struct database *database, sqlite3_stmt *divergence) {
    int64_t launch = column_number(divergence, "launch");
    int64_t old = column_number(divergence, "old_launch");
    printf(" at launch %" PRId64, launch ? launch : old);
    if (launch && old && launch != old)
        printf(" (%" PRId64 " in the old run)", old);
    if (differs_in(divergence, "unpaired"))
        printf(", which only the %s run has.\n", launch ? "new" : "old");
    else if (differs_in(divergence, "values"))
        puts(", which stored other values.");
    else
        puts(", which stored the same values at other offsets in their allocations.");
    if (launch) {
        print_launch(database, divergence);
        return;
    }
    printf(LABEL, "kernel");
    print_name(column_text(divergence, "kernel"));
    putchar('\n');
}

static void print_earlier_hazards(struct database *database) {
    const char *label = "after";
    for (sqlite3_stmt *row = query(
             database,
             "SELECT * FROM changes WHERE fingerprint IN earlier_hazards ORDER BY position, id",
             NO_VALUES);
         next_row(database, row); label = "") {
        printf(LABEL, label);
        print_column(row, "fingerprint");
        putchar(' ');
        print_in_brief(row);
        putchar('\n');
    }
    if (*label)
        printf(LABEL "no hazard\n", label);
}

static void print_first_divergence(struct database *database) {
    sqlite3_stmt *first = query(database, "SELECT * FROM divergences", NO_VALUES);
    if (!next_row(database, first))
        return;
    fputs("\nThe runs part", stdout);
    print_divergence(database, first);
    print_earlier_hazards(database);
    /* A program's own allocator may have moved a buffer within an allocation. */
    sqlite3_stmt *later =
        query(database, "SELECT * FROM divergences WHERE difference = 'values'", NO_VALUES);
    if (differs_in(first, "values") || !next_row(database, later))
        return;
    fputs("\nTheir values first differ", stdout);
    print_divergence(database, later);
}

/* Nothing unless one of the runs has digests. */
static void print_digests(struct database *database) {
    sqlite3_stmt *totals =
        query(database,
              "SELECT (SELECT count(*) FROM pairs WHERE difference = 'same') AS same,"
              " (SELECT count(*) FROM pairs WHERE difference = 'unknown') AS unknown,"
              " (SELECT count(*) FROM divergences) AS different,"
              " EXISTS (SELECT 1 FROM main.launch_digests)"
              " + EXISTS (SELECT 1 FROM baseline.launch_digests) AS runs",
              NO_VALUES);
    if (!next_row(database, totals) || !column_number(totals, "runs"))
        return;
    if (column_number(totals, "runs") == 1) {
        puts("\nDigests: only one run has them; record both with --digests");
        return;
    }
    fputs("\nDigests: ", stdout);
    print_count(column_number(totals, "same"), "launch stored the same",
                "launches stored the same");
    printf(", %" PRId64 " did not", column_number(totals, "different"));
    if (column_number(totals, "unknown"))
        printf(", and %" PRId64 " cannot be compared", column_number(totals, "unknown"));
    putchar('\n');
    print_first_divergence(database);
}

void print_text_diff(struct database *database, const struct report_paths *paths) {
    (void)paths;
    fputs("Summary: ", stdout);
    print_change_counts(database);
    putchar('\n');
    print_changes(database, true);
    print_digests(database);
    print_coverage(database);
    print_suppressed(database);
}
