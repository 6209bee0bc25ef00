#include "analyzer/database/store.h"

#include "analyzer/base/exit_status.h"
#include "analyzer/database/rows.h"
#include "analyzer/sql/files.h"
#include "support/message.h"
#include "support/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const unsigned char schema[] = {
#include "analyzer/database/schema.sql.inc"
};
static const unsigned char explanations[] = {
#include "analyzer/database/explanations.sql.inc"
};
static const unsigned char excerpts[] = {
#include "analyzer/database/excerpts.sql.inc"
};

bool may_store(const char *path, bool force) {
    struct stat info;
    bool exists = lstat(path, &info) == 0;
    char *directory = not_null(path_beside(path, "."));
    bool may = false;
    if (exists && !S_ISREG(info.st_mode) && !S_ISLNK(info.st_mode))
        message("will not replace %s: it is no regular file", path);
    else if (exists && !force)
        message("%s exists; --force replaces it", path);
    else if (access(directory, W_OK) != 0)
        message("cannot create %s: %s", path, strerror(errno));
    else
        may = true;
    free(directory);
    return may;
}

static void fill(struct database *database, const struct results *results) {
    char *start = format_text("PRAGMA journal_mode = OFF; PRAGMA application_id = %d;"
                              "PRAGMA user_version = %d; BEGIN; %s%s%s",
                              APPLICATION_ID, DATABASE_VERSION, (const char *)schema,
                              (const char *)explanations, (const char *)excerpts);
    execute_script(database, start);
    free(start);
    struct row_writer writer = {database, results, &results->locations,
                                zeroed(results->locations.frames.count, sizeof(bool))};
    write_run(&writer);
    write_profile(&writer);
    write_hazards(&writer);
    write_owners(&writer);
    execute(database, "COMMIT", NO_VALUES);
    discard(writer.written_frames);
    map_release(&writer.kernel_rows);
}

bool put_in_place(const char *draft, const char *path) {
    int file = open(draft, O_RDONLY | O_CLOEXEC);
    bool is_placed = file >= 0 && fsync(file) == 0 && rename(draft, path) == 0;
    if (!is_placed)
        message("cannot create %s: %s", path, strerror(errno));
    if (file >= 0)
        close(file);
    return is_placed;
}

static void remove_draft(const char *draft) {
    unlink(draft);
}

bool store_results(const struct results *results, const char *path) {
    char *name = literal_name(path);
    char *draft = format_text("%s.%d.draft", name, (int)getpid());
    free(name);
    struct database database = {.path = path};
    struct exit_hook hook = {remove_draft, draft};
    push_exit_hook(&hook);
    remove_draft(draft);
    if (database_check(&database, sqlite3_open(draft, &database.handle)))
        fill(&database, results);
    bool stored = database_close(&database) && put_in_place(draft, path);
    if (!stored)
        remove_draft(draft);
    pop_exit_hook(&hook);
    free(draft);
    return stored;
}
