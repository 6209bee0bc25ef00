#include "analyzer/cli/commands.h"
#include "analyzer/report/query_rows.h"
#include "analyzer/sql/files.h"
#include "support/message.h"

static const struct syntax syntax = {
    "query",
    COMMAND_QUERY,
    .usage = "DATABASE SQL [OPTIONS]",
    .purpose = "Run one SQL query on a database. racetape-db(5) lists the views.",
    .operands = 2,
    .format_name = row_format_name,
};

static bool run_query(struct database *database, const char *sql, unsigned format) {
    sqlite3_stmt *first = NULL;
    sqlite3_stmt *second = NULL;
    bool usable =
        database_check(database, sqlite3_prepare_v2(database->handle, sql, -1, &first, &sql)) &&
        database_check(database, sqlite3_prepare_v2(database->handle, sql, -1, &second, NULL));
    if (usable && (!first || second)) {
        message("query takes exactly one SQL statement");
        usable = false;
    } else if (usable && !sqlite3_stmt_readonly(first)) {
        message("query only reads, and this statement would write");
        usable = false;
    }
    if (usable)
        print_rows(database, first, format);
    sqlite3_finalize(first);
    sqlite3_finalize(second);
    return usable;
}

int command_query(int argc, char **argv) {
    struct options options = parse_options(argc, argv, &syntax);
    struct database database;
    bool ran = database_open(&database, options.operands[0]) &&
               run_query(&database, options.operands[1], options.format);
    return database_close(&database) && ran ? EXIT_CLEAN : EXIT_TROUBLE;
}
