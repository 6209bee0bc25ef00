/* racetape record: creates the trace, runs the program, and writes down how it ended. */
#include "racetape/writer.h"
#include "recorder/config/budget/budget.h"
#include "recorder/launcher/environment.h"
#include "recorder/launcher/machine.h"
#include "recorder/launcher/other_hosts.h"
#include "recorder/launcher/outcome.h"
#include "recorder/launcher/supervision.h"
#include "support/child.h"
#include "support/message.h"

#include <stdlib.h>

struct launcher {
    struct options options;
    struct budget_plan *plan;
    struct seat seat;
    struct rt_writer *writer;
    uint64_t told_launchers;
};

static void write_run(struct launcher *launcher) {
    char *command = command_line_of(launcher->options.command);
    launcher->told_launchers = seat_count_launchers(&launcher->seat);
    struct rt_run run = {command, PACKAGE_VERSION, launcher->options.selection,
                         launcher->told_launchers};
    rt_write_record(launcher->writer, &(struct rt_record){RT_RECORD_RUN, .run = run});
    free(command);
}

/* False after a message. */
static bool close_run(struct launcher *launcher, struct rt_exit exit, const char *failure) {
    if (seat_count_launchers(&launcher->seat) > launcher->told_launchers)
        write_run(launcher);
    if (failure)
        rt_write_record(launcher->writer,
                        &(struct rt_record){RT_RECORD_FAILURE, .failure = {failure}});
    rt_write_record(launcher->writer, &(struct rt_record){RT_RECORD_EXIT, .exit = exit});
    enum rt_status status = rt_writer_close(launcher->writer);
    if (status != RT_OK)
        message("cannot write %s: %s", launcher->options.trace, rt_status_text(status));
    return seat_leave(&launcher->seat, launcher->options.trace) && status == RT_OK;
}

static int give_up(struct launcher *launcher, int code) {
    close_run(launcher, (struct rt_exit){(uint64_t)code}, "the program of a rank did not start");
    if (!launcher->seat.is_shared)
        rt_trace_remove(launcher->options.trace);
    return code;
}

static int record(struct launcher *launcher) {
    const struct options *options = &launcher->options;
    write_run(launcher);
    if ((launcher->plan && !budget_plan_export(launcher->plan, options->trace, launcher->writer)) ||
        (!launcher->seat.is_shared && !forward_variables(options->command)))
        return give_up(launcher, EXIT_RECORDING_FAILED);
    rt_writer_flush(launcher->writer);
    struct rt_exit exit;
    int error = supervise(options, &launcher->seat, &exit);
    if (error)
        return give_up(launcher, program_failed_to_start(options->command[0], error));
    struct survey survey = survey_trace(options->trace, &launcher->seat);
    const char *failure = recording_failure(options, &launcher->seat, &survey);
    exit.parts = survey.processes;
    return close_run(launcher, exit, failure) && !failure ? (int)exit.status
                                                          : EXIT_RECORDING_FAILED;
}

static bool prepare(struct launcher *launcher) {
    const struct options *options = &launcher->options;
    if (!no_other_tool_attached() ||
        !(is_job_starter(options->command[0]) || driver_is_installed()) ||
        !set_recorder_environment(options))
        return false;
    if (options->profile)
        launcher->plan = budget_plan_make(options->profile, options->budget, options->engine);
    if ((options->profile && !launcher->plan) || !seat_take(options, &launcher->seat))
        return false;
    enum rt_status status =
        rt_writer_open(options->trace, launcher->seat.part, 1, &launcher->writer);
    if (status != RT_OK)
        message("cannot write %s: %s", options->trace, rt_status_text(status));
    return status == RT_OK;
}

int main(int argc, char **argv) {
    static struct launcher launcher;
    if (!parse_options(argc, argv, &launcher.options))
        return EXIT_RECORDING_FAILED;
    int code = check_program(launcher.options.command[0]);
    if (!code)
        code = prepare(&launcher) ? record(&launcher) : EXIT_RECORDING_FAILED;
    budget_plan_free(launcher.plan);
    return code;
}
