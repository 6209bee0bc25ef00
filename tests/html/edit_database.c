/* edit_database DATABASE SQL: runs statements that `racetape query` refuses, since they write. */
#include "analyzer/sql/statements.h"

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    struct database database = {.path = argv[1]};
    if (database_check(&database, sqlite3_open(argv[1], &database.handle)))
        database_check(&database, sqlite3_exec(database.handle, argv[2], NULL, NULL, NULL));
    return database_close(&database) ? 0 : 2;
}
