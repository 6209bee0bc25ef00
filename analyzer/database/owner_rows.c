#include "analyzer/database/owner_rows.h"

#include "analyzer/model/owners.h"

#include <string.h>

static int compare_ordinal(const void *ordinal, const void *launch) {
    return COMPARE(*(const int64_t *)ordinal, ((const struct launch *)launch)->ordinal);
}

static const struct launch *launch_of(const struct recording *recording, sqlite3_stmt *side) {
    int64_t ordinal = column_number(side, "launch_id");
    if (!column_number(side, "process_id"))
        return NULL;
    const struct process *process =
        recording->processes.items[column_number(side, "process_id") - 1];
    return bsearch(&ordinal, process->launches.items, process->launches.count,
                   sizeof(struct launch), compare_ordinal);
}

/* All sides of all examples must lie in one library. */
static void write_owner(const struct frame_rows *frames, const struct recording *recording,
                        uint64_t id) {
    char *library = NULL;
    uint32_t caller = 0;
    bool is_shared = true;
    for (sqlite3_stmt *side =
             query(frames->database,
                   "SELECT s.frame_id, s.launch_id, process_id FROM examples e"
                   " JOIN sides s ON example_id = e.id LEFT JOIN launches l ON l.id = s.launch_id"
                   " WHERE finding_id = ? ORDER BY e.id, side",
                   VALUES(number(id)));
         next_row(frames->database, side);) {
        const struct launch *launch = launch_of(recording, side);
        uint32_t frame = (uint32_t)column_number(side, "frame_id");
        char *own = library_of(frames->locations, launch, frame);
        is_shared = is_shared && own && (!library || strcmp(own, library) == 0);
        caller = caller ? caller : calling_frame(frames->locations, launch ? launch->frame : frame);
        free(library);
        library = own;
    }
    if (library && is_shared)
        execute(frames->database, "INSERT INTO owners VALUES (?, ?, ?)",
                VALUES(number(id), text(library), frame_row(frames, caller)));
    free(library);
}

/* The order of launches is up to their caller, so a race between them is never the library's. */
void write_owners(const struct frame_rows *frames, const struct recording *recording) {
    for (sqlite3_stmt *row = query(frames->database,
                                   "SELECT id FROM findings WHERE id NOT IN"
                                   " (SELECT finding_id FROM examples WHERE between_what = ?)",
                                   VALUES(text("launches")));
         next_row(frames->database, row);)
        write_owner(frames, recording, (uint64_t)column_number(row, "id"));
}
