#include "analyzer/pipeline/windows.h"

#include "analyzer/checks/within_launches.h"
#include "analyzer/model/owners.h"
#include "analyzer/model/regions.h"
#include "analyzer/summary/moves.h"

enum {
    WINDOW_LAUNCHES = 4096, /* So many that few chunks are read for two windows. */
};

/* What the duplicates of a launch need of its check. */
struct kept_check {
    struct check_result result, recheck;
    bool may_wait; /* The recheck holds only for duplicates that agree in this. */
    struct buffer_uses buffers;
};

/* Launches with the same key are duplicates. Only the first is checked, and it counts for all.
 * Those that also have the same section and line of Python are a group, whose first takes the
 * findings for it. */
struct assignment {
    uint32_t first;    /* The index of the one that is checked. */
    uint32_t launches; /* For which this one is checked: 0 for a duplicate or another shard's. */
    uint32_t members;  /* Of its group, if it is the first there. */
    struct kept_check *kept; /* NULL if its duplicates need nothing. */
};

struct windows {
    struct pass_context *context;
    struct summaries *summaries;
    struct surroundings surroundings;
    struct launch_facts *kept_facts;
    struct assignment *assignments;
    struct replayer *workers;
    struct live_regions live; /* As of the last launch that needed them. */
    struct process_results *results;
};

static struct launch_facts facts_at(const struct windows *windows, size_t index) {
    const struct launch *launch = &windows->summaries->process->launches.items[index];
    return facts_of(windows->summaries, launch, windows->surroundings.gaps[index],
                    *memory_state_of(&windows->surroundings.memory, launch));
}

static double weight_of(const struct windows *windows, size_t index) {
    return windows->assignments[index].first == index
               ? (double)windows->summaries->launches[index]->warp_events + 1
               : 0;
}

static void assign_launches(struct windows *windows, struct shard_range range) {
    size_t count = windows->summaries->process->launches.count;
    struct assignment *assignments = windows->assignments = zeroed_long(count, sizeof *assignments);
    struct digest_table firsts = {0};
    struct digest_table groups = {0};
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        size_t first =
            windows->context->reuses ? first_with_digest(&firsts, facts_at(windows, i).key, i) : i;
        assignments[i].first = (uint32_t)first;
        assignments[first].launches++;
        const struct launch *launch = &windows->summaries->process->launches.items[i];
        const uint64_t group[] = {first, launch->section,
                                  windows->context->locations->python_lines.items[launch->frame]};
        assignments[first_with_digest(&groups, digest_of(group, sizeof group), i)].members++;
        total += weight_of(windows, i);
    }
    digest_table_release(&firsts);
    digest_table_release(&groups);
    double before = 0;
    for (size_t i = 0; i < count; i++) {
        if (!has_launch_at(range, (before + weight_of(windows, i) / 2) / total))
            assignments[i].launches = 0;
        before += weight_of(windows, i);
    }
}

/* A launch keeps the gaps and candidates that its duplicates need, and a duplicate takes them. */
static void share_check(struct windows *windows, struct check_request *request,
                        struct check_result *own) {
    size_t index = request->facts->launch->index;
    struct assignment *first = &windows->assignments[windows->assignments[index].first];
    const struct buffer_uses *buffers = &request->facts->summary->buffers;
    bool serves_other_groups = first->launches > first->members && own->findings.list.count;
    if (first->kept) {
        own->gaps = first->kept->result.gaps;
        move_ranges(&own->candidates, &first->kept->result.candidates, &first->kept->buffers,
                    buffers);
        request->skips_recheck = request->may_wait == first->kept->may_wait;
    } else if (first->launches > 1 &&
               (own->gaps || own->candidates.list.count || serves_other_groups)) {
        first->kept = zeroed(1, sizeof *first->kept);
        first->kept->result.gaps = own->gaps;
        first->kept->may_wait = request->may_wait;
        ranges_copy(&first->kept->result.candidates, &own->candidates);
        APPEND(first->kept->buffers.list, buffers->list);
    }
}

static void take_kept_findings(struct findings *own, const struct findings *findings,
                               const struct kept_check *kept, const struct buffer_uses *buffers) {
    findings_merge(own, findings, true);
    FOR_EACH (finding, own->list)
        for (size_t reach = 0; finding->key.space == RT_SPACE_GLOBAL && reach < REACH_COUNT;
             reach++)
            finding->witnesses[reach].address =
                moved_address(finding->witnesses[reach].address, &kept->buffers, buffers);
}

