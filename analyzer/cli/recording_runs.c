#include "analyzer/cli/recording_runs.h"

#include "analyzer/cli/launcher.h"
#include "analyzer/sql/files.h"
#include "support/child.h"
#include "support/message.h"
#include "support/places.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_COMPARED_PLACES = 10000, /* They must fit into one argument. */
};

char *make_work_directory(const char *parent) {
    parent = parent ? parent : getenv("TMPDIR");
    parent = parent && *parent ? parent : P_tmpdir;
    char *work = format_text("%s/racetape-XXXXXX", parent);
    if (mkdtemp(work))
        return work;
    message("cannot create a directory in %s: %s", parent, strerror(errno));
    free(work);
    return NULL;
}

bool run_launcher(const struct arguments *arguments, char **program, char *trace, int *status) {
    static char output_option[] = "--output";
    static char end_of_options[] = "--";
    char *launcher = find_launcher(RECORD_LAUNCHER);
    if (!launcher)
        return false;
    VECTOR(char *) words = {0};
    PUSH(words) = launcher;
    PUSH(words) = output_option;
    PUSH(words) = trace;
    FOR_EACH (option, arguments->recording)
        PUSH(words) = *option;
    PUSH(words) = end_of_options;
    for (char **word = program; *word; word++)
        PUSH(words) = *word;
    PUSH(words) = NULL;
    int error = run_child(words.items, status);
    if (error)
        message("cannot run %s: %s", launcher, strerror(error));
    RELEASE(words);
    free(launcher);
    return !error && access(trace, F_OK) == 0;
}

/* The program itself may have exited with the launcher's status for failure. */
bool has_recording_failed(const struct recording *recording, int launcher_status) {
    return recording->has_failure || !recording->has_exit || !WIFEXITED(launcher_status) ||
           (WEXITSTATUS(launcher_status) == EXIT_RECORDING_FAILED &&
            recording->exit.status != EXIT_RECORDING_FAILED);
}

static char *list_places(struct database *database) {
    char *list = format_text("%s", "");
    for (sqlite3_stmt *row = query(
             database,
             "SELECT s.file, s.line, s.offset FROM hazards h JOIN witnesses w ON w.hazard = h.id"
             " JOIN witness_sides s ON s.witness = w.id WHERE kind = 'WAW' AND s.launch IS NOT NULL"
             " GROUP BY s.file, coalesce(s.line, s.offset) ORDER BY min(h.id) LIMIT ?",
             VALUES(number(MAX_COMPARED_PLACES)));
         next_row(database, row);) {
        uint32_t place =
            place_number(column_text(row, "file"), (uint64_t)column_number(row, "line"),
                         (uint64_t)column_number(row, "offset"));
        char *longer = format_text("%s%s%" PRIu32, list, *list ? "," : "", place);
        free(list);
        list = longer;
    }
    return list;
}

char *option_to_compare(const char *path) {
    struct database database;
    char *list = database_open(&database, path) ? list_places(&database) : NULL;
    char *option = database_close(&database) ? format_text("--" COMPARE_OPTION "=%s", list) : NULL;
    if (option && list && !*list)
        message("%s has no race between two writes, so --values-at has nothing to compare. "
                "For a read, try 'racetape confirm'",
                path);
    free(list);
    return option;
}

bool resolve_values_at(struct arguments *arguments) {
    char *option = arguments->values_at ? option_to_compare(arguments->values_at) : NULL;
    if (option)
        PUSH(arguments->recording) = option;
    return option || !arguments->values_at;
}
