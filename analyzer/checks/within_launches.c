#include "analyzer/checks/within_launches.h"

#include "analyzer/base/parallel.h"
#include "analyzer/cache/codecs.h"
#include "analyzer/clocks/divided_runs.h"
#include "analyzer/interval/between_blocks.h"
#include "analyzer/reader/blocks.h"
#include "analyzer/replay/access_checks.h"

enum {
    UNITS_PER_MOVE = 1 << 13,
};

/* The recheck of one unit, or of a launch that is not yet complete. */
struct partial_recheck {
    struct linear_trace trace;
    struct check_result found;
    bool is_divided;
};

struct check_task {
    struct launch_task task;
    const struct check_request *request;
    struct check_result *result;
    struct pass_context *context;
    bool is_recheck;
    struct grid_search grid;
    struct partial_recheck all;
    struct unit_traces units; /* That are not yet in its trace. */
};

struct check_pass {
    struct pass_context *context;
    struct replayer *workers;
    struct check_task *tasks;
    struct launch_tasks wanted;
    struct grid_searches grids;
    const struct launch_tasks *complete;
};

static struct check_task *task_of(struct launch_task *task) {
    return (struct check_task *)task;
}

static void serialize_result(struct cache_entry *entry, void *subject) {
    const struct check_task *task = subject;
    task->result->gaps = (uint32_t)serialize_word(entry, task->result->gaps);
    if (!task->is_recheck)
        serialize_ranges(entry, &task->result->candidates);
    serialize_findings(entry, task->context->pool, task->task.launch, &task->result->findings);
}

/* Released shards have these names. */
static struct digest key_of(const struct check_task *task) {
    return launch_entry_key(task->is_recheck ? "trial" : "check", task->request->facts,
                            &(struct digest){task->request->may_wait}, task->is_recheck);
}

static void want(struct check_pass *pass, const struct check_request *request,
                 struct check_result *result, bool is_recheck) {
    const struct launch_facts *facts = request->facts;
    struct check_task *task = &pass->tasks[pass->wanted.list.count];
    *task = (struct check_task){{facts->launch, blocks_per_unit(facts) > 1},
                                request,
                                result,
                                pass->context,
                                is_recheck,
                                .grid = {facts, result}};
    if (!load_result(pass->context, key_of(task), serialize_result, task))
        PUSH(pass->wanted.list) = &task->task;
}

static void store_results(const struct launch_tasks *complete) {
    FOR_EACH (task, complete->list)
        cache_store(task_of(*task)->context->cache, key_of(task_of(*task)), serialize_result,
                    *task);
}

/* Moves a unit's result into its launch's, and returns how many blocks that has now. */
static uint32_t add_unit(struct check_result *all, struct check_result *unit,
                         const struct launch_facts *facts) {
    all->gaps |= unit->gaps;
    findings_merge(&all->findings, &unit->findings, true);
    ranges_add_all(&all->candidates, &unit->candidates);
    check_result_release(unit);
    return all->blocks += blocks_per_unit(facts);
}

static void examine_for_check(void *state, unsigned worker, const struct block *blocks,
                              void *result) {
    const struct check_pass *pass = state;
    check_unit(&pass->workers[worker], task_of(blocks->task)->request->facts, blocks, result);
}

static bool collect_check(void *state, const struct block *blocks, void *result) {
    struct check_task *task = task_of(blocks->task);
    struct check_result *unit = result;
    add_block_spans(&((struct check_pass *)state)->grids, &task->grid, &unit->global_spans);
    merge_uses(&task->result->uses, &unit->uses);
    return add_unit(task->result, unit, task->request->facts) ==
           task->request->facts->summary->blocks;
}

static void search_grids(struct check_pass *pass, const struct launch_tasks *tasks) {
    FOR_EACH (task, tasks->list)
        PUSH(pass->grids.complete) = &task_of(*task)->grid;
    find_races_between_blocks(&pass->grids);
}

static void finish_checks(void *state, const struct launch_tasks *complete) {
    search_grids(state, complete);
    FOR_EACH (task, complete->list)
        report_overruns(task_of(*task)->request->facts, task_of(*task)->result);
    store_results(complete);
}

struct check_result *check_launches(struct pass_context *context, struct replayer *workers,
                                    const struct check_request *requests, size_t count) {
    struct check_result *results = zeroed(count, sizeof *results);
    struct check_pass pass = {context, workers, uninitialised(count, sizeof *pass.tasks),
                              .grids = {&context->recording->locations, context->threads}};
    for (size_t i = 0; i < count; i++)
        if (!requests[i].skips_check && !gaps_hide_order(requests[i].facts->gaps) &&
            requests[i].facts->summary->blocks)
            want(&pass, &requests[i], &results[i], false);
    read_blocks(context, requests->facts->launch->process, &pass.wanted,
                &(struct block_pass){&pass, "checking blocks", sizeof(struct check_result),
                                     examine_for_check, collect_check, finish_checks});
    search_grids(&pass, &pass.wanted); /* A chunk may have been lost since the summary. */
    RELEASE(pass.wanted.list);
    discard(pass.tasks);
    for (size_t i = 0; i < count; i++)
        ranges_normalize(&results[i].candidates);
    return results;
}

