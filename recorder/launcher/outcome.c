#include "recorder/launcher/launcher.h"

#include "racetape/reader.h"
#include "recorder/launcher/machine.h"
#include "recorder/output/markers.h"
#include "recorder/output/output.h"

enum {
    SENTENCE_BYTES = 256,
};

static void cross_out(struct descendants *cuda_users, pid_t recorded) {
    FOR_EACH (user, cuda_users->list)
        user->pid = user->pid == recorded ? 0 : user->pid;
}

struct trace_totals total_up_trace(const char *path, const struct rank_slot *slot,
                                   struct descendants *cuda_users) {
    struct trace_totals totals = {0};
    struct rt_trace *trace = NULL;
    rt_trace_open(path, &trace);
    for (size_t i = 0; trace && i < trace->part_count; i++) {
        const struct rt_part *part = &trace->parts[i];
        if (!is_part_of(part->name, slot->part))
            continue;
        if (cuda_users)
            cross_out(cuda_users, pid_of_part(part->name));
        totals.processes++;
        totals.unclosed += !part->closed;
        totals.bytes += part->stored_bytes;
        for (size_t j = 0; j < part->chunk_count; j++)
            totals.has_packets |= part->chunks[j].kind == RT_CHUNK_PACKETS;
    }
    rt_trace_close(trace);
    return totals;
}

static void report_missed(const struct descendant *process, const char *why,
                          struct rt_writer *run_part) {
    char sentence[SENTENCE_BYTES];
    snprintf(sentence, sizeof sentence, "%s (process %d) %s", process->name, (int)process->pid,
             why);
    message("the trace is not whole: %s", sentence);
    rt_write_record(run_part, &(struct rt_record){RT_RECORD_FAILURE, .failure = {sentence}});
}

void report_missed_descendants(const struct outcome *outcome, struct rt_writer *run_part) {
    FOR_EACH (user, outcome->cuda_users.list)
        if (user->pid)
            report_missed(user,
                          "used CUDA without the recorder; it must inherit " INJECTION_VARIABLE
                          " and all RACETAPE_ variables",
                          run_part);
    if (outcome->survivor.pid)
        report_missed(&outcome->survivor,
                      "outlived the recording, and may yet use CUDA; wait for it "
                      "or end it in the program, or start it outside racetape",
                      run_part);
}

static void warn_if_incomplete(const struct options *options, const struct trace_totals *totals) {
    if (!totals->processes && is_job_starter(options->operands[0]))
        message("no process was recorded. If they ran on other hosts, see 'man racetape-jobs'");
    else if (!totals->has_packets)
        message(options->selection ? "no CUDA kernel was recorded"
                                   : "no CUDA kernel ran to its end");
    else if (totals->unclosed)
        message("the trace is cut short: a process ended without running its exit handlers");
}

const char *recording_failure(const struct options *options, const struct rank_slot *slot,
                              const struct trace_totals *totals) {
    if (!totals->has_packets && !is_job_starter(options->operands[0]) && !gpu_is_usable())
        return "the machine had no usable GPU";
    if (marker_time(FAILED_MARKER, slot->part) > 0) {
        /* What the process said may have gone to a file of the program's. */
        message("a process could not be recorded to its end, so the trace is not whole");
        return "a process could not be recorded";
    }
    if (has_unrecorded_host(slot)) {
        message(
            "recording failed: on some hosts of the job, no process was recorded. They must see "
            "%s and racetape at the same paths, and get its variables; see 'man racetape-jobs'",
            options->output);
        return "on some hosts of the job, no process was recorded";
    }
    warn_if_incomplete(options, totals);
    return NULL;
}
