/* A database connection that remembers its first error, so that callers check once, at the end. */
#ifndef RACETAPE_SQL_STATEMENTS_H
#define RACETAPE_SQL_STATEMENTS_H

#include "analyzer/base/file_kinds.h"
#include "analyzer/base/memory.h"

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    DATABASE_VERSION = 1,
};

struct cached_statement {
    const char *sql;
    sqlite3_stmt *statement;
};

struct database {
    sqlite3 *handle;
    const char *path; /* As the user gave it. */
    bool failed;
    VECTOR(struct cached_statement) cache;
};

/* NULL where nothing is set. */
struct value {
    const char *text;
    bool is_number;
    int64_t number;
    const void *bytes; /* Then `number` is their size. */
};

static inline struct value number(uint64_t value) {
    return (struct value){.is_number = true, .number = (int64_t)value};
}

static inline struct value number_if(bool known, uint64_t value) {
    return known ? number(value) : (struct value){0};
}

static inline struct value text(const char *value) {
    return (struct value){.text = value};
}

static inline struct value text_unless_empty(const char *value) {
    return text(value && *value ? value : NULL);
}

static inline struct value blob(const void *bytes, size_t size) {
    return (struct value){.number = (int64_t)size, .bytes = bytes};
}

#define VALUES(...)                                                                                \
    (const struct value[]){__VA_ARGS__},                                                           \
        sizeof((const struct value[]){__VA_ARGS__}) / sizeof(struct value)
#define NO_VALUES NULL, 0

/* False if anything has failed. */
bool database_close(struct database *database);

/* Reports the connection's error, if `code` is the first that is one. */
bool database_check(struct database *database, int code);

/* `sql` outlives the database. The statement is reused by the next query with the same `sql`. */
sqlite3_stmt *query(struct database *database, const char *sql, const struct value *values,
                    size_t count);
bool next_row(struct database *database, sqlite3_stmt *statement);

/* Runs the statement to its end, and returns the first column of its last row, or 0. */
int64_t execute(struct database *database, const char *sql, const struct value *values,
                size_t count);

/* Ends the queries that have rows left. A table cannot be dropped or emptied at once before that.
 */
void reset_statements(struct database *database);

void execute_script(struct database *database, const char *sql);

/* The column with this name. Its text is empty for NULL. */
const char *column_text(sqlite3_stmt *row, const char *name);
int64_t column_number(sqlite3_stmt *row, const char *name);

#endif
