#include "analyzer/sql/files.h"

#include "support/message.h"

#include "analyzer/base/memory.h"
#include "analyzer/sql/damage.h"
#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <string.h>
#include <sys/stat.h>

static bool refuse(struct database *database, const char *cause) {
    message("cannot read %s: %s", database->path, cause);
    database->failed = true;
    return false;
}

static bool has_content(struct database *database, int64_t kind) {
    struct stat info;
    if (stat(database->path, &info) != 0)
        return refuse(database, strerror(errno));
    if (S_ISDIR(info.st_mode))
        return refuse(database,
                      kind == APPLICATION_ID
                          ? "a directory; if it is a trace, run 'racetape analyze' on it first"
                          : "a directory; if it is a trace, run 'racetape analyze --shard' on it");
    if (!S_ISREG(info.st_mode))
        return refuse(database, "it is no regular file");
    return info.st_size > 0 || refuse(database, "the file is empty");
}

char *literal_name(const char *path) {
    return format_text("%s%s", path[0] == '/' ? "" : "./", path);
}

static bool connect_to(struct database *database, int flags) {
    char *name = literal_name(database->path);
    int code = sqlite3_open_v2(name, &database->handle, flags, NULL);
    free(name);
    if (!database_check(database, code))
        return false;
    sqlite3_limit(database->handle, SQLITE_LIMIT_ATTACHED, 0);
    return true;
}

static const char *cause_of_mismatch(int64_t wanted, int64_t found) {
    if (found == CACHE_APPLICATION_ID)
        return "it is only a shard of an analysis. 'racetape merge' joins all shards, and "
               "'racetape analyze --shard none' makes none";
    if (found == APPLICATION_ID)
        return "it is a whole analysis, not a shard from 'racetape analyze --shard'";
    return wanted == APPLICATION_ID ? "not a racetape database, which 'racetape analyze' makes"
                                    : "not a shard, nor the saved results of an analysis";
}

static bool is_of_kind(struct database *database, int64_t wanted) {
    int code = sqlite3_exec(database->handle, "PRAGMA application_id", NULL, NULL, NULL);
    if (code == SQLITE_NOTADB || code == SQLITE_CORRUPT)
        return refuse(database,
                      code == SQLITE_NOTADB ? cause_of_mismatch(wanted, 0) : sqlite3_errstr(code));
    int64_t application = execute(database, "PRAGMA application_id", NO_VALUES);
    int64_t version = execute(database, "PRAGMA user_version", NO_VALUES);
    if (database->failed)
        return false;
    if (application != wanted)
        return refuse(database, cause_of_mismatch(wanted, application));
    return version <= DATABASE_VERSION ||
           refuse(database, "written by a newer racetape; upgrade to read it");
}

static bool open_for_reading(struct database *database, const char *path, int64_t kind) {
    *database = (struct database){.path = path};
    if (has_content(database, kind) &&
        connect_to(database, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX) &&
        is_of_kind(database, kind) && is_damaged(database) && !database->failed)
        refuse(database, "it is damaged; run 'racetape analyze' on its trace again");
    return !database->failed;
}

bool database_open(struct database *database, const char *path) {
    return open_for_reading(database, path, APPLICATION_ID);
}

bool attach_baseline(struct database *database, const char *path) {
    char *name = literal_name(path);
    sqlite3_limit(database->handle, SQLITE_LIMIT_ATTACHED, 1);
    /* As bytes, since a path need not be UTF-8. It is read-only like the first. */
    execute(database, "ATTACH ? AS baseline", VALUES(blob(name, strlen(name))));
    free(name);
    return !database->failed;
}

static bool run_script(struct database *database, const char *sql) {
    int code = sqlite3_exec(database->handle, sql, NULL, NULL, NULL);
    if (code == SQLITE_BUSY)
        return refuse(database, "another analysis with the same output is using it");
    return code == SQLITE_NOTADB || database_check(database, code);
}

static bool create_cache(struct database *database) {
    char *sql = format_text("BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d;"
                            "CREATE TABLE notes (low, high, checksum, words); COMMIT",
                            CACHE_APPLICATION_ID, DATABASE_VERSION);
    bool is_created = run_script(database, sql);
    free(sql);
    return is_created;
}

bool database_open_cache(struct database *database, const char *path, bool for_writing) {
    if (!for_writing)
        return open_for_reading(database, path, CACHE_APPLICATION_ID);
    *database = (struct database){.path = path};
    /* An analysis that was just killed may hold its lock for a moment. Entries have checksums, so
     * they need not wait for the disk. The exclusive mode comes after the lock: in that mode, two
     * analyses that wait would each keep a shared lock, and so block the other. */
    if (!connect_to(database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE) ||
        !run_script(database, "PRAGMA busy_timeout = 3000; PRAGMA synchronous = OFF;"
                              "BEGIN EXCLUSIVE; PRAGMA locking_mode = EXCLUSIVE; ROLLBACK"))
        return false;
    struct stat info;
    bool is_new = stat(path, &info) == 0 && info.st_size == 0;
    return is_new ? create_cache(database) : is_of_kind(database, CACHE_APPLICATION_ID);
}

static sqlite3_mem_methods allocator;

/* Many of SQLite's functions would answer a lack of memory as they do a column that is NULL. */
static void *allocate(int size) {
    return not_null(allocator.xMalloc(size));
}

static void *reallocate(void *old, int size) {
    return not_null(allocator.xRealloc(old, size));
}

/* SQLite goes on to read a file that it could not create, and would report it as missing. A
 * new file is private until it is complete. */
static int open_file(const char *path, int flags, int mode) {
    static _Thread_local int creation_error;
    int file = open(path, flags, mode & S_IRWXU);
    if (file < 0 && errno == ENOENT && creation_error)
        errno = creation_error;
    creation_error = file < 0 && (flags & O_CREAT) ? errno : 0;
    return file;
}

void guard_sqlite(void) {
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &allocator);
    sqlite3_mem_methods guarded = allocator;
    guarded.xMalloc = allocate;
    guarded.xRealloc = reallocate;
    sqlite3_config(SQLITE_CONFIG_MALLOC, &guarded);
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); /* Counting takes a lock for each allocation. */
    sqlite3_vfs *files = sqlite3_vfs_find(NULL);
    files->xSetSystemCall(files, "open", (sqlite3_syscall_ptr)open_file);
}
