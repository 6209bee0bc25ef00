#include "analyzer/checks/within_launches.h"

#include "analyzer/base/parallel.h"
#include "analyzer/cache/codecs.h"
#include "analyzer/clocks/divided_runs.h"
#include "analyzer/interval/between_blocks.h"
#include "analyzer/reader/blocks.h"
#include "analyzer/replay/access_checks.h"

enum {
    OPS_PER_HOLDER = 30000, /* Just short of where its vector would double again. */
};

/* A launch's trace has only its units. Their operations stay where the workers have put them. */
struct rechecked_unit {
    struct unit_trace trace;         /* Without a holder if it is decided already. */
    struct linear_trace *new_holder; /* If it is the first in that. */
    struct check_result found;
};

/* The one that a worker is filling. */
struct open_holder {
    const struct check_task *task;
    struct linear_trace *trace;
};

struct check_task {
    struct launch_task task;
    const struct check_request *request;
    struct check_result *result;
    struct pass_context *context;
    bool is_recheck;
    struct grid_search grid;
    struct linear_trace trace; /* From here on, for the recheck. */
    VECTOR(struct linear_trace *) holders;
    struct check_result found;
    bool is_divided;
};

struct check_pass {
    struct pass_context *context;
    struct replayer *workers;
    struct check_task *tasks;
    struct launch_tasks wanted;
    struct grid_searches grids;
    const struct launch_tasks *complete;
    struct open_holder *open_holders; /* By the worker. */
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

static void decide(const struct check_pass *pass, unsigned worker, const struct check_task *task,
                   const struct linear_trace *trace, struct check_result *found) {
    const struct check_request *request = task->request;
    struct clock_check check = {
        request->facts,
        &pass->context->recording->locations,
        &pass->workers[worker].pool,
        trace,
        &request->check->candidates,
        .may_widen = pass->context->reuses,
        .finds_unwritten = !gaps_hide_writes(request->facts->gaps) &&
                           !is_partly_seen(request->facts->launch, request->facts->summary)};
    if (!gaps_hide_order(found->gaps))
        confirm_candidates(check,
                           (struct recheck_division){task->is_divided, pass->context->threads},
                           request->may_wait, found);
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
    const struct check_task *task = task_of(blocks->task);
    const struct check_request *request = task->request;
    struct rechecked_unit *unit = result;
    struct open_holder *open = &pass->open_holders[worker];
    bool is_independent = are_units_independent(request);
    if (!is_independent && (open->task != task || open->trace->ops.count >= OPS_PER_HOLDER)) {
        unit->new_holder = zeroed(1, sizeof *unit->new_holder);
        *open = (struct open_holder){task, unit->new_holder};
    }
    struct linear_trace own = {0};
    unit->found.gaps = trace_unit(&pass->workers[worker], request->facts, blocks,
                                  &request->check->candidates, is_independent ? &own : open->trace);
    if (is_independent) {
        decide(pass, worker, task, &own, &unit->found);
        linear_trace_release(&own);
    } else {
        unit->trace = open->trace->units.items[--open->trace->units.count];
        unit->trace.holder = open->trace;
    }
}

static bool collect_recheck(void *state, const struct block *blocks, void *result) {
    (void)state;
    struct check_task *task = task_of(blocks->task);
    struct rechecked_unit *unit = result;
    if (unit->new_holder)
        PUSH(task->holders) = unit->new_holder;
    if (unit->trace.holder)
        PUSH(task->trace.units) = unit->trace;
    return add_unit(&task->found, &unit->found, task->request->facts) ==
           blocks->launch->layout->recorded_blocks;
}

static void release_trace(struct check_task *task) {
    FOR_EACH (holder, task->holders) {
        linear_trace_release(*holder);
        discard(*holder);
    }
    RELEASE(task->holders);
    linear_trace_release(&task->trace);
}

static void decide_launch(const struct check_pass *pass, unsigned worker, struct check_task *task) {
    if (!are_units_independent(task->request))
        decide(pass, worker, task, &task->trace, &task->found);
    release_trace(task);
    if (gaps_hide_order(task->found.gaps))
        findings_release(&task->found.findings);
    *task->result = task->found;
    task->found = (struct check_result){.blocks = task->result->blocks};
}

static void decide_undivided(void *state, unsigned worker, size_t index) {
    const struct check_pass *pass = state;
    struct check_task *task = task_of(pass->complete->list.items[index]);
    task->is_divided = is_worth_dividing(&task->trace);
    if (!task->is_divided)
        decide_launch(pass, worker, task);
}

static void finish_rechecks(void *state, const struct launch_tasks *complete) {
    struct check_pass *pass = state;
    pass->complete = complete;
    if (complete->list.count)
        memset(pass->open_holders, 0, pass->context->threads * sizeof *pass->open_holders);
    run_parallel(pass->context->threads, complete->list.count, decide_undivided, pass);
    FOR_EACH (task, complete->list)
        if (task_of(*task)->is_divided)
            decide_launch(pass, 0, task_of(*task));
    store_results(complete);
}

struct check_result *recheck_launches(struct pass_context *context, struct replayer *workers,
                                      const struct check_request *requests, size_t count) {
    struct check_result *results = zeroed(count, sizeof *results);
    struct check_pass pass = {context, workers, uninitialised(count, sizeof *pass.tasks),
                              .open_holders = zeroed(context->threads, sizeof *pass.open_holders)};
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
                &(struct block_pass){&pass, "following flags", sizeof(struct rechecked_unit),
                                     examine_for_recheck, collect_recheck, finish_rechecks});
    FOR_EACH (task, pass.wanted.list) {
        release_trace(task_of(*task));
        check_result_release(&task_of(*task)->found);
    }
    discard(pass.open_holders);
    RELEASE(pass.wanted.list);
    discard(pass.tasks);
    return results;
}
