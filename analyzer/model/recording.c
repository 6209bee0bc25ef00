#include "analyzer/model/recording.h"

#include "analyzer/base/file_kinds.h"
#include "analyzer/model/footprints.h"
#include "analyzer/model/loader.h"
#include "racetape/tokens.h"
#include "support/message.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_PROBLEMS = 20,
};

uint32_t warps_per_block(const struct launch *launch) {
    return (launch->threads + RT_WARP_LANES - 1) / RT_WARP_LANES;
}

struct launch *find_launch(const struct process *process, uint64_t id) {
    size_t place = map_get(&process->launch_index, id);
    return place ? &process->launches.items[place - 1] : NULL;
}

bool is_cut_by_limit(const struct launch *launch) {
    return (launch->gaps & GAP_INCOMPLETE) && launch->process->coverage.is_stopped;
}

uint32_t reported_gaps(const struct launch *launch) {
    return is_cut_by_limit(launch) ? launch->kernel->gaps : launch->gaps;
}

struct findings all_findings(const struct recording *recording) {
    struct findings all = {0};
    findings_merge(&all, &recording->host_findings, true);
    FOR_EACH (process, recording->processes)
        FOR_EACH (kernel, (*process)->kernels)
            findings_merge(&all, &(*kernel)->findings, true);
    return all;
}

void add_problem(struct recording *recording, char *text) {
    if (recording->problems.count >= MAX_PROBLEMS) {
        free(text);
        text = format_text("further problems are not listed");
    }
    FOR_EACH (known, recording->problems) {
        if (strcmp(*known, text) == 0) {
            free(text);
            return;
        }
    }
    PUSH(recording->problems) = text;
}

void add_chunk_problem(struct recording *recording, const struct rt_part *part,
                       const struct rt_chunk *chunk, const char *cause) {
    add_problem(recording, format_text("%s: cannot read the chunk at byte %" PRIu64
                                       " of segment %" PRIu32 ": %s",
                                       part->name, chunk->offset, chunk->segment, cause));
}

bool is_whole_or_complain(const struct recording *recording) {
    FOR_EACH (problem, recording->problems)
        message("the trace is not whole: %s", *problem);
    return recording->problems.count == 0;
}

static void note_damage(struct recording *recording, const struct rt_part *part) {
    if (part->skipped_bytes)
        add_problem(recording, format_text("%s: %" PRIu64 " bytes are damaged or cut off",
                                           part->name, part->skipped_bytes));
    if (part->missing_chunks)
        add_problem(recording, format_text("%s: chunks are missing (%" PRIu64 ")", part->name,
                                           part->missing_chunks));
    if (!part->closed)
        add_problem(recording, format_text("%s: cut short, its end is missing", part->name));
}

struct recording *recording_open(const char *path) {
    struct rt_trace *trace = NULL;
    enum rt_status status = rt_trace_open(path, &trace);
    if (status != RT_OK) {
        message("cannot read %s: %s", path, why_no_trace(path, status));
        return NULL;
    }
    return recording_of(trace, (struct chunk_source){0});
}

struct recording *recording_of(struct rt_trace *trace, struct chunk_source source) {
    struct recording *recording = zeroed(1, sizeof *recording);
    recording->trace = trace;
    recording->source = source;
    recording->run = (struct rt_run){"", "", ""};
    locations_init(&recording->locations);
    for (size_t i = 0; i < trace->part_count; i++) {
        note_damage(recording, &trace->parts[i]);
        load_part(recording, &trace->parts[i]);
    }
    recording->has_exit =
        recording->exit_count && recording->exit_count >= recording->run.launchers;
    if (recording->exit_count && !recording->has_exit)
        add_problem(recording, format_text("only %" PRIu64 " of its %" PRIu64 " ranks have ended",
                                           recording->exit_count, recording->run.launchers));
    else if (!recording->has_exit)
        add_problem(recording, format_text("it does not say how the program ended"));
    else if (recording->processes.count < recording->exit.parts)
        add_problem(recording, format_text("it has %zu of the %" PRIu64 " recorded processes",
                                           recording->processes.count, recording->exit.parts));
    return recording;
}

static void free_process(struct process *process) {
    FOR_EACH (kernel, process->kernels) {
        RELEASE((*kernel)->sites);
        stretches_release(&(*kernel)->stretches);
        map_release(&(*kernel)->site_index);
        findings_release(&(*kernel)->findings);
        discard(*kernel);
    }
    FOR_EACH (launch, process->launches) {
        footprint_release(&launch->footprint);
        RELEASE(launch->looks);
        RELEASE(launch->polled.list);
        RELEASE(launch->published.list);
        RELEASE(launch->heap.list);
        findings_release(&launch->findings);
        RELEASE(launch->unwritten.list);
        RELEASE(launch->suspects.list);
        RELEASE(launch->unallocated.list);
    }
    RELEASE(process->kernels);
    RELEASE(process->launches);
    map_release(&process->launch_index);
    RELEASE(process->memory_events);
    RELEASE(process->shared_variables);
    RELEASE(process->submissions);
    RELEASE(process->heap.list);
    RELEASE(process->api_errors);
    RELEASE(process->coverage.stalls);
    RELEASE(process->coverage.waiters);
    tensor_maps_release(&process->tensor_maps);
    probes_release(&process->probes);
    discard(process);
}

void recording_close(struct recording *recording) {
    if (!recording)
        return;
    FOR_EACH (process, recording->processes)
        free_process(*process);
    FOR_EACH (chunk, recording->chunks)
        discard(*chunk);
    FOR_EACH (problem, recording->problems)
        free(*problem);
    RELEASE(recording->processes);
    RELEASE(recording->chunks);
    RELEASE(recording->problems);
    RELEASE(recording->timings);
    RELEASE(recording->samples);
    findings_release(&recording->host_findings);
    excerpts_release(&recording->excerpts);
    locations_release(&recording->locations);
    if (!recording->source.read)
        rt_trace_close(recording->trace);
    discard(recording);
}
