/* The text report: a summary, what was not covered, and one hazard for each cause. */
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

static const unsigned char advice[] = {
#include "analyzer/report/advice.sql.inc"
};

static void print_severities(sqlite3_stmt *row) {
    print_count(column_number(row, "errors"), "error, ", "errors, ");
    print_count(column_number(row, "warnings"), "warning, ", "warnings, ");
    print_count(column_number(row, "infos"), "info", "infos");
}

static void print_summary(struct database *database) {
    sqlite3_stmt *row = query(database,
                              "SELECT program.*, launches, kernels, only_test,"
                              " left_out_launches, stopped_at_limit, whole, baseline_file,"
                              " totals.* FROM summary, program, totals, settings",
                              NO_VALUES);
    if (!next_row(database, row))
        return;
    fputs("Summary: ", stdout);
    print_severities(row);
    fputs(" in ", stdout);
    if (*column_text(row, "only_test")) {
        print_column(row, "only_test");
    } else {
        print_count(column_number(row, "launches"), "launch of ", "launches of ");
        print_count(column_number(row, "kernels"), "kernel", "kernels");
    }
    if (column_number(row, "effects"))
        printf("; %" PRId64 " more with the same causes", column_number(row, "effects"));
    if (column_number(row, "internal"))
        printf("; %" PRId64 " inside libraries", column_number(row, "internal"));
    if (column_number(row, "suppressed"))
        printf("; %" PRId64 " suppressed", column_number(row, "suppressed"));
    if (column_number(row, "open_kernels") > 0)
        printf("; %" PRId64 " unchecked", column_number(row, "open_kernels"));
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

/* Those in libraries follow the user's own. An access out of bounds may have caused others that are
 * not known to be its effects, so it comes first. Returns the id of the first, or 0. */
static int64_t print_hazards(struct database *database) {
    int64_t first = 0;
    for (sqlite3_stmt *hazard = query(
             database,
             "SELECT *, whose != lag(whose, 1, 'user') OVER sorted AS opens_group FROM "
             "shown_hazards"
             " WHERE leader = id AND NOT is_internal WINDOW sorted AS (ORDER BY whose = 'library',"
             " whose = 'caller', severity = 'info', class != 'bounds', id)"
             " ORDER BY row_number() OVER sorted",
             NO_VALUES);
         next_row(database, hazard);) {
        if (column_number(hazard, "opens_group"))
            puts(strcmp(column_text(hazard, "whose"), "caller") == 0
                     ? "\nIn libraries, from the arguments or the order of their calls:"
                     : "\nInside libraries:");
        print_hazard(database, hazard);
        first = first ? first : column_number(hazard, "id");
    }
    return first;
}

static void print_internal_hazards(struct database *database) {
    const char *heading = "\nInside libraries, which fails only with --include-libraries:\n";
    for (sqlite3_stmt *row = query(database,
                                   "SELECT min(id) AS first, count(*) AS hazards, library,"
                                   " short_kernel, class, kind, space, known_as FROM shown_hazards"
                                   " WHERE is_internal GROUP BY library, kernel ORDER BY first",
                                   NO_VALUES);
         next_row(database, row); heading = "") {
        printf("%s  #%" PRId64 " ", heading, column_number(row, "first"));
        print_column(row, "library");
        fputs(": ", stdout);
        print_title(row);
        if (column_number(row, "hazards") > 1)
            printf(" and %" PRId64 " more", column_number(row, "hazards") - 1);
        fputs(*column_text(row, "short_kernel") ? " in " : "", stdout);
        print_name(column_text(row, "short_kernel"));
        print_known(row);
        putchar('\n');
    }
}

static void print_advice(struct database *database) {
    const char *separator = "\n";
    for (sqlite3_stmt *row = query(database, (const char *)advice, NO_VALUES);
         next_row(database, row); separator = "")
        printf("%s%s\n", separator, column_text(row, "advice"));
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
    print_internal_hazards(database);
    if (execute(database, "SELECT baseline_file IS NOT NULL FROM settings", NO_VALUES))
        print_changes(database, false);
    print_suppressed(database);
    print_advice(database);
    if (first)
        point_to_explain(paths->database, first);
}
