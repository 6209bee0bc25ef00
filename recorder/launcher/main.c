/* racetape record: creates the trace, runs the program, and writes down how it ended. */
#include "racetape/writer.h"
#include "recorder/config/budget/budget.h"
#include "recorder/launcher/launcher.h"
#include "recorder/launcher/machine.h"
#include "support/child.h"
#include "support/message.h"

#include <stdlib.h>

struct launcher {
    struct options options;
    struct budget_plan plan;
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

static int give_up(struct launcher *launcher, int code) {
    close_run(launcher, (struct rt_exit){(uint64_t)code}, "the program of a rank did not start");
    if (!launcher->slot.is_shared)
        rt_trace_remove(launcher->options.output);
    return code;
}

static int record(struct launcher *launcher) {
    const struct options *options = &launcher->options;
    write_run(launcher);
    if ((options->profile &&
         !budget_plan_export(&launcher->plan, options->output, launcher->writer)) ||
        (!launcher->slot.is_shared && !forward_variables(options->operands)))
        return give_up(launcher, EXIT_RECORDING_FAILED);
    rt_writer_flush(launcher->writer);
    struct rt_exit exit;
    int error = supervise(options, &launcher->slot, &exit);
    if (error)
        return give_up(launcher, program_failed_to_start(options->operands[0], error));
    struct trace_totals totals = total_up_trace(options->output, &launcher->slot);
    const char *failure = recording_failure(options, &launcher->slot, &totals);
    exit.parts = totals.processes;
    return close_run(launcher, exit, failure) && !failure ? (int)exit.status
                                                          : EXIT_RECORDING_FAILED;
}

static bool prepare(struct launcher *launcher) {
    const struct options *options = &launcher->options;
    if (!no_other_tool_attached() ||
        !(is_job_starter(options->operands[0]) || driver_is_installed()) ||
        !set_recorder_environment(options))
        return false;
    if ((options->profile &&
         !budget_plan_make(&launcher->plan, options->profile, options->budget, options->engine)) ||
        !rank_slot_take(options, &launcher->slot))
        return false;
    enum rt_status status =
        rt_writer_open(options->output, launcher->slot.part, 1, &launcher->writer);
    if (status != RT_OK)
        message("cannot write %s: %s", options->output, rt_status_text(status));
    return status == RT_OK;
}

int main(int argc, char **argv) {
    static struct launcher launcher;
    if (!parse_record_options(argc, argv, &launcher.options))
        return EXIT_RECORDING_FAILED;
    int code = check_program(launcher.options.operands[0]);
    if (!code)
        code = prepare(&launcher) ? record(&launcher) : EXIT_RECORDING_FAILED;
    profile_release(&launcher.plan.profile);
    return code;
}
