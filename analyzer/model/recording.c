#include "analyzer/model/recording.h"

#include "analyzer/base/file_kinds.h"
#include "analyzer/model/loader.h"
#include "support/message.h"

#include <inttypes.h>
#include <string.h>

const struct launch *find_launch(const struct process *process, uint64_t id) {
    uint64_t index = process->launches.count ? id - process->launches.items[0].id : 0;
    if (index < process->launches.count && process->launches.items[index].id == id)
        return &process->launches.items[index];
    size_t place = map_get(&process->launch_index, id);
    return place ? &process->launches.items[place - 1] : NULL;
}

static void add_damage(struct recording *recording, const struct rt_part *part) {
    if (part->skipped_bytes)
        add_problem(&recording->problems,
                    format_text("%s: %" PRIu64 " bytes are damaged or cut off", part->name,
                                part->skipped_bytes));
    if (part->missing_chunks)
        add_problem(&recording->problems, format_text("%s: chunks are missing (%" PRIu64 ")",
                                                      part->name, part->missing_chunks));
    if (part->mixes_runs)
        add_problem(&recording->problems,
                    format_text("%s: it has chunks from another run, or damaged ones", part->name));
    else if (!part->closed)
        add_problem(&recording->problems,
                    format_text("%s: cut short, its end is missing", part->name));
}

static struct recording *load(struct rt_trace *trace, struct chunk_source source,
                              const struct prefixes *prefixes) {
    struct recording *recording = zeroed(1, sizeof *recording);
    recording->trace = trace;
    recording->source = source;
    recording->run = (struct rt_run){"", "", ""};
    locations_init(&recording->locations);
    for (size_t i = 0; i < trace->part_count; i++) {
        add_damage(recording, &trace->parts[i]);
        load_part(recording, &trace->parts[i], prefix_of(prefixes, &trace->parts[i]));
    }
    recording->has_exit =
        recording->exit_count && recording->exit_count >= recording->run.launchers;
    if (recording->exit_count && !recording->has_exit)
        add_problem(&recording->problems,
                    format_text("only %" PRIu64 " of its %" PRIu64 " ranks have ended",
                                recording->exit_count, recording->run.launchers));
    else if (!recording->has_exit)
        add_problem(&recording->problems, format_text("it does not say how the program ended"));
    else if (recording->processes.count < recording->exit.parts)
        add_problem(&recording->problems,
                    format_text("it has %zu of the %" PRIu64 " recorded processes",
                                recording->processes.count, recording->exit.parts));
    else if (recording->processes.count > recording->exit.parts)
        add_problem(&recording->problems,
                    format_text("it has %zu processes, but its run had %" PRIu64
                                ": one is from another run, or began after the end",
                                recording->processes.count, recording->exit.parts));
    return recording;
}

struct recording *recording_of(struct rt_trace *trace, struct chunk_source source) {
    return load(trace, source, NULL);
}

struct recording *recording_so_far(struct rt_trace *trace, const struct prefixes *prefixes) {
    return load(trace, (struct chunk_source){0}, prefixes);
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

static void free_process(struct process *process) {
    FOR_EACH (kernel, process->kernels) {
        RELEASE((*kernel)->sites);
        RELEASE((*kernel)->shared_variables);
        RELEASE((*kernel)->static_accesses);
        code_table_release(&(*kernel)->code);
        discard(*kernel);
    }
    RELEASE(process->kernels);
    RELEASE(process->launches);
    map_release(&process->launch_index);
    FOR_EACH (config, process->configs)
        discard(*config);
    RELEASE(process->configs);
    RELEASE(process->memory_events);
    RELEASE(process->calls);
    RELEASE(process->submissions);
    RELEASE(process->api_errors);
    RELEASE(process->api_outcomes);
    RELEASE(process->coverage.stalls);
    RELEASE(process->coverage.waiters);
    RELEASE(process->tensor_maps);
    map_release(&process->tensor_map_index);
    RELEASE(process->tensor_arguments);
    FOR_EACH (aliases, process->alias_lists)
        discard(*aliases);
    RELEASE(process->alias_lists);
    RELEASE(process->faults);
    RELEASE(process->probes.digests);
    RELEASE(process->probes.clashes);
    RELEASE(process->probes.compared);
    RELEASE(process->probes.passes);
    discard(process);
}

void recording_close(struct recording *recording) {
    if (!recording)
        return;
    FOR_EACH (process, recording->processes)
        free_process(*process);
    FOR_EACH (text, recording->texts)
        discard(*text);
    RELEASE(recording->processes);
    RELEASE(recording->texts);
    problems_release(&recording->problems);
    RELEASE(recording->sections);
    RELEASE(recording->timings);
    RELEASE(recording->samples);
    excerpts_release(&recording->excerpts);
    locations_release(&recording->locations);
    if (!recording->source.read)
        rt_trace_close(recording->trace);
    discard(recording);
}