static void decide(const struct check_pass *pass, unsigned worker,
                   const struct check_request *request, struct partial_recheck *partial) {
    struct clock_check check = {
        request->facts,
        &pass->context->recording->locations,
        &pass->workers[worker].pool,
        &partial->trace,
        &request->check->candidates,
        .finds_unwritten = !gaps_hide_writes(request->facts->gaps) &&
                           !is_partly_seen(request->facts->launch, request->facts->summary)};
    if (!gaps_hide_order(partial->found.gaps))
        confirm_candidates(check,
                           (struct recheck_division){partial->is_divided, pass->context->threads},
                           request->may_wait, &partial->found);
    linear_trace_release(&partial->trace);
}

/* Then each is decided by itself, in parallel, and no trace of the whole launch is kept. */
static bool are_units_independent(const struct check_request *request) {
    const struct summary *summary = request->facts->summary;
    return !request->may_wait && !(summary->polled.list.count && summary->has_wide_releases) &&
           request->check->candidates.list.items[0].start >= SHARED_BASE;
}

static void examine_for_recheck(void *state, unsigned worker, const struct block *blocks,
                                void *result) {
    const struct check_pass *pass = state;
    const struct check_request *request = task_of(blocks->task)->request;
    struct partial_recheck *unit = result;
    unit->found.gaps = trace_unit(&pass->workers[worker], request->facts, blocks,
                                  &request->check->candidates, &unit->trace);
    if (are_units_independent(request))
        decide(pass, worker, request, unit);
}

static bool collect_recheck(void *state, const struct block *blocks, void *result) {
    (void)state;
    struct check_task *task = task_of(blocks->task);
    struct partial_recheck *unit = result;
    if (unit->trace.units.count)
        PUSH(task->units.list) = unit->trace;
    bool is_complete = add_unit(&task->all.found, &unit->found, task->request->facts) ==
                       blocks->launch->layout->recorded_blocks;
    if (is_complete || task->units.list.count == UNITS_PER_MOVE)
        move_units(&task->all.trace, &task->units, task->context->threads);
    return is_complete;
}

static void decide_launch(const struct check_pass *pass, unsigned worker, struct check_task *task) {
    if (!are_units_independent(task->request))
        decide(pass, worker, task->request, &task->all);
    if (gaps_hide_order(task->all.found.gaps))
        findings_release(&task->all.found.findings);
    *task->result = task->all.found;
    task->all.found = (struct check_result){.blocks = task->result->blocks};
}

static void decide_undivided(void *state, unsigned worker, size_t index) {
    const struct check_pass *pass = state;
    struct check_task *task = task_of(pass->complete->list.items[index]);
    task->all.is_divided = is_worth_dividing(&task->all.trace);
    if (!task->all.is_divided)
        decide_launch(pass, worker, task);
}

static void finish_rechecks(void *state, const struct launch_tasks *complete) {
    struct check_pass *pass = state;
    pass->complete = complete;
    run_parallel(pass->context->threads, complete->list.count, decide_undivided, pass);
    FOR_EACH (task, complete->list)
        if (task_of(*task)->all.is_divided)
            decide_launch(pass, 0, task_of(*task));
    store_results(complete);
}

struct check_result *recheck_launches(struct pass_context *context, struct replayer *workers,
                                      const struct check_request *requests, size_t count) {
    struct check_result *results = zeroed(count, sizeof *results);
    struct check_pass pass = {context, workers, uninitialised(count, sizeof *pass.tasks)};
    for (size_t i = 0; i < count; i++) {
        const struct launch_facts *facts = requests[i].facts;
        if (requests[i].skips_recheck || !requests[i].check->candidates.list.count ||
            gaps_hide_order(facts->gaps | requests[i].check->gaps))
            continue;
        if (facts->launch->layout->recorded_blocks < facts->launch->layout->blocks &&
            facts->summary->polled.list.count)
            results[i].gaps = GAP_SAMPLED_FLAGS;
        else
            want(&pass, &requests[i], &results[i], true);
    }
    read_blocks(context, requests->facts->launch->process, &pass.wanted,
                &(struct block_pass){&pass, "following flags", sizeof(struct partial_recheck),
                                     examine_for_recheck, collect_recheck, finish_rechecks});
    FOR_EACH (task, pass.wanted.list) {
        move_units(&task_of(*task)->all.trace, &task_of(*task)->units, 1);
        linear_trace_release(&task_of(*task)->all.trace);
        check_result_release(&task_of(*task)->all.found);
    }
    RELEASE(pass.wanted.list);
    discard(pass.tasks);
    return results;
}