/* Returns the worst severity that is not in doubt. */
static enum severity move_to_launch(struct finding *finding, const struct launch *launch) {
    enum severity worst = SEVERITY_INFO;
    for (struct witness *each = finding->witnesses; each < finding->witnesses + REACH_COUNT;
         each++) {
        each->launch = each->launch ? launch : NULL;
        for (struct side *side = each->sides; side < each->sides + 2; side++)
            side->launch = side->launch ? launch : NULL;
        worst = each->severity > worst && !each->is_in_doubt ? each->severity : worst;
    }
    return worst;
}

/* The witness decides whose hazard it is, so one in a workspace must hide no later one. */
static void mark_workspace(struct windows *windows, const struct launch *launch,
                           struct finding *finding) {
    while (windows->live.events < launch->memory_events)
        live_regions_step(&windows->live, launch->process);
    for (struct witness *each = finding->witnesses; each < finding->witnesses + REACH_COUNT; each++)
        each->is_in_workspace =
            each->severity && is_in_workspace(windows->context->locations, &windows->live, each);
}

/* Adds what was found in a launch, or in the one that it duplicates, to its kernel. There it counts
 * for so many launches. */
static void add_to_kernel(struct windows *windows, const struct launch *launch,
                          const struct findings *findings, uint64_t launches) {
    struct findings *of_kernel = &windows->results->kernels[launch->kernel->index];
    const struct site_table *table = &windows->summaries->tables[launch->kernel->index];
    FOR_EACH (source, findings->list) {
        if (!launches || !is_space_recorded(launch, source->key.space))
            continue;
        struct finding finding = *source;
        enum severity severity = move_to_launch(&finding, launch);
        if (finding.key.space == RT_SPACE_GLOBAL && finding.key.class_id != CLASS_RACE)
            finding.key.parties[0] =
                party_at_line(windows->context->locations, best_witness(&finding)->sides);
        if (finding.key.space == RT_SPACE_GLOBAL && (table->is_nvidias || !table->has_own_sites))
            mark_workspace(windows, launch, &finding);
        finding.occurrences *= launches;
        findings_add(of_kernel, &finding, true);
        findings_note_section(of_kernel, &finding.key, launch->section, severity);
    }
}

static void share_recheck(const struct windows *windows, const struct check_request *request,
                          struct check_result *own) {
    size_t index = request->facts->launch->index;
    size_t first = windows->assignments[index].first;
    struct kept_check *kept = windows->assignments[first].kept;
    if (request->skips_recheck) {
        own->gaps = kept->recheck.gaps;
        take_kept_findings(&own->findings, &kept->recheck.findings, kept,
                           &request->facts->summary->buffers);
    } else if (kept && first == index) {
        kept->recheck.gaps = own->gaps;
        findings_merge(&kept->recheck.findings, &own->findings, true);
    }
}

static bool has_hazards(const struct findings *findings) {
    FOR_EACH (finding, findings->list)
        if (best_witness(finding)->severity > SEVERITY_INFO)
            return true;
    return false;
}

/* A replay that has stopped misses the later accesses. Without a whole order, unwritten reads stay
 * in doubt and candidates get no recheck; beside whole tensors, those lie in a workspace. */
static uint32_t find_global_gaps(const struct launch_facts *facts,
                                 const struct check_result *check) {
    const struct ranges *parts = facts->summary->footprint.parts;
    bool needs_replay = !is_empty_state(&facts->memory) ||
                        ranges_overlap_any(&parts[FOOTPRINT_READS], &parts[FOOTPRINT_WRITES]);
    bool needs_order = !facts->launch->has_whole_tensors &&
                       ranges_overlap(&check->candidates, (struct range){0, SHARED_BASE});
    FOR_EACH (finding, check->findings.list)
        needs_order |= finding->key.class_id == CLASS_UNINIT &&
                       finding->key.space == RT_SPACE_GLOBAL &&
                       best_witness(finding)->severity > SEVERITY_INFO;
    return (needs_replay ? GAP_BARRIERS : 0U) | (needs_order ? GAP_BROKEN_ORDER : 0U);
}

