#include "analyzer/pipeline/analysis.h"

#include "analyzer/allocators/leaks.h"
#include "analyzer/base/parallel.h"
#include "analyzer/checks/api_errors.h"
#include "analyzer/checks/between_launches.h"
#include "analyzer/checks/faults.h"
#include "analyzer/checks/stale_repeats.h"
#include "analyzer/checks/stored_values.h"
#include "analyzer/checks/within_launches.h"
#include "analyzer/explain/explain_pass.h"
#include "analyzer/order/submissions.h"
#include "analyzer/pipeline/spent_launches.h"
#include "analyzer/summary/summary.h"
#include "support/message.h"

static struct surroundings find_surroundings(const struct summaries *summaries,
                                             const struct concurrency *concurrency,
                                             struct locations *locations,
                                             struct findings *tensor_findings) {
    size_t count = summaries->process->launches.count;
    uint32_t *gaps = zeroed_long(count, sizeof *gaps);
    memcpy(gaps, concurrency->timeline->gaps, count * sizeof *gaps);
    struct memory_states memory =
        find_memory_states(summaries, concurrency, locations, tensor_findings, gaps);
    find_stale_repeats(concurrency->timeline, summaries, gaps);
    return (struct surroundings){concurrency, memory, gaps};
}

static bool has_global_memory(const struct process *process) {
    return !process->launches.count || is_space_recorded(process->launches.items, RT_SPACE_GLOBAL);
}

/* Each goes to the kernel of its witness, or else to the host. */
static void add_findings(const struct findings *findings, struct process_results *own,
                         struct findings *host_findings) {
    FOR_EACH (finding, findings->list) {
        const struct launch *launch = best_witness(finding)->launch;
        findings_add(launch ? &own->kernels[launch->kernel->index] : host_findings, finding, true);
    }
    findings_merge_sections(host_findings, findings);
}

static void add_work_races(const struct process *process, const struct work_races *races,
                           struct process_results *own, struct findings *host_findings) {
    add_findings(&races->findings, own, host_findings);
    /* Only launches that ran can be listed as unchecked, so the last of those stands for calls. */
    uint32_t call_gaps = races->has_doubt_about_calls ? GAP_UNSEEN_COPY_ORDER : 0;
    for (size_t i = process->launches.count; i-- > 0;) {
        if (own->launches[i].has_failed)
            continue;
        own->launches[i].gaps |= races->gaps[i] | call_gaps;
        call_gaps = 0;
    }
}

/* All passes, in order. Each takes what those before it have returned. */
static void analyze_process(struct pass_context *context, const struct process *process,
                            struct shard_range range, struct results *results) {
    bool is_first_shard = is_first_shard_of_process(range);
    struct summaries summaries =
        summarize_launches(context, process, range.shard.count && is_first_shard);
    progress_show_step(&context->progress, "following streams and memory");
    struct timeline timeline = build_timeline(&summaries, &context->recording->locations);
    struct concurrency concurrency = find_concurrency(&timeline, &summaries);
    struct findings tensor_findings = {0};
    struct surroundings surroundings =
        find_surroundings(&summaries, &concurrency, &results->locations, &tensor_findings);
    bool *is_live = context->was_read ? find_live_originals(&summaries, &timeline) : NULL;
    surroundings.is_settled = is_live ? find_settled_launches(&summaries, surroundings) : NULL;
    struct launch_facts *facts = zeroed_long(process->launches.count, sizeof *facts);
    struct process_results *own = &results->processes[process->index];
    check_in_windows(context, &summaries, surroundings, range, facts, own);

    struct stored_values values = gather_stored_values(context->recording, process, own->launches);
    for (size_t i = 0; i < process->kernels.count; i++) {
        apply_stored_values(&values, &own->kernels[i]);
        drop_explained_findings(&own->kernels[i]);
    }
    if (is_first_shard && has_global_memory(process)) {
        struct work_races races = find_races_between_launches(context, &summaries, &concurrency,
                                                              facts, &results->locations);
        apply_stored_values(&values, &races.findings);
        add_work_races(process, &races, own, &results->host_findings);
        work_races_release(&races);
    }
    explain_races(context, process, facts, own);

    struct findings without_events[] = {
        tensor_findings, find_faults(process, &results->locations),
        find_api_hazards(process, &results->locations),
        find_leaks(context->recording, process, &results->locations)};
    for (size_t i = 0; i < COUNT_OF(without_events); i++) {
        add_findings(&without_events[i], own, &results->host_findings);
        findings_release(&without_events[i]);
    }
    /* That nothing has read a launch shows that the cache has all its results. */
    own->is_spent = surroundings.is_settled;
    for (size_t i = 0; is_live && i < process->launches.count; i++)
        own->is_spent[i] &= !is_live[i] && !context->was_read[i];

    stored_values_release(&values);
    memory_states_release(&surroundings.memory);
    discard(surroundings.gaps);
    discard(facts);
    discard(is_live);
    concurrency_release(&concurrency);
    timeline_release(&timeline);
    summaries_release(&summaries);
}

static void context_begin(struct pass_context *context, struct results *results, unsigned threads,
                          struct cache *cache) {
    *context = (struct pass_context){results->recording,
                                     threads,
                                     !getenv("RACETAPE_TEST_NO_REUSE"),
                                     cache,
                                     &results->problems,
                                     &results->pool,
                                     &results->locations};
    progress_start(&context->progress);
}

static void context_end(struct pass_context *context) {
    end_pool_threads();
    progress_end(&context->progress);
}

bool run_analysis(struct results *results, const struct analysis *analysis) {
    struct pass_context context;
    context_begin(&context, results, analysis->threads, analysis->cache);
    context.reading_since = analysis->reading_since;
    struct shard_range *ranges = find_shard_ranges(results->recording, analysis->shard);
    FOR_EACH (process, results->recording->processes) {
        context.was_read =
            analysis->finds_spent ? zeroed_long((*process)->launches.count, sizeof(bool)) : NULL;
        if (has_part_of_process(ranges[(*process)->index]))
            analyze_process(&context, *process, ranges[(*process)->index], results);
        discard(context.was_read);
    }
    discard(ranges);
    context_end(&context);
    results->packet_seconds = context.packet_seconds;
    return !context.lacks_entries;
}

void run_summary(struct results *results) {
    struct pass_context context;
    context_begin(&context, results, default_threads(), NULL);
    FOR_EACH (process, results->recording->processes) {
        struct summaries summaries = summarize_launches(&context, *process, false);
        FOR_EACH (launch, (*process)->launches)
            results->processes[(*process)->index].launches[launch->index] =
                result_of_summary(&summaries, launch);
        summaries_release(&summaries);
    }
    context_end(&context);
}
