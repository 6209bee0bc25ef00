#include "analyzer/report/query_rows.h"

#include "analyzer/base/text.h"
#include "support/message.h"

#include <string.h>
#include <unistd.h>

/* The caller frees it. */
static char *cell_text(struct database *database, sqlite3_stmt *rows, int column, bool heading) {
    if (heading)
        return valid_text(sqlite3_column_name(rows, column));
    if (sqlite3_column_type(rows, column) != SQLITE_BLOB) {
        const char *cell = (const char *)sqlite3_column_text(rows, column);
        return valid_text(cell ? cell : "");
    }
    sqlite3_stmt *shown = query(database, "SELECT hex(?) AS cell", NO_VALUES);
    database_check(database, sqlite3_bind_value(shown, 1, sqlite3_column_value(rows, column)));
    return valid_text(next_row(database, shown) ? column_text(shown, "cell") : "");
}

static void print_table(struct database *database, sqlite3_stmt *rows) {
    size_t columns = (size_t)sqlite3_column_count(rows);
    size_t *widths = zeroed(columns, sizeof *widths);
    VECTOR(char *) cells = {0};
    for (bool heading = true; heading || next_row(database, rows); heading = false) {
        for (size_t column = 0; column < columns; column++) {
            char *cell = cell_text(database, rows, (int)column, heading);
            size_t width = print_text(NULL, cell);
            widths[column] = width > widths[column] ? width : widths[column];
            PUSH(cells) = cell;
        }
    }
    size_t column = 0;
    FOR_EACH (cell, cells) {
        size_t padding = widths[column] - print_text(stdout, *cell);
        column = column + 1 < columns ? column + 1 : 0;
        if (column)
            printf("%*s", (int)padding + 2, "");
        else
            putchar('\n');
        free(*cell);
    }
    RELEASE(cells);
    discard(widths);
}

static void print_csv_cell(const char *cell, bool is_text, bool is_terminal) {
    bool quoted = cell[strcspn(cell, ",;\t\"\r\n")] != '\0';
    if (quoted)
        putchar('"');
    const char *first = cell + strspn(cell, " ");
    if (is_text && *first && strchr("=+-@\t\r\n", *first))
        putchar('\''); /* Or a spreadsheet would run it as a formula. */
    char *doubled = not_null(sqlite3_mprintf("%w", cell));
    if (is_terminal)
        print_text(stdout, doubled);
    else
        fputs(doubled, stdout);
    sqlite3_free(doubled);
    if (quoted)
        putchar('"');
}

static void print_csv(struct database *database, sqlite3_stmt *rows) {
    int columns = sqlite3_column_count(rows);
    bool is_terminal = isatty(STDOUT_FILENO);
    for (bool heading = true; heading || next_row(database, rows); heading = false) {
        for (int column = 0; column < columns; column++) {
            bool is_text = heading || sqlite3_column_type(rows, column) == SQLITE_TEXT;
            char *cell = cell_text(database, rows, column, heading);
            print_csv_cell(cell, is_text, is_terminal);
            putchar(column + 1 < columns ? ',' : '\n');
            free(cell);
        }
    }
}

static void print_json_value(struct database *database, sqlite3_stmt *rows, int column,
                             bool heading) {
    int type = heading ? SQLITE_TEXT : sqlite3_column_type(rows, column);
    char *cell = cell_text(database, rows, column, heading);
    bool is_number = (type == SQLITE_INTEGER || type == SQLITE_FLOAT) && !strstr(cell, "Inf");
    if (is_number || type == SQLITE_NULL)
        fputs(is_number ? cell : "null", stdout);
    else
        for (sqlite3_stmt *quoted =
                 query(database, "SELECT json_quote(?) AS json", VALUES(text(cell)));
             next_row(database, quoted);)
            print_json_text(stdout, column_text(quoted, "json"));
    free(cell);
}

static void print_json(struct database *database, sqlite3_stmt *rows) {
    putchar('[');
    for (const char *separator = ""; next_row(database, rows); separator = ",\n") {
        printf("%s{", separator);
        for (int column = 0; column < sqlite3_column_count(rows); column++) {
            fputs(column ? "," : "", stdout);
            print_json_value(database, rows, column, true);
            putchar(':');
            print_json_value(database, rows, column, false);
        }
        putchar('}');
    }
    puts("]");
}

static const struct {
    const char *name;
    void (*print)(struct database *database, sqlite3_stmt *rows);
} formats[] = {{"table", print_table}, {"csv", print_csv}, {"json", print_json}};

const char *row_format_name(unsigned index) {
    return index < COUNT_OF(formats) ? formats[index].name : NULL;
}

void print_rows(struct database *database, sqlite3_stmt *rows, unsigned format) {
    formats[format].print(database, rows);
}
