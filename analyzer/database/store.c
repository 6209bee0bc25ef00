#include "analyzer/database/store.h"

#include "analyzer/base/text.h"
#include "analyzer/database/hazard_rows.h"
#include "support/message.h"
#include "support/paths.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const unsigned char schema[] = {
#include "analyzer/database/schema.sql.inc"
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

const char *engine_name(uint64_t engine) {
    return engine == RT_ENGINE_INLINE ? "inline" : engine == RT_ENGINE_BINARY ? "binary" : NULL;
}

/* Kernels of one name share a row, although their modules or processes may differ. */
static void write_kernel(struct database *database, struct kernel *kernel) {
    char *name = demangle(kernel->name ? kernel->name : "(unknown)");
    kernel->row =
        (uint32_t)execute(database,
                          "INSERT INTO kernels (name, engine, engine_reason) VALUES (?1, ?2, ?3)"
                          " ON CONFLICT DO UPDATE SET engine_reason = coalesce(engine_reason, ?3),"
                          " engine = iif(engine != ?2, 'both', coalesce(engine, ?2)) RETURNING id",
                          VALUES(text(name), text(engine_name(kernel->engine)),
                                 text_unless_empty(kernel->engine_reason)));
    free(name);
}

static void write_launch(const struct frame_rows *frames, const struct launch *launch,
                         uint64_t process) {
    const uint64_t *grid = launch->record.grid;
    const uint64_t *block = launch->record.block;
    if (!launch->kernel->row)
        write_kernel(frames->database, launch->kernel);
    execute(frames->database, "INSERT INTO launches VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            VALUES(number(launch->ordinal), number(process), number(launch->kernel->row),
                   frame_row(frames, launch->frame), number(grid[0]), number(grid[1]),
                   number(grid[2]), number(block[0]), number(block[1]), number(block[2]),
                   number(launch->warp_events)));
    FOR_EACH_BIT (bit, launch->gaps)
        execute(frames->database, "INSERT INTO gaps VALUES (?, ?, ?)",
                VALUES(number(launch->ordinal), text(gap_reason(bit)),
                       number(gaps_hide_order(1U << bit))));
}

static void write_run(const struct frame_rows *frames, const struct recording *recording) {
    struct database *database = frames->database;
    execute(database, "INSERT INTO recording VALUES (?, ?, ?, ?)",
            VALUES(text(recording->run.command),
                   number_if(recording->has_exit, recording->exit.status),
                   text(recording->run.version), text(PACKAGE_VERSION)));
    FOR_EACH (problem, recording->problems)
        execute(database, "INSERT INTO problems VALUES (?)", VALUES(text(*problem)));
    for (size_t i = 0; i < recording->processes.count; i++) {
        const struct process *process = recording->processes.items[i];
        execute(database, "INSERT INTO processes VALUES (?, ?, ?, ?)",
                VALUES(number(i + 1), number(process->pid), text(process->program),
                       text_unless_empty(process->device)));
        FOR_EACH (launch, process->launches)
            if (!launch->failed)
                write_launch(frames, launch, i + 1);
    }
}

static void fill(struct database *database, const struct recording *recording) {
    char *start = format_text("PRAGMA journal_mode = OFF; PRAGMA application_id = %d;"
                              "PRAGMA user_version = %d; BEGIN; %s",
                              APPLICATION_ID, DATABASE_VERSION, (const char *)schema);
    database_check(database, sqlite3_exec(database->handle, start, NULL, NULL, NULL));
    free(start);
    struct frame_rows frames = {database, &recording->locations,
                                zeroed(recording->locations.frames.count, sizeof(bool))};
    write_run(&frames, recording);
    write_hazards(&frames, recording);
    execute(database, "COMMIT", NO_VALUES);
    free(frames.written);
}

bool store_recording(const struct recording *recording, const char *path) {
    char *draft = format_text("%s%s.%d.draft", path[0] == '/' ? "" : "./", path, (int)getpid());
    struct database database = {.path = path};
    unlink(draft);
    if (database_check(&database, sqlite3_open(draft, &database.handle)))
        fill(&database, recording);
    bool stored = database_close(&database);
    if (stored && rename(draft, path) != 0) {
        message("cannot create %s: %s", path, strerror(errno));
        stored = false;
    }
    if (!stored)
        unlink(draft);
    free(draft);
    return stored;
}
