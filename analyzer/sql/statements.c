#include "analyzer/sql/statements.h"

#include "analyzer/base/text.h"
#include "support/message.h"

#include <errno.h>
#include <string.h>

bool database_check(struct database *database, int code) {
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return true;
    /* sqlite3_system_errno misses the failures of a commit. */
    bool is_of_system = code == SQLITE_IOERR || code == SQLITE_CANTOPEN;
    if (!database->failed)
        message("%s: %s", database->path,
                is_of_system && errno ? strerror(errno) : sqlite3_errmsg(database->handle));
    database->failed = true;
    return false;
}

bool database_close(struct database *database) {
    FOR_EACH (cached, database->cache)
        sqlite3_finalize(cached->statement);
    RELEASE(database->cache);
    database_check(database, sqlite3_close(database->handle));
    database->handle = NULL;
    return !database->failed;
}

void reset_statements(struct database *database) {
    FOR_EACH (cached, database->cache)
        sqlite3_reset(cached->statement);
}

static sqlite3_stmt *prepare(struct database *database, const char *sql) {
    FOR_EACH (cached, database->cache) {
        if (cached->sql == sql) {
            sqlite3_reset(cached->statement);
            return cached->statement;
        }
    }
    sqlite3_stmt *statement = NULL;
    database_check(database, sqlite3_prepare_v2(database->handle, sql, -1, &statement, NULL));
    PUSH(database->cache) = (struct cached_statement){sql, statement};
    return statement;
}

static int bind(sqlite3_stmt *statement, int index, const struct value *value) {
    if (value->text)
        return sqlite3_bind_text(statement, index, valid_text(value->text), -1, free);
    if (value->bytes)
        return sqlite3_bind_blob(statement, index, value->bytes, (int)value->number, SQLITE_STATIC);
    return value->is_number ? sqlite3_bind_int64(statement, index, value->number)
                            : sqlite3_bind_null(statement, index);
}

sqlite3_stmt *query(struct database *database, const char *sql, const struct value *values,
                    size_t count) {
    sqlite3_stmt *statement = prepare(database, sql);
    for (size_t i = 0; statement && i < count; i++)
        database_check(database, bind(statement, (int)i + 1, &values[i]));
    return statement;
}

bool next_row(struct database *database, sqlite3_stmt *statement) {
    if (database->failed)
        return false;
    int code = sqlite3_step(statement);
    return database_check(database, code) && code == SQLITE_ROW;
}

int64_t execute(struct database *database, const char *sql, const struct value *values,
                size_t count) {
    int64_t result = 0;
    for (sqlite3_stmt *row = query(database, sql, values, count); next_row(database, row);)
        result = sqlite3_column_int64(row, 0);
    return result;
}

void execute_script(struct database *database, const char *sql) {
    if (!database->failed)
        database_check(database, sqlite3_exec(database->handle, sql, NULL, NULL, NULL));
}

static int column_index(sqlite3_stmt *row, const char *name) {
    int index = sqlite3_column_count(row) - 1;
    for (; index >= 0; index--) {
        const char *column = sqlite3_column_name(row, index);
        if (*column == *name && strcmp(column, name) == 0)
            break;
    }
    return index;
}

const char *column_text(sqlite3_stmt *row, const char *name) {
    const unsigned char *value = sqlite3_column_text(row, column_index(row, name));
    return value ? (const char *)value : "";
}

int64_t column_number(sqlite3_stmt *row, const char *name) {
    return sqlite3_column_int64(row, column_index(row, name));
}
