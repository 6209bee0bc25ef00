#include "analyzer/reports/text_report.h"

#include "analyzer/reports/coverage.h"
#include "analyzer/reports/printing.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void print_summary(struct database *database) {
    sqlite3_stmt *row = query(database, "SELECT * FROM summary", NO_VALUES);
    if (!next_row(database, row))
        return;
    fputs("Summary: ", stdout);
    print_count(column_number(row, "errors"), "error, ", "errors, ");
    print_count(column_number(row, "warnings"), "warning, ", "warnings, ");
    print_count(column_number(row, "infos"), "info in ", "infos in ");
    print_count(column_number(row, "launches"), "launch of ", "launches of ");
    print_count(column_number(row, "kernels"), "kernel", "kernels");
    if (column_number(row, "unchecked_kernels") > 0)
        printf("; %" PRId64 " unchecked", column_number(row, "unchecked_kernels"));
    if (column_number(row, "left_out_launches") > 0)
        printf("; %" PRId64 " left out", column_number(row, "left_out_launches"));
    if (column_number(row, "stopped_at_limit"))
        fputs("; stopped at the size limit", stdout);
    if (!column_number(row, "whole"))
        fputs("; the trace is not whole", stdout);
    fputs("\nProgram: ", stdout);
    print_column(row, "command");
    if (column_number(row, "timed_out"))
        fputs(" (ended at the timeout)", stdout);
    else if (column_number(row, "exit_status") != 0)
        printf(" (failed with status %" PRId64 ")", column_number(row, "exit_status"));
    putchar('\n');
}

static void print_sides(struct database *database, sqlite3_stmt *witness, bool with_launches) {
    const char *sql = "SELECT * FROM witness_sides WHERE witness = ? ORDER BY side";
    uint64_t id = (uint64_t)column_number(witness, "id");
    for (sqlite3_stmt *side = query(database, sql, VALUES(number(id))); next_row(database, side);) {
        printf(LABEL, column_text(side, "role"));
        print_place(side, "");
        if (*column_text(side, "thread"))
            printf(" by thread %s of block %s", column_text(side, "thread"),
                   column_text(side, "block"));
        if (*column_text(side, "work")) {
            fputs(" (", stdout);
            print_column(side, "work");
            putchar(')');
        }
        putchar('\n');
        print_source(side);
        print_stack(database, "  via", column_number(side, "stack"), 1);
        if (with_launches)
            print_launch(database, side);
    }
}

static void print_memory(sqlite3_stmt *witness) {
    if (!*column_text(witness, "address"))
        return;
    printf(LABEL, "memory");
    if (*column_text(witness, "variable")) {
        print_column(witness, "variable");
        printf(", byte %" PRId64, column_number(witness, "offset"));
        if (column_number(witness, "size"))
            printf(" of %" PRId64, column_number(witness, "size"));
        fputs(", ", stdout);
    }
    printf("address 0x%" PRIx64 "\n", (uint64_t)column_number(witness, "address"));
}

static void print_cause(sqlite3_stmt *witness) {
    const char *cause = column_text(witness, "cause");
    if (!*cause)
        return;
    printf(LABEL, "cause");
    print_column(witness, "cause");
    if (strcmp(cause, "missing proxy fence") == 0)
        fputs(": no fence.proxy.async lies between the ordinary write and the asynchronous access",
              stdout);
    putchar('\n');
}

static void print_heat(sqlite3_stmt *hazard) {
    if (!*column_text(hazard, "time_share"))
        return;
    printf(LABEL "%.1f%% of the kernel time", "profile",
           100 * strtod(column_text(hazard, "time_share"), NULL));
    if (*column_text(hazard, "samples")) {
        fputs(", ", stdout);
        print_count(column_number(hazard, "samples"), "sample on these lines",
                    "samples on these lines");
    }
    putchar('\n');
}

static void print_hazard(struct database *database, sqlite3_stmt *hazard) {
    sqlite3_stmt *witness = query(database, "SELECT * FROM witnesses WHERE hazard = ? ORDER BY id",
                                  VALUES(number((uint64_t)column_number(hazard, "id"))));
    if (!next_row(database, witness))
        return;
    printf("\n#%" PRId64 " ", column_number(hazard, "id"));
    print_column(hazard, "severity");
    fputs(": ", stdout);
    print_title(hazard);
    fputs(*column_text(witness, "call") ? " to " : "", stdout);
    print_column(witness, "call");
    fputs(*column_text(witness, "between_what") ? " between " : "", stdout);
    print_column(witness, "between_what");
    fputs(", ", stdout);
    print_count(column_number(hazard, "occurrences"), "occurrence\n", "occurrences\n");
    bool spans_launches = strcmp(column_text(witness, "between_what"), "launches") == 0;
    print_sides(database, witness, spans_launches);
    print_cause(witness);
    print_memory(witness);
    if (!spans_launches)
        print_launch(database, witness);
    print_heat(hazard);
    while (next_row(database, witness)) {
        printf(LABEL "between ", "also");
        print_column(witness, "between_what");
        putchar('\n');
    }
}

void print_text_report(struct database *database) {
    print_summary(database);
    print_coverage(database);
    for (sqlite3_stmt *hazard = query(database, "SELECT * FROM hazards ORDER BY id", NO_VALUES);
         next_row(database, hazard);)
        print_hazard(database, hazard);
}
