/* The text report: a summary, what was not covered, and each hazard with its first witness. */
#include "analyzer/report/formats.h"

#include "analyzer/base/text.h"
#include "analyzer/report/printing.h"
#include "analyzer/report/text_sections.h"

#include <inttypes.h>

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

static void print_summary(struct database *database) {
    sqlite3_stmt *row = query(database,
                              "SELECT program.*, launches, kernels, unchecked_kernels,"
                              " left_out_launches, stopped_at_limit, whole, baseline_file,"
                              " totals.* FROM summary, program, totals, settings",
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
    if (*column_text(row, "failure"))
        printf("; the program %s", column_text(row, "failure"));
    if (*column_text(row, "baseline_file")) {
        fputs("\nBaseline: ", stdout);
        print_change_counts(database);
    }
    fputs("\nProgram: ", stdout);
    print_column(row, "command_line");
    if (*column_text(row, "ending"))
        printf(" (%s)", column_text(row, "ending"));
    putchar('\n');
}

/* If there are too many hazards to read, the kernels and libraries to start with. */
static void print_worst_kernels(struct database *database) {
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

static void print_sides(struct database *database, sqlite3_stmt *witness, bool with_launches) {
    const char *sql = "SELECT * FROM witness_sides WHERE witness = ? ORDER BY side";
    uint64_t id = (uint64_t)column_number(witness, "id");
    for (sqlite3_stmt *side = query(database, sql, VALUES(number(id))); next_row(database, side);) {
        printf(LABEL, column_text(side, "role"));
        print_place_of_side(side);
        if (*column_text(side, "thread"))
            printf(" by thread %s of block %s", column_text(side, "thread"),
                   column_text(side, "block"));
        if (*column_text(side, "work") && *column_text(side, "offset")) {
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

static void print_time_share(sqlite3_stmt *hazard) {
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

static void print_library(sqlite3_stmt *hazard) {
    if (!*column_text(hazard, "library"))
        return;
    printf(LABEL, "library");
    print_column(hazard, "library");
    if (*column_text(hazard, "caller_file")) {
        fputs(", called at ", stdout);
        print_column(hazard, "caller_file");
        printf(":%" PRId64, column_number(hazard, "caller_line"));
    }
    putchar('\n');
}

static void print_hazard(struct database *database, sqlite3_stmt *hazard) {
    sqlite3_stmt *witness =
        query(database, "SELECT * FROM worded_witnesses WHERE hazard = ? ORDER BY id",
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
    print_column(witness, "between_whom");
    fputs(", ", stdout);
    print_count(column_number(hazard, "occurrences"), "occurrence\n", "occurrences\n");
    print_library(hazard);
    bool spans_launches = strcmp(column_text(witness, "between_what"), "launches") == 0;
    print_sides(database, witness, spans_launches);
    print_cause(witness);
    print_memory(witness);
    print_stored_values(witness);
    if (!spans_launches)
        print_launch(database, witness);
    print_time_share(hazard);
    while (next_row(database, witness)) {
        printf(LABEL "between ", "also");
        print_column(witness, "between_whom");
        putchar('\n');
    }
}

/* Those in libraries follow the user's own. Returns the id of the first, or 0. */
static int64_t print_hazards(struct database *database) {
    int64_t first = 0;
    for (sqlite3_stmt *hazard = query(
             database,
             "SELECT *, library IS NOT lag(library) OVER (ORDER BY library, id) AS opens_group"
             " FROM hazards JOIN statuses ON hazard = id"
             " WHERE suppressed IS NULL AND change IS NOT 'unchanged' ORDER BY library, id",
             NO_VALUES);
         next_row(database, hazard);) {
        if (column_number(hazard, "opens_group")) {
            fputs("\nIn the code of ", stdout);
            print_column(hazard, "library");
            puts(", which may also have been given bad arguments:");
        }
        print_hazard(database, hazard);
        first = first ? first : column_number(hazard, "id");
    }
    return first;
}

static void point_to_explain(const char *kept_path, int64_t id) {
    char *path = valid_text(kept_path ? kept_path : "DIR/run.db");
    printf("\nFor the cause and a fix%s: racetape explain ",
           kept_path ? "" : ", check with -o DIR and then");
    print_text(stdout, path);
    printf(" %" PRId64 "\n", id);
    free(path);
}

void print_text_report(struct database *database, const struct report_paths *paths) {
    print_summary(database);
    print_coverage(database);
    print_worst_kernels(database);
    int64_t first = print_hazards(database);
    if (execute(database, "SELECT baseline_file IS NOT NULL FROM settings", NO_VALUES))
        print_changes(database, false);
    print_suppressed(database);
    if (first)
        point_to_explain(paths->database, first);
}