static void finish_launch(struct windows *windows, const struct check_request *request,
                          struct check_result *check, struct check_result *recheck) {
    const struct launch *launch = request->facts->launch;
    const struct assignment *assignment = &windows->assignments[launch->index];
    struct launch_result *result = &windows->results->launches[launch->index];
    *result = result_of_summary(windows->summaries, launch);
    result->gaps = request->facts->gaps | check->gaps | recheck->gaps;
    result->blocks_checked = check->blocks;
    result->reuses_check = assignment->first != launch->index;
    mark_reads_in_doubt(&check->findings, result->gaps, &check->candidates);
    struct kept_check *kept = windows->assignments[assignment->first].kept;
    if (kept && assignment->launches > assignment->members)
        findings_merge(&kept->result.findings, &check->findings, true);
    else if (kept && result->reuses_check && assignment->members)
        take_kept_findings(&check->findings, &kept->result.findings, kept,
                           &request->facts->summary->buffers);
    result->global_gaps = result->gaps ? result->gaps & find_global_gaps(request->facts, check) : 0;
    bool is_needed = check->findings.list.count || recheck->findings.list.count ||
                     windows->surroundings.concurrency->launches[launch->index].is_concurrent;
    bool *is_settled = windows->surroundings.is_settled;
    if (is_settled && (!is_settled[assignment->first] || has_hazards(&check->findings) ||
                       has_hazards(&recheck->findings)))
        is_settled[launch->index] = false;
    add_to_kernel(windows, launch, &check->findings, assignment->members);
    add_to_kernel(windows, launch, &recheck->findings, 1);
    findings_release(&recheck->findings);
    check_result_release(check);
    if (is_needed)
        windows->kept_facts[launch->index] = *request->facts;
    else
        summaries_drop(windows->summaries, launch);
}

/* A later round would only check it again. */
static bool may_get_more_events(const struct launch_facts *facts) {
    return facts->launch->process->first_sending && (facts->gaps & GAP_INCOMPLETE);
}

static void check_window(struct windows *windows, size_t first, size_t count) {
    struct check_request *requests = uninitialised(count, sizeof *requests);
    struct launch_facts *facts = uninitialised(count, sizeof *facts);
    for (size_t i = 0; i < count; i++) {
        facts[i] = facts_at(windows, first + i);
        requests[i] = (struct check_request){
            &facts[i], !windows->assignments[first + i].launches || may_get_more_events(&facts[i]),
            windows->surroundings.concurrency->launches[first + i].may_wait};
    }
    struct check_result *checks =
        check_launches(windows->context, windows->workers, requests, count);
    for (size_t i = 0; i < count; i++) {
        share_check(windows, &requests[i], &checks[i]);
        requests[i].check = &checks[i];
    }
    struct check_result *rechecks =
        recheck_launches(windows->context, windows->workers, requests, count);
    for (size_t i = 0; i < count; i++) {
        share_recheck(windows, &requests[i], &rechecks[i]);
        finish_launch(windows, &requests[i], &checks[i], &rechecks[i]);
    }
    discard(requests);
    discard(facts);
    discard(checks);
    discard(rechecks);
}

void check_in_windows(struct pass_context *context, struct summaries *summaries,
                      struct surroundings surroundings, struct shard_range range,
                      struct launch_facts *kept_facts, struct process_results *results) {
    struct windows windows = {context,
                              summaries,
                              surroundings,
                              kept_facts,
                              .workers = replayers_create(&context->recording->locations,
                                                          context->threads, context->reuses),
                              .results = results};
    assign_launches(&windows, range);
    size_t count = summaries->process->launches.count;
    size_t size = context->reuses ? WINDOW_LAUNCHES : 1;
    for (size_t first = 0; first < count; first += size)
        check_window(&windows, first, count - first < size ? count - first : size);
    for (size_t i = 0; i < count; i++) {
        struct kept_check *kept = windows.assignments[i].kept;
        if (kept) {
            check_result_release(&kept->result);
            check_result_release(&kept->recheck);
            RELEASE(kept->buffers.list);
        }
        discard(kept);
    }
    discard(windows.assignments);
    RELEASE(windows.live.list);
    replayers_free(windows.workers, context->threads);
}
