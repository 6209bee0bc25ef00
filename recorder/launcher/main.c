/* racetape record: creates the trace, runs the program, and writes down how it ended. */
#include "racetape/writer.h"
#include "recorder/config/budget/budget.h"
#include "recorder/launcher/earlier_trace.h"
#include "recorder/launcher/launcher.h"
#include "recorder/launcher/machine.h"
#include "support/message.h"
#include "support/permissions.h"
#include "support/secrets.h"
#include "support/system.h"

#include <stdlib.h>

struct launcher {
    struct options options;
    struct profile profile;
    struct rank_slot slot;
    struct rt_writer *writer;
    uint64_t written_launchers;
};

static void write_run(struct launcher *launcher) {
    char *command = command_line_of(launcher->options.operands);
    launcher->written_launchers = rank_slot_count_launchers(&launcher->slot);
    struct rt_run run = {command, PACKAGE_VERSION, launcher->options.selection,
                         launcher->written_launchers};
    rt_write_record(launcher->writer, &(struct rt_record){RT_RECORD_RUN, .run = run});
    free(command);
}

/* False after a message. */
static bool close_run(struct launcher *launcher, struct rt_exit exit, const char *failure) {
    if (rank_slot_count_launchers(&launcher->slot) > launcher->written_launchers)
        write_run(launcher);
    if (failure)
        rt_write_record(launcher->writer,
                        &(struct rt_record){RT_RECORD_FAILURE, .failure = {failure}});
    rt_write_record(launcher->writer, &(struct rt_record){RT_RECORD_EXIT, .exit = exit});
    enum rt_status status = rt_writer_close(launcher->writer);
    if (status != RT_OK)
        message("cannot write %s: %s", launcher->options.output, rt_status_text(status));
    return rank_slot_leave(&launcher->slot, launcher->options.output) && status == RT_OK;
}

/* The earlier trace comes back in place of one that has failed and lacks the program's work. */
static void settle_replacement(const struct launcher *launcher, bool is_usable) {
    const char *trace = launcher->options.output;
    if (is_usable)
        delete_earlier_trace(trace);
    else if (has_earlier_trace(trace))
        (launcher->slot.is_shared ? tell_of_earlier_trace : restore_earlier_trace)(trace);
}

/* For a program that has not started. */
static void discard_trace(const struct launcher *launcher) {
    if (launcher->slot.is_shared || has_earlier_trace(launcher->options.output))
        settle_replacement(launcher, false);
    else
        rt_trace_remove(launcher->options.output);
}

static int give_up(struct launcher *launcher, int code) {
    close_run(launcher, (struct rt_exit){(uint64_t)code}, "the program of a rank did not start");
    discard_trace(launcher);
    return code;
}

static int conclude(struct launcher *launcher, struct outcome *outcome) {
    const struct options *options = &launcher->options;
    struct trace_totals totals =
        total_up_trace(options->output, &launcher->slot, &outcome->cuda_users);
    const char *failure = recording_failure(options, &launcher->slot, &totals);
    report_missed_descendants(outcome, launcher->writer);
    outcome->exit.parts = totals.processes;
    bool is_closed = close_run(launcher, outcome->exit, failure);
    settle_replacement(launcher,
                       is_closed && (!failure || (totals.has_packets && !totals.unclosed)));
    return is_closed && !failure ? (int)outcome->exit.status : EXIT_RECORDING_FAILED;
}

static int record(struct launcher *launcher) {
    const struct options *options = &launcher->options;
    write_run(launcher);
    if (!write_profile_records(&launcher->profile, options->output, launcher->writer) ||
        (!launcher->slot.is_shared && !forward_variables(options->operands)))
        return give_up(launcher, EXIT_RECORDING_FAILED);
    rt_writer_flush(launcher->writer);
    struct outcome outcome = {0};
    int error = supervise(options, &launcher->slot, &outcome);
    int code = error ? give_up(launcher, program_failed_to_start(options->operands[0], error))
                     : conclude(launcher, &outcome);
    RELEASE(outcome.cuda_users.list);
    return code;
}

static bool prepare(struct launcher *launcher) {
    const struct options *options = &launcher->options;
    if (!no_other_tool_attached() ||
        !(is_job_starter(options->operands[0]) || driver_is_installed()) ||
        (options->profile && !profile_load(&launcher->profile, options->profile)) ||
        !set_recorder_environment(options) || !rank_slot_take(options, &launcher->slot))
        return false;
    if (options->profile)
        restrict_like(options->output, options->profile);
    enum rt_status status =
        rt_writer_open_for_run(options->output, launcher->slot.part, 1, (struct rt_size_limit){0},
                               launcher->slot.run, &launcher->writer);
    if (status == RT_OK)
        return true;
    message("cannot write %s: %s", options->output, rt_status_text(status));
    rank_slot_leave(&launcher->slot, options->output);
    discard_trace(launcher);
    return false;
}

int main(int argc, char **argv) {
    static struct launcher launcher;
    survive_file_size_limit();
    if (!parse_record_options(argc, argv, &launcher.options))
        return EXIT_RECORDING_FAILED;
    int code = check_program(launcher.options.operands[0]);
    if (!code)
        code = prepare(&launcher) ? record(&launcher) : EXIT_RECORDING_FAILED;
    profile_release(&launcher.profile);
    return code;
}
