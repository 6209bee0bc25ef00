#include "analyzer/database/rows.h"

#include "analyzer/model/owners.h"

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

/* The order of launches is up to their caller, unless they follow each other in one stream. */
static bool is_order_implied(const struct launch *a, const struct launch *b) {
    return a && b && a->record.context == b->record.context &&
           a->record.stream == b->record.stream && !a->record.graph.launch &&
           !b->record.graph.launch;
}

/* All sides of all examples must lie in one library. */
static void write_owner(struct row_writer *writer, uint64_t id) {
    char *library = NULL;
    uint32_t caller = 0;
    bool is_owned = true;
    const struct launch *previous = NULL;
    for (sqlite3_stmt *side =
             query(writer->database,
                   "SELECT s.frame_id, s.launch_id, process_id,"
                   " side = 2 AND between_what = 'launches' AS is_other_launch FROM examples e"
                   " JOIN sides s ON example_id = e.id LEFT JOIN launches l ON l.id = s.launch_id"
                   " WHERE finding_id = ? ORDER BY e.id, side",
                   VALUES(number(id)));
         next_row(writer->database, side);) {
        const struct launch *launch = launch_of(writer->results->recording, side);
        uint32_t frame = (uint32_t)column_number(side, "frame_id");
        char *own = library_of(writer->locations, launch, frame);
        is_owned = is_owned && own && (!library || strcmp(own, library) == 0) &&
                   (!column_number(side, "is_other_launch") || is_order_implied(previous, launch));
        caller = caller ? caller : calling_frame(writer->locations, launch ? launch->frame : frame);
        free(library);
        library = own;
        previous = launch;
    }
    if (library && is_owned)
        execute(writer->database, "INSERT INTO owners VALUES (?, ?, ?)",
                VALUES(number(id), text(library), frame_row(writer, caller)));
    free(library);
}

void write_owners(struct row_writer *writer) {
    int64_t count = execute(writer->database, "SELECT count(*) FROM findings", NO_VALUES);
    for (int64_t id = 1; id <= count; id++)
        write_owner(writer, (uint64_t)id);
}
