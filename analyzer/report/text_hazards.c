/* A hazard in full, with its first witness and the hazards of the same cause. */
#include "analyzer/report/text_sections.h"

#include "analyzer/report/printing.h"

#include <inttypes.h>

enum {
    MAX_EFFECTS_SHOWN = 20,
    MAX_TESTS_SHOWN = 3,
};

static void print_sides(struct database *database, sqlite3_stmt *witness, bool with_launches) {
    const char *sql = "SELECT * FROM worded_sides WHERE witness = ? ORDER BY side";
    uint64_t id = (uint64_t)column_number(witness, "id");
    for (sqlite3_stmt *side = query(database, sql, VALUES(number(id))); next_row(database, side);) {
        printf(LABEL, column_text(side, "role"));
        print_place_of_side(side);
        if (!with_launches && *column_text(side, "file") && !*column_text(side, "own_file"))
            printf(" (offset 0x%" PRIx64 ")", (uint64_t)column_number(side, "offset"));
        if (*column_text(side, "thread"))
            printf(" by thread %s of block %s", column_text(side, "thread"),
                   column_text(side, "block"));
        if (*column_text(side, "work") && *column_text(side, "offset")) {
            fputs(" (", stdout);
            print_column(side, "work");
            putchar(')');
        }
        print_stream(side);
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
    const char *library = column_text(hazard, "library");
    bool is_first_side =
        strcmp(column_text(hazard, "caller_file"), column_text(hazard, "file1")) == 0 &&
        column_number(hazard, "caller_line") == column_number(hazard, "line1");
    if (!*library && (!*column_text(hazard, "caller_file") || is_first_side))
        return;
    printf(LABEL, *library ? "library" : "called at");
    print_column(hazard, "library");
    if (*column_text(hazard, "caller_file")) {
        fputs(*library ? ", called at " : "", stdout);
        print_column(hazard, "caller_file");
        printf(":%" PRId64, column_number(hazard, "caller_line"));
    }
    print_known(hazard);
    putchar('\n');
}

#define MEMBERS "(SELECT group_concat(hazard) FROM statuses WHERE leader = ?1)"

/* The count is kept, since the report of each of those tests may ask for it. */
static int64_t count_other_tests(struct database *database, uint64_t leader) {
    int64_t count = execute(database, "SELECT tests FROM counts_of_tests WHERE hazards = " MEMBERS,
                            VALUES(number(leader)));
    if (!count)
        count = execute(database,
                        "INSERT INTO counts_of_tests SELECT " MEMBERS ", count(DISTINCT test)"
                        " FROM statuses JOIN hazards_of_tests USING (hazard) WHERE leader = ?1"
                        " RETURNING tests",
                        VALUES(number(leader)));
    return count - execute(database, "SELECT count(only_test) FROM settings", NO_VALUES);
}

static void print_tests(struct database *database, uint64_t leader) {
    int64_t count = 0;
    for (sqlite3_stmt *row =
             query(database,
                   "SELECT DISTINCT test, iif(only_test IS NULL, 'test', 'also in') AS label"
                   " FROM settings CROSS JOIN statuses s CROSS JOIN hazards_of_tests t"
                   " WHERE leader = ?1 AND t.hazard = s.hazard AND test IN ("
                   "  SELECT test FROM hazards_of_tests WHERE hazard = s.hazard"
                   "  AND test IS NOT only_test ORDER BY test LIMIT ?2 + 1) ORDER BY test",
                   VALUES(number(leader), number(MAX_TESTS_SHOWN)));
         next_row(database, row);) {
        if (count++ >= MAX_TESTS_SHOWN)
            continue;
        printf(LABEL, count > 1 ? "" : column_text(row, "label"));
        print_column(row, "test");
        putchar('\n');
    }
    if (count > MAX_TESTS_SHOWN)
        printf(LABEL "and %" PRId64 " more, which the view test_hazards lists\n", "",
               count_other_tests(database, leader) - MAX_TESTS_SHOWN);
}

static void print_effects(struct database *database, uint64_t leader) {
    sqlite3_stmt *row = query(
        database,
        "SELECT count(*) AS count, group_concat('#' || hazard, ' ') FILTER (WHERE n <= ?2) AS ids"
        " FROM (SELECT hazard, row_number() OVER (ORDER BY hazard) AS n FROM statuses"
        "       WHERE leader = ?1 AND hazard != ?1) GROUP BY NULL",
        VALUES(number(leader), number(MAX_EFFECTS_SHOWN)));
    if (!next_row(database, row))
        return;
    printf(LABEL "%s", "same cause", column_text(row, "ids"));
    if (column_number(row, "count") > MAX_EFFECTS_SHOWN)
        printf(" and %" PRId64 " more", column_number(row, "count") - MAX_EFFECTS_SHOWN);
    putchar('\n');
    const char *label = "  also at";
    for (row =
             query(database,
                   "SELECT file, line, source FROM statuses JOIN examples e ON finding_id = hazard"
                   " JOIN witness_sides ON witness = e.id WHERE leader = ?1 AND file IS NOT NULL"
                   " GROUP BY file, line HAVING NOT max(hazard = ?1) LIMIT ?2",
                   VALUES(number(leader), number(MAX_EFFECTS_SHOWN)));
         next_row(database, row); label = "") {
        printf(LABEL, label);
        print_place(row, "");
        fputs(*column_text(row, "source") ? " | " : "", stdout);
        print_column(row, "source");
        putchar('\n');
    }
}

void print_hazard(struct database *database, sqlite3_stmt *hazard) {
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
    print_tests(database, (uint64_t)column_number(hazard, "id"));
    print_time_share(hazard);
    while (next_row(database, witness)) {
        printf(LABEL "between ", "also");
        print_column(witness, "between_whom");
        putchar('\n');
    }
    print_effects(database, (uint64_t)column_number(hazard, "id"));
}
