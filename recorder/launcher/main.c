/* racetape record: creates the trace, runs the program, and writes down how it ended. */
#include "racetape/reader.h"
#include "racetape/writer.h"
#include "recorder/launcher/environment.h"
#include "recorder/launcher/machine.h"
#include "recorder/launcher/options.h"
#include "recorder/settings.h"
#include "support/child.h"
#include "support/message.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PROGRESS_SECONDS = 10,
    SIGNAL_EXIT_BASE = 128,
};

struct survey {
    uint64_t processes, unclosed, bytes;
    bool has_packets;
};

struct progress {
    const char *trace;
    unsigned seconds;
};

static struct survey survey_trace(const char *path) {
    struct survey survey = {0};
    struct rt_trace *trace = NULL;
    rt_trace_open(path, &trace);
    for (size_t i = 0; trace && i < trace->part_count; i++) {
        const struct rt_part *part = &trace->parts[i];
        if (strcmp(part->name, RT_RUN_PART) == 0)
            continue;
        survey.processes++;
        survey.unclosed += !part->closed;
        survey.bytes += part->stored_bytes;
        for (size_t j = 0; j < part->chunk_count; j++)
            survey.has_packets |= part->chunks[j].kind == RT_CHUNK_PACKETS;
    }
    rt_trace_close(trace);
    return survey;
}

/* Whole lines, since the program shares the terminal. */
static void show_progress(void *context) {
    struct progress *progress = context;
    if (++progress->seconds % PROGRESS_SECONDS == 0)
        message("recording for %u s, %.1f MB so far", progress->seconds,
                (double)survey_trace(progress->trace).bytes / 1e6);
}

static bool create_trace(const struct options *options) {
    struct stat info;
    if (lstat(options->trace, &info) == 0) {
        if (!options->force) {
            message("%s exists; --force replaces it", options->trace);
            return false;
        }
        enum rt_status status = rt_trace_remove(options->trace);
        if (status != RT_OK) {
            message("will not replace %s: %s", options->trace, rt_status_text(status));
            return false;
        }
    }
    if (mkdir(options->trace, 0777) == 0 || (errno == EEXIST && options->force))
        return true;
    message("cannot create %s: %s", options->trace, strerror(errno));
    return false;
}

static void write_command(struct rt_writer *writer, const struct options *options) {
    char **words = options->command;
    char *command = NULL;
    size_t size = 0;
    FILE *text = open_memstream(&command, &size);
    for (char **word = words; text && *word; word++)
        fprintf(text, "%s%s", word == words ? "" : " ", *word);
    if (text)
        fclose(text);
    struct rt_run run = {command, PACKAGE_VERSION, options->selection};
    rt_write_record(writer, &(struct rt_record){RT_RECORD_RUN, .run = run});
    rt_writer_flush(writer);
    free(command);
}

/* NULL if it did not fail. The user has been told the details. */
static const char *recording_failure(const char *trace, const struct survey *survey) {
    char marker[PATH_MAX];
    snprintf(marker, sizeof marker, "%s/%s", trace, FAILURE_MARKER);
    bool marked = unlink(marker) == 0;
    clear_recorder_environment();
    if (!survey->has_packets && !gpu_is_usable())
        return "the machine had no usable GPU";
    if (!marked && !survey->has_packets)
        message("no CUDA kernel ran to its end");
    else if (!marked && survey->unclosed)
        message("the trace is cut short: a process ended without running its exit handlers");
    return marked ? "a process could not be recorded" : NULL;
}

static int record(const struct options *options, struct rt_writer *writer) {
    write_command(writer, options);
    struct progress progress = {options->trace, 0};
    int status = 0;
    int error = run_child(options->command, isatty(STDERR_FILENO) ? show_progress : NULL, &progress,
                          &status);
    if (error) {
        rt_writer_close(writer);
        rt_trace_remove(options->trace);
        return program_failed_to_start(options->command[0], error);
    }
    struct survey survey = survey_trace(options->trace);
    const char *failure = recording_failure(options->trace, &survey);
    if (failure)
        rt_write_record(writer, &(struct rt_record){RT_RECORD_FAILURE, .failure = {failure}});
    int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    int code = signal ? SIGNAL_EXIT_BASE + signal : WEXITSTATUS(status);
    struct rt_exit exit = {(uint64_t)code, (uint64_t)signal, survey.processes};
    rt_write_record(writer, &(struct rt_record){RT_RECORD_EXIT, .exit = exit});
    enum rt_status written = rt_writer_close(writer);
    if (written != RT_OK)
        message("cannot write %s: %s", options->trace, rt_status_text(written));
    return failure || written != RT_OK ? EXIT_RECORDING_FAILED : code;
}

int main(int argc, char **argv) {
    struct options options;
    if (!parse_options(argc, argv, &options))
        return EXIT_RECORDING_FAILED;
    int unstartable = check_program(options.command[0]);
    if (unstartable)
        return unstartable;
    if (!no_other_tool_attached() || !driver_is_installed() ||
        !set_recorder_environment(&options) || !create_trace(&options) ||
        !set_trace_environment(options.trace))
        return EXIT_RECORDING_FAILED;
    struct rt_writer *writer = NULL;
    enum rt_status status = rt_writer_open(options.trace, RT_RUN_PART, 1, &writer);
    if (status == RT_OK)
        return record(&options, writer);
    message("cannot write %s: %s", options.trace, rt_status_text(status));
    return EXIT_RECORDING_FAILED;
}
