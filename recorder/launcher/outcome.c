#include "recorder/launcher/outcome.h"

#include "racetape/reader.h"
#include "recorder/launcher/machine.h"
#include "recorder/launcher/other_hosts.h"
#include "recorder/output/markers.h"
#include "recorder/output/output.h"

struct survey survey_trace(const char *path, const struct seat *seat) {
    struct survey survey = {0};
    struct rt_trace *trace = NULL;
    rt_trace_open(path, &trace);
    for (size_t i = 0; trace && i < trace->part_count; i++) {
        const struct rt_part *part = &trace->parts[i];
        if (!is_part_of(part->name, seat->part))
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

static void warn_of_little(const struct options *options, const struct survey *survey) {
    if (!survey->processes && is_job_starter(options->command[0]))
        message("no process was recorded. If they ran on other hosts, see 'man racetape-jobs'");
    else if (!survey->has_packets)
        message(options->selection ? "no CUDA kernel was recorded"
                                   : "no CUDA kernel ran to its end");
    else if (survey->unclosed)
        message("the trace is cut short: a process ended without running its exit handlers");
}

const char *recording_failure(const struct options *options, const struct seat *seat,
                              const struct survey *survey) {
    if (!survey->has_packets && !is_job_starter(options->command[0]) && !gpu_is_usable())
        return "the machine had no usable GPU";
    if (marker_time(FAILED_MARKER, seat->part) > 0) {
        /* What the process said may have gone to a file of the program's. */
        message("a process could not be recorded to its end, so the trace is not whole");
        return "a process could not be recorded";
    }
    if (has_unrecorded_host(seat)) {
        message(
            "recording failed: on some hosts of the job, no process was recorded. They must see "
            "%s and racetape at the same paths, and get its variables; see 'man racetape-jobs'",
            options->trace);
        return "on some hosts of the job, no process was recorded";
    }
    warn_of_little(options, survey);
    return NULL;
}
