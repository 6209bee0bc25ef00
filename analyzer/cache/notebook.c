#include "analyzer/cache/notebook.h"

#include "analyzer/cache/pages.h"
#include "analyzer/sql/files.h"
#include "support/system.h"

#define SAVE_SECONDS 1.0

bool notebook_is_empty(const struct notebook *notebook) {
    return !notebook->places.entries.count;
}

void notebook_save(struct notebook *notebook) {
    execute(notebook->files.items, "COMMIT", NO_VALUES);
    execute(notebook->files.items, "BEGIN", NO_VALUES);
    notebook->saved_at = seconds_now();
}

void notebook_save_now_and_then(struct notebook *notebook) {
    if (notebook && notebook->is_writable && seconds_now() >= notebook->saved_at + SAVE_SECONDS)
        notebook_save(notebook);
}

static void index_last_file(struct notebook *notebook) {
    struct database *file = &notebook->files.items[notebook->files.count - 1];
    for (sqlite3_stmt *row =
             query(file, "SELECT low, high, rowid FROM notes WHERE low IS NOT NULL ORDER BY rowid",
                   NO_VALUES);
         next_row(file, row);)
        digest_table_put(&notebook->places,
                         (struct digest){(uint64_t)sqlite3_column_int64(row, 0),
                                         (uint64_t)sqlite3_column_int64(row, 1)},
                         (size_t)sqlite3_column_int64(row, 2) << FILE_BITS |
                             (notebook->files.count - 1));
}

static struct notebook *notebook_of(struct database file, bool is_writable) {
    struct notebook *notebook = zeroed(1, sizeof *notebook);
    PUSH(notebook->files) = file;
    notebook->is_writable = is_writable;
    notebook->saved_at = seconds_now();
    if (!file.failed)
        index_last_file(notebook);
    if (notebook_is_sound(notebook))
        return notebook;
    notebook_close(notebook);
    return NULL;
}

struct notebook *notebook_open(const char *path) {
    struct database file;
    if (database_open_notes(&file, path, true))
        execute(&file, "BEGIN", NO_VALUES);
    return notebook_of(file, true);
}

struct notebook *notebook_read(const char *path) {
    struct database file;
    database_open_notes(&file, path, false);
    return notebook_of(file, false);
}

void notebook_absorb(struct notebook *notebook, struct notebook *other) {
    FOR_EACH (file, other->files) {
        PUSH(notebook->files) = *file;
        index_last_file(notebook);
    }
    notebook->is_damaged |= other->is_damaged;
    other->files.count = 0;
    notebook_close(other);
}

bool notebook_has_misled(const struct notebook *notebook) {
    return notebook->is_damaged;
}

bool notebook_is_sound(const struct notebook *notebook) {
    FOR_EACH (file, notebook->files)
        if (file->failed)
            return false;
    return !notebook->is_damaged;
}

bool notebook_close(struct notebook *notebook) {
    if (!notebook)
        return true;
    if (notebook->is_writable && notebook_is_sound(notebook))
        execute(notebook->files.items, "COMMIT", NO_VALUES);
    bool is_sound = !notebook->is_damaged;
    FOR_EACH (file, notebook->files)
        is_sound &= database_close(file);
    RELEASE(notebook->files);
    digest_table_release(&notebook->places);
    discard(notebook);
    return is_sound;
}
