#include "analyzer/base/exit_status.h"
#include "analyzer/cli/background.h"
#include "analyzer/cli/commands.h"
#include "analyzer/database/store.h"
#include "analyzer/pipeline/costs.h"
#include "analyzer/report/report.h"
#include "racetape/writer.h"
#include "support/drafts.h"
#include "support/message.h"
#include "support/paths.h"
#include "support/permissions.h"
#include "support/system.h"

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

/* The program is recorded in a directory of its own, so that an old trace is never taken for the
 * new one, and is lost only once there is a new one. */
struct paths {
    char *trace, *database;
};

/* The state of the command. */
struct check {
    struct options options;
    struct launcher_options forwarded;
    struct triage triage;
    struct background background;
    char *work, *stale_database;
    struct paths made, kept; /* The latter are NULL without --output. */
    bool replaces_trace, leaves_work;
};

static struct paths paths_in(const char *directory) {
    return (struct paths){format_text("%s/run.tape", directory),
                          format_text("%s/run.db", directory)};
}

static void paths_release(struct paths *paths) {
    free(paths->trace);
    free(paths->database);
}

static bool may_replace_trace(struct check *check) {
    const char *trace = check->kept.trace;
    struct stat info;
    check->replaces_trace = lstat(trace, &info) == 0;
    if (!check->replaces_trace)
        return true;
    enum rt_status status = check->options.force ? rt_trace_may_be_removed(trace) : RT_OK;
    if (!check->options.force)
        message("%s exists; --force replaces it", trace);
    else if (status != RT_OK)
        message("will not replace %s: %s", trace, rt_status_text(status));
    return check->options.force && status == RT_OK;
}

/* Whatever fails from here on, the earlier database cannot pass for the new one. It may still be
 * needed as the baseline. */
static bool set_database_aside(struct check *check) {
    const char *baseline = check->triage.baseline_path;
    struct output earlier = {check->kept.database};
    struct stat info;
    if (lstat(earlier.path, &info) != 0)
        return true;
    if (!claim_output(&earlier, check->options.force) || !set_aside(&earlier))
        return false;
    check->stale_database = stale_path_of(earlier.path);
    if (baseline && access(baseline, F_OK) != 0)
        check->triage.baseline_path = check->stale_database;
    return true;
}

static bool prepare(struct check *check) {
    const char *directory = check->options.output;
    bool has_inputs = triage_load(&check->triage, &check->options) &&
                      resolve_values_at(&check->forwarded, check->options.values_at);
    if (!directory)
        return has_inputs;
    check->kept = paths_in(directory);
    if (!set_database_aside(check) || !may_replace_trace(check) || !has_inputs)
        return false;
    if (mkdir(directory, 0777) == 0 || errno == EEXIST)
        return true;
    message("cannot create %s: %s", directory, strerror(errno));
    return false;
}

/* A recording that has failed, as on a full disk, is worth less than an earlier one. */
static bool is_worth_keeping(const struct check *check, const struct recording *recording,
                             bool has_failed) {
    bool has_all = recording->launch_count > 0;
    for (size_t i = 0; i < recording->trace->part_count; i++)
        has_all &= recording->trace->parts[i].closed;
    return check->kept.trace && (!has_failed || has_all || !check->replaces_trace);
}

/* Without a trace to replace, rename fails for one that has appeared since. */
static bool keep_trace(struct check *check, struct rt_trace *trace) {
    const char *kept = check->kept.trace;
    char *earlier = format_text("%s/earlier.tape", check->work);
    restrict_like(trace->path, kept);
    bool is_aside = check->replaces_trace && rt_trace_may_be_removed(kept) == RT_OK &&
                    rename(kept, earlier) == 0;
    bool is_kept = rename(trace->path, kept) == 0;
    if (is_kept) {
        free(trace->path);
        trace->path = format_text("%s", kept);
    } else {
        message("cannot replace %s: %s. The new trace is %s", kept, strerror(errno), trace->path);
    }
    if (is_aside && (is_kept ? rt_trace_remove(earlier) != RT_OK : rename(earlier, kept) != 0))
        message("what is left of the earlier trace is in %s", earlier);
    check->leaves_work = !is_kept || access(earlier, F_OK) == 0;
    free(earlier);
    return is_kept;
}

static void report_kept_trace(const char *trace) {
    message("the recording is kept in %s, for 'racetape analyze'", trace);
}

static enum exit_status analyze_and_report(struct check *check, const struct recording *recording,
                                           bool is_kept) {
    const struct options *options = &check->options;
    char *inputs[] = {recording->trace->path, NULL};
    struct output output = {is_kept ? check->kept.database : check->made.database, inputs,
                            .is_temporary = !is_kept};
    double ended_at = seconds_now();
    struct results *results = finish_analysis(&check->background, recording);
    explain_slow_run(stderr, results, ended_at - check->background.started_at,
                     seconds_now() - ended_at);
    bool is_stored = store_results(results, &output);
    results_free(results);
    if (!is_stored)
        return EXIT_TROUBLE;
    struct report_options report = {options->format, .judges_program = true,
                                    .kept_path = is_kept ? output.path : NULL,
                                    .source_root = options->source_root};
    enum exit_status status = report_database(output.path, &check->triage, &report);
    remove_stale(output.path);
    return status;
}

static enum exit_status judge(struct check *check, int launcher_status) {
    struct exit_hook hook = {report_kept_trace, check->made.trace};
    push_exit_hook(&hook);
    bound_memory_for(&check->options, check->made.database);
    struct recording *recording = recording_open(check->made.trace);
    bool has_failed = !recording || has_recording_failed(recording, launcher_status);
    bool is_kept = recording && is_worth_keeping(check, recording, has_failed);
    enum exit_status status = EXIT_TROUBLE;
    if (recording && (!is_kept || keep_trace(check, recording->trace)) &&
        (!has_failed || recording->launch_count)) {
        hook.path = recording->trace->path;
        status = analyze_and_report(check, recording, is_kept);
    }
    pop_exit_hook(&hook);
    recording_close(recording);
    return has_failed && status != EXIT_HAZARDS ? EXIT_TROUBLE : status;
}

static enum exit_status record_and_judge(struct check *check) {
    struct draft draft;
    push_draft(&draft, check->work);
    check->made = paths_in(check->work);
    check->background = (struct background){&check->options, &check->triage, check->made.trace};
    background_start(&check->background, check->work);
    int launcher_status = 0;
    bool is_recorded = run_launcher(&check->forwarded, check->options.operands, check->made.trace,
                                    &launcher_status);
    background_stop(&check->background);
    signal(SIGPIPE, SIG_IGN); /* A pager that quits must not stop the clean-up. */
    enum exit_status status = is_recorded ? judge(check, launcher_status) : EXIT_TROUBLE;
    background_release(&check->background);
    if (!check->leaves_work)
        remove_tree(check->work);
    pop_draft(&draft);
    return status;
}

int command_check(int argc, char **argv) {
    struct check check = {0};
    check.options = parse_and_forward(argc, argv, &syntax, &check.forwarded);
    check.work = prepare(&check) ? make_work_directory(check.options.output) : NULL;
    enum exit_status status = check.work ? record_and_judge(&check) : EXIT_TROUBLE;
    if (check.stale_database && access(check.stale_database, F_OK) == 0)
        message("the earlier database is now %s", check.stale_database);
    paths_release(&check.made);
    paths_release(&check.kept);
    free(check.work);
    free(check.stale_database);
    triage_release(&check.triage);
    launcher_options_release(&check.forwarded);
    return status_for_user(&check.options, status);
}
