#include "analyzer/model/results.h"

static struct process_results process_results_create(const struct process *process) {
    struct process_results own = {zeroed_long(process->launches.count, sizeof *own.launches),
                                  zeroed(process->kernels.count, sizeof *own.kernels)};
    FOR_EACH (launch, process->launches)
        own.launches[launch->index] = (struct launch_result){.gaps = launch->config->static_gaps,
                                                             .has_failed = launch->seems_failed};
    return own;
}

static void process_results_release(struct process_results *own, const struct process *process) {
    for (size_t i = 0; i < process->kernels.count; i++)
        findings_release(&own->kernels[i]);
    discard(own->kernels);
    discard(own->launches);
    discard(own->is_spent);
}

struct results *results_create(const struct recording *recording) {
    struct results *results = zeroed(1, sizeof *results);
    *results =
        (struct results){recording, zeroed(recording->processes.count, sizeof *results->processes),
                         .locations = locations_copy(&recording->locations)};
    FOR_EACH (text, recording->problems.texts)
        add_problem(&results->problems, format_text("%s", *text));
    FOR_EACH (process, recording->processes)
        results->processes[(*process)->index] = process_results_create(*process);
    return results;
}

void results_free(struct results *results) {
    if (!results)
        return;
    FOR_EACH (process, results->recording->processes)
        process_results_release(&results->processes[(*process)->index], *process);
    discard(results->processes);
    findings_release(&results->host_findings);
    locations_release(&results->locations);
    problems_release(&results->problems);
    FOR_EACH (block, results->pool.blocks)
        discard(*block);
    RELEASE(results->pool.blocks);
    discard(results);
}

uint32_t reported_gaps(const struct results *results, const struct launch *launch) {
    uint32_t gaps = result_of(results, launch)->gaps;
    gaps = is_cut_by_limit(launch, gaps) ? launch->kernel->gaps : gaps;
    /* What is left unseen of those copies is the library's own shared memory. */
    return launch->has_whole_tensors ? gaps & ~(uint32_t)RT_UNRECORDED_BULK_COPY : gaps;
}

struct findings all_findings(const struct results *results) {
    struct findings all = {0};
    findings_merge(&all, &results->host_findings, true);
    FOR_EACH (process, results->recording->processes)
        for (size_t i = 0; i < (*process)->kernels.count; i++)
            findings_merge(&all, &results->processes[(*process)->index].kernels[i], true);
    return all;
}
