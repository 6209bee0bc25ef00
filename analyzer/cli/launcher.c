#include "analyzer/cli/launcher.h"

#include "analyzer/base/text_stream.h"
#include "analyzer/report/confirm/race.h"
#include "analyzer/sql/files.h"
#include "support/child.h"
#include "support/message.h"
#include "support/paths.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_COMPARED_PLACES = 10000, /* They must fit into one argument. */
};

char *find_launcher(const char *name) {
    /* In a build tree, and in an installed one wherever it has been moved. */
    static const char *const places[] = {"", RECORDER_FROM_BINDIR "/"};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        char *relative = format_text("%s%s", places[i], name);
        char *path = path_beside_program(relative);
        if (!path)
            message("cannot find the directory that racetape is in: %s", strerror(errno));
        free(relative);
        if (!path || access(path, X_OK) == 0)
            return path;
        free(path);
    }
    if (strcmp(name, PROFILE_LAUNCHER) == 0)
        message("this racetape has no profiler. Build it on a machine with the CUDA Toolkit, its "
                "Sanitizer API and CUPTI");
    else
        message(
            "this racetape has no recorder, so it can only read traces. To record, build it on a "
            "machine with the CUDA Toolkit and its Sanitizer API, and run it with an NVIDIA GPU");
    return NULL;
}

char *make_work_directory(const char *parent) {
    parent = parent && *parent ? parent : temporary_directory();
    char *work = format_text("%s/racetape-XXXXXX", parent);
    if (mkdtemp(work))
        return work;
    message("cannot create a directory in %s: %s", parent, strerror(errno));
    free(work);
    return NULL;
}

bool run_launcher(const struct launcher_options *options, char **program, char *trace,
                  int *status) {
    static char output_option[] = "--output";
    static char end_of_options[] = "--";
    char *launcher = find_launcher(RECORD_LAUNCHER);
    if (!launcher)
        return false;
    VECTOR(char *) words = {0};
    PUSH(words) = launcher;
    PUSH(words) = output_option;
    PUSH(words) = trace;
    FOR_EACH (option, options->words)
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

/* The program itself may have exited with the launcher's status for failure. With any other status,
 * a failure in the trace only tells of a process that the recorder did not reach. */
bool has_recording_failed(const struct recording *recording, int launcher_status) {
    return !recording->has_exit || !WIFEXITED(launcher_status) ||
           (WEXITSTATUS(launcher_status) == EXIT_RECORDING_FAILED &&
            (recording->has_failure || recording->exit.status != EXIT_RECORDING_FAILED));
}

static char *list_places(struct database *database) {
    char *list = NULL;
    FILE *out = open_text(&list);
    const char *separator = "";
    for (sqlite3_stmt *row = query(
             database,
             "SELECT u.file, u.line, u.offset FROM hazards h JOIN witnesses w ON w.hazard = h.id"
             " JOIN sides s ON example_id = w.id LEFT JOIN frames u ON u.id = user_frame_id"
             " WHERE kind = 'WAW' AND s.launch_id IS NOT NULL"
             " GROUP BY u.file, coalesce(u.line, u.offset) ORDER BY min(h.id) LIMIT ?",
             VALUES(number(MAX_COMPARED_PLACES)));
         next_row(database, row); separator = ",")
        fprintf(out, "%s%" PRIu32, separator, place_of_row(row));
    fclose(out);
    return list;
}

bool resolve_values_at(struct launcher_options *options, const char *path) {
    if (!path)
        return true;
    struct database database;
    char *list = database_open(&database, path) ? list_places(&database) : NULL;
    bool is_read = database_close(&database) && list;
    if (is_read)
        PUSH(options->words) = format_text("--" COMPARE_OPTION "=%s", list);
    if (is_read && !*list)
        message("%s has no race between two writes, so --values-at has nothing to compare. "
                "For a read, try 'racetape confirm'",
                path);
    free(list);
    return is_read;
}

void launcher_options_release(struct launcher_options *options) {
    FOR_EACH (word, options->words)
        free(*word);
    RELEASE(options->words);
}
