#include "analyzer/reports/printing.h"

#include "analyzer/base/text.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_NAME_BYTES = 140,
    MAX_COLUMN_NAME_BYTES = 16,
};

void print_column(sqlite3_stmt *row, const char *name) {
    print_text(stdout, column_text(row, name));
}

void print_name(const char *name) {
    size_t length = strnlen(name, MAX_NAME_BYTES);
    while ((name[length] & 0xc0) == 0x80 && length > 0)
        length--;
    char *shown = format_text("%.*s%s", (int)length, name, name[length] ? "..." : "");
    print_text(stdout, shown);
    free(shown);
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
    printf("+0x%" PRIx64, (uint64_t)column_number(row, suffixed(name, "offset", suffix)));
}

void print_title(sqlite3_stmt *hazard) {
    const char *class_name = column_text(hazard, "class");
    const char *kind = column_text(hazard, "kind");
    const char *space = column_text(hazard, "space");
    char *title = NULL;
    if (strcmp(class_name, "race") == 0)
        title = format_text("race in %s memory (%s)", space, kind);
    else if (strcmp(class_name, "barrier") == 0)
        title =
            format_text("%s", strcmp(kind, "mask") == 0 ? "__syncwarp by a lane that its mask lacks"
                                                        : "divergent barrier");
    else if (strcmp(class_name, "uninit") == 0)
        title = format_text("read of %s memory that nothing wrote", space);
    else if (strcmp(class_name, "bounds") == 0)
        title = format_text("%s out of bounds in %s memory", kind, space);
    else
        title = format_text("failed API call (%s)", kind);
    print_text(stdout, title);
    free(title);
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
}
