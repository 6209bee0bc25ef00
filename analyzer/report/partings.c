#include "analyzer/report/partings.h"

#include "analyzer/report/printing.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const unsigned char partings[] = {
#include "analyzer/report/partings.sql.inc"
};

void find_partings(struct database *database) {
    execute_script(database, (const char *)partings);
}

static bool differs_in(sqlite3_stmt *parting, const char *difference) {
    return strcmp(column_text(parting, "difference"), difference) == 0;
}

static void print_parting(struct database *database, sqlite3_stmt *parting) {
    int64_t launch = column_number(parting, "launch");
    int64_t old = column_number(parting, "old_launch");
    printf(" at launch %" PRId64, launch ? launch : old);
    if (launch && old && launch != old)
        printf(" (%" PRId64 " in the old run)", old);
    if (differs_in(parting, "unpaired"))
        printf(", which only the %s run has.\n", launch ? "new" : "old");
    else if (differs_in(parting, "values"))
        puts(", which stored other values.");
    else
        puts(", which stored the same values at other offsets in their allocations.");
    if (launch) {
        print_launch(database, parting);
        return;
    }
    printf(LABEL, "kernel");
    print_name(column_text(parting, "kernel"));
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

static void print_first_parting(struct database *database) {
    sqlite3_stmt *first = query(database, "SELECT * FROM partings", NO_VALUES);
    if (!next_row(database, first))
        return;
    fputs("\nThe runs part", stdout);
    print_parting(database, first);
    print_earlier_hazards(database);
    /* A program's own allocator may have moved a buffer within an allocation. */
    sqlite3_stmt *later =
        query(database, "SELECT * FROM partings WHERE difference = 'values'", NO_VALUES);
    if (differs_in(first, "values") || !next_row(database, later))
        return;
    fputs("\nTheir values first differ", stdout);
    print_parting(database, later);
}

void print_partings(struct database *database) {
    sqlite3_stmt *tally =
        query(database,
              "SELECT (SELECT count(*) FROM pairs WHERE difference = 'same') AS same,"
              " (SELECT count(*) FROM pairs WHERE difference = 'unknown') AS unknown,"
              " (SELECT count(*) FROM partings) AS parted,"
              " EXISTS (SELECT 1 FROM main.launch_digests)"
              " + EXISTS (SELECT 1 FROM baseline.launch_digests) AS runs",
              NO_VALUES);
    if (!next_row(database, tally) || !column_number(tally, "runs"))
        return;
    if (column_number(tally, "runs") == 1) {
        puts("\nDigests: only one run has them; record both with --digests");
        return;
    }
    fputs("\nDigests: ", stdout);
    print_count(column_number(tally, "same"), "launch stored the same", "launches stored the same");
    printf(", %" PRId64 " did not", column_number(tally, "parted"));
    if (column_number(tally, "unknown"))
        printf(", and %" PRId64 " cannot be compared", column_number(tally, "unknown"));
    putchar('\n');
    print_first_parting(database);
}
