#include "analyzer/database/statements.h"

#include "analyzer/base/text.h"
#include "support/message.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

bool database_check(struct database *database, int code) {
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return true;
    if (!database->failed)
        message("%s: %s", database->path, sqlite3_errmsg(database->handle));
    database->failed = true;
    return false;
}

static bool refuse(struct database *database, const char *cause) {
    message("cannot read %s: %s", database->path, cause);
    database->failed = true;
    return false;
}

bool database_open(struct database *database, const char *path) {
    static const char foreign[] = "not a racetape database, which 'racetape analyze' makes";
    *database = (struct database){.path = path};
    struct stat info;
    if (stat(path, &info) != 0)
        return refuse(database, strerror(errno));
    if (S_ISDIR(info.st_mode))
        return refuse(database,
                      "a directory; if it is a trace, run 'racetape analyze' on it first");
    if (info.st_size == 0)
        return refuse(database, "the file is empty");
    /* SQLite would take a name that starts with "file:" for a URI. */
    char *name = format_text("%s%s", path[0] == '/' ? "" : "./", path);
    int code = sqlite3_open_v2(name, &database->handle, SQLITE_OPEN_READONLY, NULL);
    free(name);
    if (!database_check(database, code))
        return false;
    sqlite3_limit(database->handle, SQLITE_LIMIT_ATTACHED, 0);
    if (sqlite3_exec(database->handle, "PRAGMA application_id", NULL, NULL, NULL) == SQLITE_NOTADB)
        return refuse(database, foreign);
    int64_t application = execute(database, "PRAGMA application_id", NO_VALUES);
    int64_t version = execute(database, "PRAGMA user_version", NO_VALUES);
    if (database->failed)
        return false;
    if (application != APPLICATION_ID)
        return refuse(database, foreign);
    if (version > DATABASE_VERSION)
        return refuse(database, "written by a newer racetape; upgrade to read it");
    return true;
}

bool database_close(struct database *database) {
    FOR_EACH (cached, database->cache)
        sqlite3_finalize(cached->statement);
    RELEASE(database->cache);
    database_check(database, sqlite3_close(database->handle));
    database->handle = NULL;
    return !database->failed;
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

static int column_index(sqlite3_stmt *row, const char *name) {
    int index = sqlite3_column_count(row) - 1;
    while (index >= 0 && strcmp(sqlite3_column_name(row, index), name) != 0)
        index--;
    return index;
}

const char *column_text(sqlite3_stmt *row, const char *name) {
    const unsigned char *value = sqlite3_column_text(row, column_index(row, name));
    return value ? (const char *)value : "";
}

int64_t column_number(sqlite3_stmt *row, const char *name) {
    return sqlite3_column_int64(row, column_index(row, name));
}
