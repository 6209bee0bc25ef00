#include "analyzer/base/exit_status.h"
#include "analyzer/cli/commands.h"
#include "analyzer/database/store.h"
#include "analyzer/pipeline/analysis.h"
#include "analyzer/report/report.h"
#include "racetape/writer.h"
#include "support/message.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct syntax syntax = {
    "check",
    COMMAND_CHECK,
    .usage = "[OPTIONS] -- PROGRAM [ARGS...]",
    .purpose = "Record a CUDA program, analyze the trace and report its hazards.",
    .operands = 1,
    .more = PROGRAM_ARGUMENTS,
    .format_name = report_format_name,
};

/* The run is made in a directory of its own and then moved, so that an old trace is never taken for
 * the new one, and is lost only once there is a new one. */
struct paths {
    const char *directory; /* NULL for a run that is not to be kept. */
    char *trace, *database;
};

static struct paths paths_in(const char *directory) {
    return (struct paths){directory, format_text("%s/run.tape", directory),
                          format_text("%s/run.db", directory)};
}

static void paths_release(struct paths *paths) {
    free(paths->trace);
    free(paths->database);
}

static bool may_keep(const struct paths *kept, bool force) {
    if (mkdir(kept->directory, 0777) != 0 && errno != EEXIST) {
        message("cannot create %s: %s", kept->directory, strerror(errno));
        return false;
    }
    bool is_taken = !force && access(kept->trace, F_OK) == 0;
    if (is_taken)
        message("%s exists; --force replaces it", kept->trace);
    return !is_taken && may_store(kept->database, force);
}

static bool keep(const struct paths *paths, const struct paths *kept) {
    enum rt_status status = access(kept->trace, F_OK) == 0 ? rt_trace_remove(kept->trace) : RT_OK;
    if (status == RT_OK && (rename(paths->trace, kept->trace) != 0 ||
                            (rename(paths->database, kept->database) != 0 && errno != ENOENT)))
        status = RT_SYSTEM;
    if (status != RT_OK)
        message("cannot replace %s: %s. The new run is in %s", kept->trace, rt_status_text(status),
                paths->directory);
    return status == RT_OK;
}

static enum exit_status analyze_and_report(const struct options *options,
                                           const struct triage *triage, const struct paths *paths,
                                           const struct paths *kept, int launcher_status) {
    bound_memory_for(options, paths->database);
    struct recording *recording = recording_open(paths->trace);
    if (!recording)
        return EXIT_TROUBLE;
    bool failed = has_recording_failed(recording, launcher_status);
    bool is_empty_failure = failed && recording->launch_count == 0;
    struct results *results = results_create(recording);
    if (!is_empty_failure)
        run_analysis(results, &(struct analysis){threads_for(options)});
    bool stored = !is_empty_failure && store_results(results, paths->database);
    results_free(results);
    recording_close(recording);
    if (!stored)
        return EXIT_TROUBLE;
    struct report_options report = {options->format, options->allow_unchecked,
                                    .judges_program = true, .kept_path = kept->database,
                                    .source_root = options->source_root};
    enum exit_status status = report_database(paths->database, triage, &report);
    return failed && status != EXIT_HAZARDS ? EXIT_TROUBLE : status;
}

static void report_kept_trace(const char *trace) {
    message("the recording is kept in %s, for 'racetape analyze'", trace);
}

static enum exit_status check_in(const struct options *options,
                                 const struct launcher_options *forwarded,
                                 const struct triage *triage, const struct paths *paths,
                                 const struct paths *kept) {
    int launcher_status = 0;
    bool recorded = run_launcher(forwarded, options->operands, paths->trace, &launcher_status);
    signal(SIGPIPE, SIG_IGN); /* A pager that quits must not stop the clean-up. */
    struct exit_hook hook = {report_kept_trace, paths->trace};
    push_exit_hook(&hook);
    enum exit_status status =
        recorded ? analyze_and_report(options, triage, paths, kept, launcher_status) : EXIT_TROUBLE;
    pop_exit_hook(&hook);
    if (recorded && kept->directory && !keep(paths, kept))
        return EXIT_TROUBLE;
    rt_trace_remove(paths->trace);
    unlink(paths->database);
    rmdir(paths->directory);
    return status;
}

static enum exit_status check(const struct options *options,
                              const struct launcher_options *forwarded,
                              const struct triage *triage) {
    struct paths kept = options->output ? paths_in(options->output) : (struct paths){0};
    char *work = !kept.directory || may_keep(&kept, options->force)
                     ? make_work_directory(kept.directory)
                     : NULL;
    struct paths paths = work ? paths_in(work) : (struct paths){0};
    enum exit_status status =
        work ? check_in(options, forwarded, triage, &paths, &kept) : EXIT_TROUBLE;
    paths_release(&paths);
    paths_release(&kept);
    free(work);
    return status;
}

int command_check(int argc, char **argv) {
    struct launcher_options forwarded = {0};
    struct options options = parse_and_forward(argc, argv, &syntax, &forwarded);
    struct triage triage;
    enum exit_status status =
        triage_load(&triage, &options) && resolve_values_at(&forwarded, options.values_at)
            ? check(&options, &forwarded, &triage)
            : EXIT_TROUBLE;
    triage_release(&triage);
    launcher_options_release(&forwarded);
    return status_for_user(&options, status);
}
