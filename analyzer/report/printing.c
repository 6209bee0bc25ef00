#include "analyzer/report/printing.h"

#include "analyzer/base/names.h"
#include "analyzer/model/owners.h"
#include "analyzer/report/triage/sql_functions.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_FRAMES_SHOWN = 12,
    MAX_COLUMN_NAME_BYTES = 16,
};

void print_column(sqlite3_stmt *row, const char *name) {
    print_text(stdout, column_text(row, name));
}

void print_name(const char *full_name) {
    char *name = short_name(full_name);
    size_t length = strnlen(name, MAX_NAME_BYTES);
    while (continues_character(name[length]) && length > 0)
        length--;
    char *shown = format_text("%.*s%s", (int)length, name, name[length] ? "..." : "");
    print_text(stdout, shown);
    free(shown);
    free(name);
}

void print_count(int64_t count, const char *one, const char *many) {
    printf("%" PRId64 " %s", count, count == 1 ? one : many);
}

static const char *suffixed(char name[MAX_COLUMN_NAME_BYTES], const char *stem,
                            const char *suffix) {
    snprintf(name, MAX_COLUMN_NAME_BYTES, "%s%s", stem, suffix);
    return name;
}

void print_place(sqlite3_stmt *row, const char *suffix) {
    char name[MAX_COLUMN_NAME_BYTES];
    const char *file = column_text(row, suffixed(name, "file", suffix));
    if (*file) {
        print_text(stdout, file);
        printf(":%" PRId64, column_number(row, suffixed(name, "line", suffix)));
        return;
    }
    const char *function = column_text(row, suffixed(name, "function", suffix));
    print_name(*function ? function : "?");
    if (*column_text(row, suffixed(name, "code_offset", suffix)))
        printf("+0x%" PRIx64, (uint64_t)column_number(row, name));
}

void print_place_of_side(sqlite3_stmt *side) {
    if (*column_text(side, "offset") || !*column_text(side, "work"))
        print_place(side, "");
    else
        print_column(side, "work");
}

void print_stream(sqlite3_stmt *side) {
    if (column_number(side, "stream_number"))
        printf(" in stream %" PRId64, column_number(side, "stream_number"));
    else if (*column_text(side, "stream_number"))
        fputs(" in the default stream", stdout);
}

void print_known(sqlite3_stmt *hazard) {
    if (!*column_text(hazard, "known_as"))
        return;
    fputs("; a known race, see \"", stdout);
    print_column(hazard, "known_as");
    fputs("\" in racetape-libraries(7)", stdout);
}

void print_title(sqlite3_stmt *hazard) {
    char *title = hazard_title(column_text(hazard, "class"), column_text(hazard, "kind"),
                               column_text(hazard, "space"));
    print_text(stdout, title);
    free(title);
}

void print_in_brief(sqlite3_stmt *hazard) {
    print_column(hazard, "severity");
    fputs(": ", stdout);
    print_title(hazard);
    fputs(" at ", stdout);
    print_place(hazard, "1");
    if (*column_text(hazard, "offset2")) {
        fputs(" and ", stdout);
        print_place(hazard, "2");
    }
}

static void print_frame(sqlite3_stmt *frame) {
    const char *function = column_text(frame, "function");
    if (*column_text(frame, "file")) {
        print_name(*function ? function : "?");
        fputs(" at ", stdout);
    }
    print_place(frame, "");
    if (!*column_text(frame, "file") && *column_text(frame, "module")) {
        fputs(" in ", stdout);
        print_column(frame, "module");
    }
}

static sqlite3_stmt *query_frame(struct database *database, int64_t id) {
    sqlite3_stmt *frame =
        query(database,
              "SELECT *, iif(module IS NULL, offset, NULL) AS code_offset,"
              " iif(caller_id < id, caller_id, 0) AS next FROM frames WHERE id = ?",
              VALUES(number((uint64_t)id)));
    return next_row(database, frame) ? frame : NULL;
}

/* Whether it tells the user nothing, being in other code or without a name. */
static bool is_folded(sqlite3_stmt *frame) {
    const char *module = column_text(frame, "module");
    return column_number(frame, "is_system") ||
           (*module && (*column_text(frame, "file")
                            ? starts_with(module, "python") || starts_with(module, "libpython")
                            : !*column_text(frame, "function") || is_others_module(module)));
}

/* One line for a run of folded frames: the outermost entry point of a library, or else the
 * innermost frame. Returns the frame after them. */
static int64_t print_folded(struct database *database, int64_t id) {
    int64_t chosen = id;
    int64_t count = 0;
    sqlite3_stmt *frame = NULL;
    for (; (frame = query_frame(database, id)) && is_folded(frame);
         id = column_number(frame, "next")) {
        count += !column_number(frame, "is_system");
        chosen = is_entry_point(column_text(frame, "function")) ? id : chosen;
    }
    frame = query_frame(database, chosen);
    if (frame && *column_text(frame, "function"))
        print_frame(frame);
    else if (frame)
        print_column(frame, "module");
    if (count > 1)
        printf(" (%" PRId64 " frames folded)", count);
    return id;
}

void print_stack(struct database *database, const char *label, int64_t id, int skip) {
    int shown = 0;
    for (sqlite3_stmt *frame; (frame = query_frame(database, id));) {
        int64_t own = id;
        id = column_number(frame, "next");
        if (column_number(frame, "is_system") || skip-- > 0)
            continue;
        printf(LABEL, shown ? "" : label);
        if (shown++ == MAX_FRAMES_SHOWN) {
            puts("...");
            return;
        }
        if (is_folded(frame))
            id = print_folded(database, own);
        else
            print_frame(frame);
        putchar('\n');
    }
}

void print_launch(struct database *database, sqlite3_stmt *row) {
    sqlite3_stmt *launch = query(database,
                                 "SELECT printf('launch %d, grid (%d,%d,%d), block (%d,%d,%d)', id,"
                                 " grid_x, grid_y, grid_z, block_x, block_y, block_z) AS shape"
                                 " FROM launches WHERE id = ?",
                                 VALUES(number((uint64_t)column_number(row, "launch"))));
    if (!next_row(database, launch))
        return;
    printf(LABEL, "kernel");
    print_name(column_text(row, "kernel"));
    printf(", %s\n", column_text(launch, "shape"));
    print_stack(database, "launched", column_number(row, "launch_stack"), 0);
}

void print_stored_values(sqlite3_stmt *witness) {
    if (column_number(witness, "same_values"))
        printf(LABEL "always the same\n", "values");
    else if (*column_text(witness, "same_values"))
        printf(LABEL "differ, such as 0x%" PRIx64 " and 0x%" PRIx64 "\n", "values",
               (uint64_t)column_number(witness, "value1"),
               (uint64_t)column_number(witness, "value2"));
}

void print_source(sqlite3_stmt *row) {
    if (!*column_text(row, "source"))
        return;
    printf(LABEL "| ", "");
    print_column(row, "source");
    putchar('\n');
}
