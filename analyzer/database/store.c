#include "analyzer/database/store.h"

#include "analyzer/base/exit_status.h"
#include "analyzer/database/rows.h"
#include "analyzer/sql/damage.h"
#include "analyzer/sql/files.h"
#include "support/drafts.h"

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
static const unsigned char sections[] = {
#include "analyzer/database/sections.sql.inc"
};

static void fill(struct database *database, const struct results *results) {
    char *start = format_text(
        "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA application_id = %d;"
        "PRAGMA user_version = %d; BEGIN; %s%s%s%s",
        APPLICATION_ID, DATABASE_VERSION, (const char *)schema, (const char *)explanations,
        (const char *)excerpts, (const char *)sections);
    execute_script(database, start);
    free(start);
    struct row_writer writer = {database, results, &results->locations,
                                zeroed(results->locations.frames.count, sizeof(bool))};
    write_run(&writer);
    write_sections(&writer);
    write_profile(&writer);
    write_hazards(&writer);
    execute(database, "COMMIT", NO_VALUES);
    add_checksum(database);
    discard(writer.written_frames);
    map_release(&writer.excerpt_lines);
    map_release(&writer.kernel_rows);
    map_release(&writer.stream_numbers);
    map_release(&writer.internal_gaps);
}

static void remove_draft(const char *draft) {
    unlink(draft);
}

bool store_results(const struct results *results, struct output *output) {
    char *name = literal_name(output->path);
    char *path = draft_path_of(name);
    free(name);
    struct database database = {.path = output->path};
    struct exit_hook hook = {remove_draft, path};
    struct draft draft;
    push_exit_hook(&hook);
    push_draft(&draft, path);
    remove_draft(path);
    if (database_check(&database, sqlite3_open_v2(path, &database.handle,
                                                  SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE |
                                                      SQLITE_OPEN_NOMUTEX,
                                                  NULL)))
        fill(&database, results);
    bool stored = database_close(&database) && place_output(output, path);
    if (!stored)
        remove_draft(path);
    pop_draft(&draft);
    pop_exit_hook(&hook);
    free(path);
    return stored;
}
