#include "analyzer/report/coverage.h"

#include "analyzer/report/printing.h"
#include "analyzer/report/stalls.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MAX_KERNELS_SHOWN = 10,
};

static void print_share(sqlite3_stmt *row) {
    printf("%" PRId64 " of ", column_number(row, "recorded"));
    print_count(column_number(row, "launches"), "launch", "launches");
    if (column_number(row, "in_part"))
        printf(" (%" PRId64 " in part)", column_number(row, "in_part"));
}

static void print_thinned_kernels(struct database *database) {
    int64_t count = 0;
    for (sqlite3_stmt *row = query(database,
                                   "SELECT * FROM coverage WHERE reasons IS NOT NULL"
                                   " ORDER BY recorded > 0, left_out DESC, kernel",
                                   NO_VALUES);
         next_row(database, row);) {
        if (count++ >= MAX_KERNELS_SHOWN)
            continue;
        fputs("  ", stdout);
        print_share(row);
        fputs(", limited by ", stdout);
        print_column(row, "reasons");
        fputs(": ", stdout);
        print_name(column_text(row, "kernel"));
        putchar('\n');
    }
    if (count > MAX_KERNELS_SHOWN)
        printf("  and %" PRId64 " more, which the view coverage lists\n",
               count - MAX_KERNELS_SHOWN);
}

static void print_selection(struct database *database) {
    sqlite3_stmt *row =
        query(database,
              "SELECT *, launches - recorded - named AS dropped FROM"
              " (SELECT selection, stopped_at_limit, launches + left_out_launches AS launches,"
              "  launches AS recorded, kernels FROM summary),"
              " (SELECT total(in_part) AS in_part, total(left_out) AS named,"
              "  count(*) AS all_kernels FROM coverage)",
              NO_VALUES);
    if (!next_row(database, row) || !column_number(row, "launches"))
        return;
    fputs("Coverage: ", stdout);
    print_share(row);
    printf(" and %" PRId64 " of ", column_number(row, "kernels"));
    print_count(column_number(row, "all_kernels"), "kernel recorded", "kernels recorded");
    fputs(*column_text(row, "selection") ? ", with " : "", stdout);
    print_column(row, "selection");
    putchar('\n');
    if (column_number(row, "dropped"))
        printf("  the first %" PRId64 " made room for newer ones\n", column_number(row, "dropped"));
    if (column_number(row, "stopped_at_limit"))
        puts("  recording stopped at the size limit, and later launches are not counted");
    print_thinned_kernels(database);
}

static void print_unchecked(struct database *database) {
    const char *heading = "\nKernels that are unchecked:\n";
    for (sqlite3_stmt *row = query(database,
                                   "SELECT kernel, group_concat(reason, '; ') AS reasons,"
                                   " max(wholly) AS wholly FROM unchecked GROUP BY kernel",
                                   NO_VALUES);
         next_row(database, row); heading = "") {
        printf("%s  ", heading);
        print_name(column_text(row, "kernel"));
        printf("\n    %s: ", column_number(row, "wholly") ? "not checked" : "checked in part");
        print_column(row, "reasons");
        putchar('\n');
    }
}

void print_coverage(struct database *database) {
    print_selection(database);
    const char *heading = "\nThe trace is not whole, so hazards may be missing:\n";
    for (sqlite3_stmt *row = query(database, "SELECT message FROM problems", NO_VALUES);
         next_row(database, row); heading = "") {
        printf("%s  ", heading);
        print_column(row, "message");
        putchar('\n');
    }
    if (execute(database, "SELECT launches FROM summary", NO_VALUES) == 0)
        puts("\nNo kernel was recorded, so none was checked.");
    print_unchecked(database);
    print_stalls(database);
}
