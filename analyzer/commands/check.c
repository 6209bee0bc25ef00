#include "analyzer/base/trouble.h"
#include "analyzer/checks/analysis.h"
#include "analyzer/commands/arguments.h"
#include "analyzer/commands/commands.h"
#include "analyzer/commands/launcher.h"
#include "analyzer/database/store.h"
#include "analyzer/reports/report.h"
#include "racetape/writer.h"
#include "support/child.h"
#include "support/message.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct syntax syntax = {
    .usage = "[OPTIONS] -- PROGRAM [ARGS...]",
    .purpose = "Record a CUDA program, analyze the trace and report its hazards.",
    .operands = PROGRAM_AND_ARGUMENTS,
    .options = OPTION_OUTPUT | OPTION_JOBS | OPTION_FORMAT | OPTION_RECORDING | OPTION_MEMORY |
               OPTION_SOURCE_ROOT | OPTION_TRIAGE | OPTION_BASELINE | OPTION_ERROR_EXITCODE |
               OPTION_ALLOW_UNCHECKED | OPTION_FORCE,
    .output_help = "keep run.tape and run.db in this directory",
    .formats = REPORT_FORMATS,
};

/* The run is made in a directory of its own and then moved, so that an old trace is never taken for
 * the new one, and is lost only once there is a new one. */
struct paths {
    char *work, *trace, *database;
};

static bool may_keep(const char *directory, bool force) {
    if (mkdir(directory, 0777) != 0 && errno != EEXIST) {
        message("cannot create %s: %s", directory, strerror(errno));
        return false;
    }
    char *trace = format_text("%s/run.tape", directory);
    char *database = format_text("%s/run.db", directory);
    bool is_taken = !force && access(trace, F_OK) == 0;
    if (is_taken)
        message("%s exists; --force replaces it", trace);
    bool may = !is_taken && may_store(database, force);
    free(trace);
    free(database);
    return may;
}

static bool keep(const struct paths *paths, const char *directory) {
    char *trace = format_text("%s/run.tape", directory);
    char *database = format_text("%s/run.db", directory);
    enum rt_status status = access(trace, F_OK) == 0 ? rt_trace_remove(trace) : RT_OK;
    if (status == RT_OK && (rename(paths->trace, trace) != 0 ||
                            (rename(paths->database, database) != 0 && errno != ENOENT)))
        status = RT_SYSTEM;
    if (status != RT_OK)
        message("cannot replace %s: %s. The new run is in %s", trace, rt_status_text(status),
                paths->work);
    free(trace);
    free(database);
    return status == RT_OK;
}

/* True if there is a trace. The launcher explains its own failures. */
static bool record(const struct arguments *arguments, char *trace, int *status) {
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
    for (char **word = arguments->operands; *word; word++)
        PUSH(words) = *word;
    PUSH(words) = NULL;
    int error = run_child(words.items, status);
    if (error)
        message("cannot run %s: %s", launcher, strerror(error));
    RELEASE(words);
    free(launcher);
    return !error && access(trace, F_OK) == 0;
}

static enum exit_status analyze_and_report(const struct arguments *arguments,
                                           const struct triage *triage, const struct paths *paths,
                                           int launcher_status) {
    bound_memory_for(arguments, paths->database);
    struct recording *recording = recording_open(paths->trace);
    if (!recording)
        return EXIT_TROUBLE;
    /* The program itself may have exited with the launcher's status for failure. */
    bool failed = recording->has_failure || !recording->has_exit || !WIFEXITED(launcher_status) ||
                  (WEXITSTATUS(launcher_status) == EXIT_RECORDING_FAILED &&
                   recording->exit.status != EXIT_RECORDING_FAILED);
    bool is_worthless = failed && recording->launch_count == 0;
    if (!is_worthless)
        analyze_recording(recording, arguments->jobs);
    bool stored = !is_worthless && store_recording(recording, paths->database);
    recording_close(recording);
    if (!stored)
        return EXIT_TROUBLE;
    char *kept = arguments->output ? format_text("%s/run.db", arguments->output) : NULL;
    struct report_options options = {arguments->format, arguments->allow_unchecked,
                                     .judges_program = true, .kept_path = kept,
                                     .source_root = arguments->source_root};
    enum exit_status status = report_database(paths->database, triage, &options);
    free(kept);
    return failed && status != EXIT_HAZARDS ? EXIT_TROUBLE : status;
}

static void tell_of_trace(const char *trace) {
    message("the recording is kept in %s, for 'racetape analyze'", trace);
}

static enum exit_status check_in(const struct arguments *arguments, const struct triage *triage,
                                 const struct paths *paths) {
    int launcher_status = 0;
    bool recorded = record(arguments, paths->trace, &launcher_status);
    signal(SIGPIPE, SIG_IGN); /* A pager that quits must not stop the clean-up. */
    struct last_wish wish = {tell_of_trace, paths->trace};
    make_last_wish(&wish);
    enum exit_status status =
        recorded ? analyze_and_report(arguments, triage, paths, launcher_status) : EXIT_TROUBLE;
    revoke_last_wish(&wish);
    if (recorded && arguments->output && !keep(paths, arguments->output))
        return EXIT_TROUBLE;
    rt_trace_remove(paths->trace);
    unlink(paths->database);
    rmdir(paths->work);
    return status;
}

static enum exit_status check(const struct arguments *arguments, const struct triage *triage) {
    if (arguments->output && !may_keep(arguments->output, arguments->force))
        return EXIT_TROUBLE;
    const char *parent = arguments->output ? arguments->output : getenv("TMPDIR");
    parent = parent && *parent ? parent : P_tmpdir;
    struct paths paths = {.work = format_text("%s/racetape-XXXXXX", parent)};
    enum exit_status status = EXIT_TROUBLE;
    if (mkdtemp(paths.work)) {
        paths.trace = format_text("%s/run.tape", paths.work);
        paths.database = format_text("%s/run.db", paths.work);
        status = check_in(arguments, triage, &paths);
    } else {
        message("cannot create a directory in %s: %s", parent, strerror(errno));
    }
    free(paths.work);
    free(paths.trace);
    free(paths.database);
    return status;
}

int command_check(int argc, char **argv) {
    struct arguments arguments = parse_arguments(argc, argv, &syntax);
    struct triage triage;
    enum exit_status status =
        triage_load(&triage, &arguments.triage) ? check(&arguments, &triage) : EXIT_TROUBLE;
    triage_release(&triage);
    FOR_EACH (option, arguments.recording)
        free(*option);
    RELEASE(arguments.recording);
    return status_for_user(&arguments, status);
}
