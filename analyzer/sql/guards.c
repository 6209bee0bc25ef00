#include "analyzer/sql/guards.h"

#include "analyzer/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>

static sqlite3_mem_methods allocator;

/* Many of SQLite's functions would answer a lack of memory as they do a column that is NULL. */
static void *allocate(int size) {
    return not_null(allocator.xMalloc(size));
}

static void *reallocate(void *old, int size) {
    return not_null(allocator.xRealloc(old, size));
}

/* SQLite goes on to read a file that it could not create, and would report it as missing. */
static int open_file(const char *path, int flags, int mode) {
    static _Thread_local int creation_error;
    int file = open(path, flags, mode);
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
    sqlite3_vfs *files = sqlite3_vfs_find(NULL);
    files->xSetSystemCall(files, "open", (sqlite3_syscall_ptr)open_file);
}
