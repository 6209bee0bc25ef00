#include "analyzer/pipeline/windows.h"

#include "analyzer/checks/explained_reads.h"
#include "analyzer/checks/recheck.h"
#include "analyzer/checks/within_launches.h"

enum {
    WINDOW_LAUNCHES = 4096, /* So many that few chunks are read for two windows. */
};

/* Launches with the same key are duplicates. Only the first is checked, and it counts for all. */
struct assignment {
    uint32_t first; /* The index of that one. */
    uint32_t
        launches; /* For which this one is checked here: 0 for a duplicate or another shard's. */
};

struct windows {
    struct pass_context *context;
    struct summaries *summaries;
    struct launch_facts *facts;
    const struct concurrency *concurrency;
    struct assignment *assignments;
    struct scene_checker *workers;
    struct process_results results;

    /* The checks that have gaps or candidates for their duplicates, by the launch's index. */
    VECTOR(struct launch_check) kept;
    struct map kept_index;
};

static double weight_of(const struct windows *windows, size_t index) {
    return windows->assignments[index].first == index
               ? (double)windows->facts[index].summary->warp_events + 1
               : 0;
}

static void assign_launches(struct windows *windows, struct shard_range range) {
    size_t count = windows->summaries->process->launches.count;
    struct assignment *assignments = windows->assignments = zeroed(count, sizeof *assignments);
    struct digest_table firsts = {0};
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        size_t first =
            windows->context->reuses ? first_with_digest(&firsts, windows->facts[i].key, i) : i;
        assignments[i].first = (uint32_t)first;
        assignments[first].launches++;
        total += weight_of(windows, i);
    }
    digest_table_release(&firsts);
    double before = 0;
    for (size_t i = 0; i < count; before += weight_of(windows, i++))
        if (!has_launch_at(range, (before + weight_of(windows, i) / 2) / total))
            assignments[i].launches = 0;
}

static void keep_for_duplicates(struct windows *windows, size_t index,
                                const struct launch_check *check) {
    if (windows->assignments[index].launches < 2 || (!check->gaps && !check->candidates.list.count))
        return;
    struct launch_check *kept = ITEM_OF(windows->kept, windows->kept_index, index);
    kept->gaps = check->gaps;
    ranges_copy(&kept->candidates, &check->candidates);
}

static struct recheck_request request_for(const struct windows *windows, size_t index,
                                          const struct launch_check *own) {
    uint32_t place = map_get(&windows->kept_index, windows->assignments[index].first);
    const struct launch_check *check = place ? &windows->kept.items[place - 1] : own;
    return (struct recheck_request){&windows->facts[index], &check->candidates, check->gaps,
                                    windows->concurrency->launches[index].may_wait};
}

/* Moves what was found in a launch to its kernel, where it counts for so many launches. */
static void add_to_kernel(struct windows *windows, const struct launch *launch,
                          struct findings *findings, uint64_t launches) {
    FOR_EACH (finding, findings->list) {
        finding->occurrences *= launches;
        if (is_space_recorded(launch, finding->key.space))
            findings_add(&windows->results.kernels[launch->kernel->index], finding, true);
    }
    findings_release(findings);
}

static void finish_launch(struct windows *windows, const struct recheck_request *request,
                          struct launch_check *check, struct launch_recheck *recheck) {
    const struct launch *launch = request->facts->launch;
    const struct assignment *assignment = &windows->assignments[launch->index];
    struct launch_result *result = &windows->results.launches[launch->index];
    *result = result_of_summary(windows->summaries, launch);
    result->gaps = request->facts->gaps | request->gaps | recheck->gaps;
    result->blocks_checked = check->blocks;
    result->reuses_check = assignment->first != launch->index;
    bool is_needed = check->findings.list.count || recheck->findings.list.count ||
                     windows->concurrency->launches[launch->index].is_concurrent;
    mark_reads_in_doubt(&check->findings, result->gaps, request->candidates);
    add_to_kernel(windows, launch, &check->findings, assignment->launches);
    add_to_kernel(windows, launch, &recheck->findings, 1);
    launch_check_release(check);
    if (!is_needed) {
        facts_release(&windows->facts[launch->index]);
        summaries_drop(windows->summaries, launch);
    }
}

static void check_window(struct windows *windows, size_t first, size_t count) {
    const struct process *process = windows->summaries->process;
    const struct launch_facts **launches = zeroed(count, sizeof(struct launch_facts *));
    for (size_t i = 0; i < count; i++)
        if (windows->assignments[first + i].launches)
            launches[i] = &windows->facts[first + i];
    struct launch_check *checks =
        check_launches(windows->context, windows->workers, process, launches, count);

    for (size_t i = 0; i < count; i++)
        keep_for_duplicates(windows, first + i, &checks[i]);
    struct recheck_request *requests = uninitialised(count, sizeof *requests);
    for (size_t i = 0; i < count; i++)
        requests[i] = request_for(windows, first + i, &checks[i]);
    struct launch_recheck *rechecks =
        recheck_launches(windows->context, windows->workers, process, requests, count);

    for (size_t i = 0; i < count; i++)
        finish_launch(windows, &requests[i], &checks[i], &rechecks[i]);
    discard(launches);
    discard(checks);
    discard(requests);
    discard(rechecks);
}

struct process_results check_in_windows(struct pass_context *context, struct summaries *summaries,
                                        struct launch_facts *facts,
                                        const struct concurrency *concurrency,
                                        struct shard_range range) {
    struct windows windows = {context,
                              summaries,
                              facts,
                              concurrency,
                              .workers = scene_checkers_create(&context->recording->locations,
                                                               context->threads, context->reuses),
                              .results = process_results_create(summaries->process)};
    assign_launches(&windows, range);
    size_t count = summaries->process->launches.count;
    size_t size = context->reuses ? WINDOW_LAUNCHES : 1;
    for (size_t first = 0; first < count; first += size)
        check_window(&windows, first, count - first < size ? count - first : size);
    FOR_EACH (check, windows.kept)
        launch_check_release(check);
    RELEASE(windows.kept);
    map_release(&windows.kept_index);
    discard(windows.assignments);
    scene_checkers_free(windows.workers, context->threads);
    return windows.results;
}
