#include "analyzer/commands/arguments.h"
#include "analyzer/commands/commands.h"
#include "analyzer/database/files.h"
#include "analyzer/reports/coverage.h"
#include "analyzer/reports/printing.h"
#include "analyzer/reports/report.h"

#include <stdio.h>
#include <string.h>

static const struct syntax syntax = {
    .usage = "OLD NEW [OPTIONS]",
    .purpose = "Compare two databases, and list new, fixed and unchanged hazards.",
    .operands = 2,
    .options = OPTION_ALLOW_UNCHECKED,
};

enum change {
    CHANGE_NEW,
    CHANGE_FIXED,
    CHANGE_UNCHANGED,
    CHANGE_UNKNOWN,
    CHANGE_COUNT,
};

static const char *const change_names[] = {"new", "fixed", "unchanged", "not covered"};

struct comparison {
    struct database old, new;
    int64_t counts[CHANGE_COUNT];
    int64_t new_failures;
};

static bool is_failure(sqlite3_stmt *hazard) {
    return strcmp(column_text(hazard, "severity"), "info") != 0;
}

/* An info that has become an error or a warning is new. */
static enum change change_of_present(struct comparison *comparison, sqlite3_stmt *hazard) {
    bool known =
        execute(&comparison->old,
                "SELECT 1 FROM findings WHERE fingerprint = ? AND (severity != 'info' OR NOT ?)",
                VALUES(text(column_text(hazard, "fingerprint")), number(is_failure(hazard))));
    return known ? CHANGE_UNCHANGED : CHANGE_NEW;
}

static bool depends_on_other_work(struct comparison *comparison, sqlite3_stmt *hazard) {
    return execute(&comparison->old,
                   "SELECT 1 FROM hazards h JOIN witnesses ON hazard = h.id WHERE h.id = ?"
                   " AND (between_what = 'launches' OR (class = 'uninit' AND space = 'global'))",
                   VALUES(number((uint64_t)column_number(hazard, "id"))));
}

/* CHANGE_COUNT if it is still there. It is not fixed if the new run could not have shown it. */
static enum change change_of_past(struct comparison *comparison, sqlite3_stmt *hazard) {
    if (execute(&comparison->new, "SELECT 1 FROM findings WHERE fingerprint = ?",
                VALUES(text(column_text(hazard, "fingerprint")))))
        return CHANGE_COUNT;
    bool hidden = execute(
        &comparison->new,
        "SELECT NOT whole OR launches = 0 OR stopped_at_limit"
        " OR EXISTS (SELECT 1 FROM processes WHERE dropped_launches)"
        " OR EXISTS (SELECT 1 FROM unchecked WHERE kernel = ?1 AND wholly)"
        " OR EXISTS (SELECT 1 FROM coverage WHERE reasons IS NOT NULL AND (kernel = ?1 OR ?2))"
        " FROM summary",
        VALUES(text(column_text(hazard, "kernel")),
               number(depends_on_other_work(comparison, hazard))));
    return hidden ? CHANGE_UNKNOWN : CHANGE_FIXED;
}

static void print_change(enum change change, sqlite3_stmt *hazard) {
    printf("%-11s ", change_names[change]);
    print_column(hazard, "fingerprint");
    putchar(' ');
    print_column(hazard, "severity");
    fputs(": ", stdout);
    print_title(hazard);
    fputs(" at ", stdout);
    print_place(hazard, "1");
    if (*column_text(hazard, "offset2")) {
        fputs(" and ", stdout);
        print_place(hazard, "2");
    }
    putchar('\n');
}

static void visit_changes(struct comparison *comparison, enum change change, bool printing) {
    bool is_present = change == CHANGE_NEW || change == CHANGE_UNCHANGED;
    struct database *source = is_present ? &comparison->new : &comparison->old;
    for (sqlite3_stmt *hazard = query(source, "SELECT * FROM hazards ORDER BY id", NO_VALUES);
         next_row(source, hazard);) {
        if ((is_present ? change_of_present : change_of_past)(comparison, hazard) != change)
            continue;
        if (printing) {
            print_change(change, hazard);
        } else {
            comparison->counts[change]++;
            comparison->new_failures += change == CHANGE_NEW && is_failure(hazard);
        }
    }
}

static void print_comparison(struct comparison *comparison) {
    fputs("Summary: ", stdout);
    for (enum change change = 0; change < CHANGE_COUNT; change++) {
        visit_changes(comparison, change, false);
        if (change == CHANGE_UNKNOWN && comparison->counts[change] == 0)
            continue;
        fputs(change ? ", " : "", stdout);
        print_count(comparison->counts[change], change_names[change], change_names[change]);
    }
    putchar('\n');
    for (enum change change = 0; change < CHANGE_COUNT; change++)
        visit_changes(comparison, change, true);
    print_coverage(&comparison->new);
}

int command_diff(int argc, char **argv) {
    struct arguments arguments = parse_arguments(argc, argv, &syntax);
    struct comparison comparison = {0};
    enum exit_status status = EXIT_TROUBLE;
    if (database_open(&comparison.old, arguments.operands[0]) &&
        database_open(&comparison.new, arguments.operands[1])) {
        print_comparison(&comparison);
        struct report_options options = {.allow_unchecked = arguments.allow_unchecked};
        status = comparison.new_failures ? EXIT_HAZARDS : judge_coverage(&comparison.new, &options);
    }
    bool read_old = database_close(&comparison.old);
    bool read_new = database_close(&comparison.new);
    return read_old && read_new ? (int)status : EXIT_TROUBLE;
}
