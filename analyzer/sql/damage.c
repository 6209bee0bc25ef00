#include "analyzer/sql/damage.h"

#include <xxhash.h>

enum {
    COUNTERS_OFFSET = 24, /* Of changes, pages, free pages and changes of the schema. */
    COUNTERS_BYTES = 20,
    PIECE_BYTES = 32768, /* Whole pages, and SQLite reads no more than 64 KiB at once. */
};

/* The table's only value, and so the last bytes of its page. */
struct checksum {
    uint64_t of_counters, of_file;
};

/* SQLite's own, since another file may have taken the name since it was opened. */
static sqlite3_file *file_of(struct database *database) {
    sqlite3_file *file = NULL;
    sqlite3_file_control(database->handle, "main", SQLITE_FCNTL_FILE_POINTER, (void *)&file);
    return file;
}

/* 0 without the table. */
static int64_t offset_of_checksum(struct database *database) {
    return execute(database,
                   "SELECT rootpage * page_size - ? FROM sqlite_schema, pragma_page_size"
                   " WHERE name = 'checksum'",
                   VALUES(number(sizeof(struct checksum))));
}

static uint64_t hash_bytes(struct database *database, int64_t start, int64_t end, uint64_t hash) {
    sqlite3_file *file = file_of(database);
    char piece[PIECE_BYTES];
    for (; start < end && !database->failed; start += PIECE_BYTES) {
        int size = end - start < PIECE_BYTES ? (int)(end - start) : PIECE_BYTES;
        int code = file->pMethods->xRead(file, piece, size, start);
        /* What lies beyond the end of the file is read as zeros. */
        if (code == SQLITE_OK || code == SQLITE_IOERR_SHORT_READ)
            hash = XXH3_64bits_withSeed(piece, (size_t)size, hash);
        else
            database_check(database, SQLITE_IOERR);
    }
    return hash;
}

static uint64_t hash_counters(struct database *database) {
    return hash_bytes(database, COUNTERS_OFFSET, COUNTERS_OFFSET + COUNTERS_BYTES, 0);
}

static uint64_t hash_file(struct database *database, int64_t checksum_offset) {
    int64_t size =
        execute(database, "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size",
                NO_VALUES);
    return hash_bytes(database, checksum_offset + (int64_t)sizeof(struct checksum), size,
                      hash_bytes(database, 0, checksum_offset, 0));
}

void add_checksum(struct database *database) {
    struct checksum checksum = {0};
    execute(database, "INSERT INTO checksum VALUES (?)", VALUES(blob(&checksum, sizeof checksum)));
    int64_t offset = offset_of_checksum(database);
    checksum = (struct checksum){hash_counters(database), hash_file(database, offset)};
    sqlite3_file *file = file_of(database);
    if (!database->failed &&
        file->pMethods->xWrite(file, &checksum, sizeof checksum, offset) != SQLITE_OK)
        database_check(database, SQLITE_IOERR);
}

static int stop_at_row(void *unused, int count, char **values, char **names) {
    (void)unused, (void)count, (void)values, (void)names;
    return 1;
}

static bool has_zeroed_text(struct database *database) {
    sqlite3_stmt *row = query(
        database,
        "SELECT group_concat(printf('SELECT 1 FROM \"%w\" WHERE typeof(\"%w\") = ''text''"
        "    AND instr(CAST(\"%w\" AS BLOB), x''00'')', t.name, c.name, c.name), ';') AS script"
        " FROM (SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage"
        "       UNION SELECT 'sqlite_schema') t, pragma_table_info(t.name) c",
        NO_VALUES);
    if (!next_row(database, row))
        return true;
    int code = sqlite3_exec(database->handle, column_text(row, "script"), stop_at_row, NULL, NULL);
    sqlite3_reset(row);
    return code == SQLITE_ABORT || !database_check(database, code);
}

bool is_damaged(struct database *database) {
    struct checksum stored = {0};
    int64_t offset = offset_of_checksum(database);
    if (offset) {
        sqlite3_stmt *row = query(database, "SELECT hashes FROM checksum", NO_VALUES);
        if (!next_row(database, row) || sqlite3_column_bytes(row, 0) != sizeof stored)
            return true;
        memcpy(&stored, sqlite3_column_blob(row, 0), sizeof stored);
        sqlite3_reset(row);
    }
    if (stored.of_counters == hash_counters(database))
        return stored.of_file != hash_file(database, offset) || database->failed;
    return !execute(database, "SELECT integrity_check = 'ok' FROM pragma_integrity_check",
                    NO_VALUES) ||
           has_zeroed_text(database);
}
