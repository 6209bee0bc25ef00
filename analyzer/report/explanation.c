#include "analyzer/report/explanation.h"

#include "analyzer/report/printing.h"

#include <inttypes.h>
#include <string.h>

enum {
    COLUMN = 48, /* In characters, with the space between the two. */
    BOTH = 0,
};

/* Cuts the text to the width, and returns how many characters it has printed. */
static size_t print_within(const char *text, size_t width) {
    char *shown = not_null(strndup(text, 4 * width));
    bool is_cut = print_text(NULL, text) > width;
    for (size_t length = strlen(shown); is_cut && print_text(NULL, shown) + 3 > width;) {
        while (length > 1 && continues_character(shown[length - 1]))
            length--;
        shown[--length] = '\0';
    }
    size_t count = print_text(stdout, shown);
    free(shown);
    return count + (is_cut ? (size_t)printf("...") : 0);
}

static void print_cell(int64_t side, const char *text) {
    printf("  %*s", side == 2 ? COLUMN : side == BOTH ? COLUMN / 2 : 0, "");
    print_within(text, side == 1 ? COLUMN - 2 : COLUMN + COLUMN / 4);
    putchar('\n');
}

static char *place_of(sqlite3_stmt *row) {
    if (column_number(row, "is_in_only_file"))
        return format_text(" at line %" PRId64, column_number(row, "line"));
    if (*column_text(row, "file"))
        return format_text(" at %s:%" PRId64, basename(column_text(row, "file")),
                           column_number(row, "line"));
    if (*column_text(row, "code_offset"))
        return format_text(" at offset 0x%" PRIx64, (uint64_t)column_number(row, "code_offset"));
    return format_text("%s", "");
}

static void print_timeline_event(sqlite3_stmt *event) {
    int64_t side = column_number(event, "side");
    bool is_conflict = strcmp(column_text(event, "kind"), "conflict") == 0;
    char *place = place_of(event);
    bool is_shared = side == BOTH && strcmp(column_text(event, "kind"), "gap") != 0;
    char *line = format_text("%s%s%s%s",
                             is_shared     ? "== "
                             : is_conflict ? "!! "
                                           : "   ",
                             column_text(event, "what"), place, is_shared ? " ==" : "");
    char *source = format_text("   | %s", column_text(event, "source"));
    print_cell(side, line);
    if (side != BOTH && *column_text(event, "source"))
        print_cell(side, source);
    free(source);
    free(line);
    free(place);
}

static sqlite3_stmt *query_sides(struct database *database, int64_t witness) {
    return query(database,
                 "SELECT *, coalesce(work, 'thread ' || thread || ' of block ' || block) AS who"
                 " FROM worded_sides WHERE witness = ? ORDER BY side",
                 VALUES(number((uint64_t)witness)));
}

static void print_timeline(struct database *database, int64_t id, int64_t witness) {
    sqlite3_stmt *event =
        query(database,
              "SELECT t.*, file = file1 AND file = file2 AS is_in_only_file"
              " FROM worded_timelines t JOIN hazards ON id = hazard WHERE id = ? ORDER BY step",
              VALUES(number((uint64_t)id)));
    if (!next_row(database, event))
        return;
    fputs("\n  ", stdout);
    size_t padding = 0;
    for (sqlite3_stmt *side = query_sides(database, witness); next_row(database, side);) {
        printf("%*s", (int)padding, "");
        padding = COLUMN - print_within(column_text(side, "who"), COLUMN - 2);
    }
    putchar('\n');
    do
        print_timeline_event(event);
    while (next_row(database, event));
}

static void print_witness(struct database *database, sqlite3_stmt *witness) {
    bool spans_launches = strcmp(column_text(witness, "between_what"), "launches") == 0;
    for (sqlite3_stmt *side = query_sides(database, column_number(witness, "id"));
         next_row(database, side);) {
        printf(LABEL, column_text(side, "role"));
        print_place_of_side(side);
        print_stream(side);
        putchar('\n');
        print_source(side);
        if (spans_launches)
            print_launch(database, side);
    }
    if (*column_text(witness, "variable")) {
        printf(LABEL, "memory");
        print_column(witness, "variable");
        printf(", byte %" PRId64 "\n", column_number(witness, "offset"));
    }
    print_stored_values(witness);
    if (!spans_launches)
        print_launch(database, witness);
}

static void print_line(const char *label, sqlite3_stmt *row, const char *column) {
    fputs(label, stdout);
    print_column(row, column);
    putchar('\n');
}

void print_explanation(struct database *database, int64_t id) {
    sqlite3_stmt *hazard = query(database,
                                 "SELECT * FROM hazards JOIN ownerships ON ownerships.hazard = id"
                                 " JOIN explanations USING (hazard) WHERE id = ?",
                                 VALUES(number((uint64_t)id)));
    sqlite3_stmt *witness =
        query(database, "SELECT * FROM worded_witnesses WHERE hazard = ? ORDER BY id",
              VALUES(number((uint64_t)id)));
    if (!next_row(database, hazard) || !next_row(database, witness))
        return;
    printf("#%" PRId64 " ", id);
    print_column(hazard, "severity");
    fputs(": ", stdout);
    print_title(hazard);
    print_line(*column_text(witness, "between_what") ? " between " : "", witness, "between_whom");
    print_witness(database, witness);
    print_timeline(database, id, column_number(witness, "id"));
    print_line("\nWhy: ", hazard, "why");
    fputs("Fix: ", stdout);
    print_column(hazard, "fix");
    if (*column_text(hazard, "known_as")) {
        fputs("\nIt lies inside ", stdout);
        print_column(hazard, "library");
        print_known(hazard);
        putchar('.');
    }
    putchar('\n');
    print_line("", hazard, "trial");
}
