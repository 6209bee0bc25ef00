#include "analyzer/database/rows.h"

#include "analyzer/base/names.h"

void write_profile(struct row_writer *writer) {
    struct database *database = writer->database;
    const struct recording *recording = writer->results->recording;
    FOR_EACH (timing, recording->timings) {
        char *name = demangle(timing->kernel);
        execute(database,
                "INSERT INTO timings VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE"
                " SET launches = launches + ?2, nanoseconds = nanoseconds + ?3",
                VALUES(text(name), number(timing->launches), number(timing->nanoseconds)));
        free(name);
    }
    FOR_EACH (samples, recording->samples) {
        char *name = demangle(samples->kernel);
        execute(database, "INSERT INTO samples VALUES (?, ?, ?, ?, ?, ?)",
                VALUES(text(name), text_unless_empty(samples->file),
                       number_if(samples->line, samples->line), number(samples->all),
                       number(samples->at_memory), number(samples->at_barriers)));
        free(name);
    }
}

/* PTX and a line table may spell a file's directory differently. */
static uint64_t samples_at(struct database *database, struct value kernel,
                           const struct rt_frame *place) {
    uint64_t samples = 0;
    for (sqlite3_stmt *row =
             query(database,
                   "SELECT file, samples FROM samples"
                   " WHERE line = ? AND kernel = (SELECT name FROM kernels WHERE id = ?)",
                   VALUES(number(place->line), kernel));
         next_row(database, row);)
        if (strcmp(basename(column_text(row, "file")), basename(place->file)) == 0)
            samples += (uint64_t)column_number(row, "samples");
    return samples;
}

struct heat heat_of(struct row_writer *writer, const struct kernel *kernel,
                    const struct rt_frame *const places[2]) {
    struct database *database = writer->database;
    struct value row = kernel_row(writer, kernel);
    struct heat heat = {
        (uint64_t)execute(
            database, "SELECT nanoseconds FROM timings JOIN kernels ON name = kernel WHERE id = ?",
            VALUES(row)),
        samples_at(database, row, places[0])};
    if (compare_places(places[0], places[1]) != 0)
        heat.samples += samples_at(database, row, places[1]);
    return heat;
}
