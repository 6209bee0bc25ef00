#include "analyzer/checks/recheck.h"

#include "analyzer/base/parallel.h"
#include "analyzer/cache/codecs.h"
#include "analyzer/clocks/playback.h"
#include "analyzer/reader/blocks.h"

/* Of one unit, or of a whole launch. */
struct partial_recheck {
    struct script script;
    struct launch_recheck found;
};

struct recheck_task {
    struct launch_task task;
    const struct recheck_request *request;
    struct launch_recheck *result;
    struct pool *pool;
    uint32_t blocks;
    struct partial_recheck all;
};

struct recheck_pass {
    struct pass_context *context;
    struct scene_checker *workers;
    const struct launch_tasks *complete;
};

/* An error that goes away if every read of a flag acquires is a warning. */
static void downgrade_missing_acquires(struct playback playback) {
    struct findings *findings = playback.findings;
    bool has_errors = false;
    FOR_EACH (finding, findings->list) {
        for (size_t reach = 0; reach < REACH_COUNT; reach++) {
            enum severity *severity = &finding->witnesses[reach].severity;
            has_errors |= *severity == SEVERITY_ERROR;
            *severity = *severity == SEVERITY_ERROR ? SEVERITY_WARNING : *severity;
        }
    }
    if (!has_errors)
        return;
    struct findings remaining = {0};
    playback.always_acquires = true;
    playback.findings = &remaining;
    play_script(&playback);
    findings_merge(findings, &remaining, false);
    findings_release(&remaining);
}

static bool relies_on_uncertain_fence(struct playback playback) {
    bool has_any = false;
    FOR_EACH (move, playback.script->moves)
        has_any |= move->kind == MOVE_FENCE && move->fence.is_uncertain;
    if (!has_any)
        return false;
    size_t count = playback.findings->list.count;
    struct findings without = {0};
    playback.doubts_fences = true;
    playback.findings = &without;
    play_script(&playback);
    bool relies = without.list.count > count;
    findings_release(&without);
    return relies;
}

/* Adds to the playback's findings, and returns gaps. */
static uint32_t confirm_races(struct playback playback, bool may_wait) {
    play_script(&playback);
    uint32_t gaps = relies_on_uncertain_fence(playback) ? GAP_UNCERTAIN_FENCE : 0;
    if (playback.findings->list.count && may_wait && playback.reads_foreign_flag) {
        gaps |= GAP_FOREIGN_FLAG;
        findings_release(playback.findings);
    }
    downgrade_missing_acquires(playback);
    return gaps;
}

static void replay_script(const struct recheck_pass *pass, unsigned worker,
                          const struct recheck_request *request, struct partial_recheck *partial) {
    struct playback playback = {request->facts,      &pass->context->recording->locations,
                                &partial->script,    &pass->workers[worker].pool,
                                request->candidates, .findings = &partial->found.findings};
    if (!gaps_hide_order(partial->found.gaps))
        partial->found.gaps |= confirm_races(playback, request->may_wait);
    script_release(&partial->script);
}

/* Then each is replayed by itself, in parallel, and no script of the whole launch is kept. */
static bool are_units_independent(const struct recheck_request *request) {
    return !request->may_wait && !request->facts->summary->polled.list.count &&
           request->candidates->list.items[0].start >= SHARED_BASE;
}

static void examine(void *state, unsigned worker, const struct block *blocks, void *result) {
    const struct recheck_pass *pass = state;
    const struct recheck_request *request = ((struct recheck_task *)blocks->task)->request;
    struct partial_recheck *partial = result;
    struct block_result found_before = {0};
    script_append(&partial->script,
                  write_scene(&pass->workers[worker], request->facts, blocks, &found_before),
                  request->candidates);
    partial->found.gaps = found_before.gaps;
    block_result_release(&found_before);
    if (are_units_independent(request))
        replay_script(pass, worker, request, partial);
}

static void partial_recheck_release(struct partial_recheck *partial) {
    script_release(&partial->script);
    findings_release(&partial->found.findings);
}

static bool collect(void *state, const struct block *blocks, void *result) {
    (void)state;
    struct partial_recheck *partial = result;
    struct recheck_task *task = (struct recheck_task *)blocks->task;
    if (partial->script.scenes.count)
        script_append(&task->all.script, &partial->script, NULL);
    findings_merge(&task->all.found.findings, &partial->found.findings, true);
    task->all.found.gaps |= partial->found.gaps;
    partial_recheck_release(partial);
    task->blocks += blocks_per_unit(task->request->facts);
    return task->blocks == blocks->launch->layout.recorded_blocks;
}

static void replay_launch(void *state, unsigned worker, size_t index) {
    const struct recheck_pass *pass = state;
    struct recheck_task *task = (struct recheck_task *)pass->complete->list.items[index];
    if (!are_units_independent(task->request))
        replay_script(pass, worker, task->request, &task->all);
    if (gaps_hide_order(task->all.found.gaps))
        findings_release(&task->all.found.findings);
    *task->result = task->all.found;
    task->all.found = (struct launch_recheck){0};
}

static void serialize_recheck(struct cache_entry *entry, void *subject) {
    const struct recheck_task *task = subject;
    task->result->gaps = (uint32_t)serialize_word(entry, task->result->gaps);
    serialize_findings(entry, task->pool, task->task.launch, &task->result->findings);
}

static struct digest key_of_recheck(const struct recheck_request *request) {
    return launch_entry_key("trial", request->facts, &(struct digest){request->may_wait}, 1);
}

static void finish(void *state, const struct launch_tasks *complete) {
    struct recheck_pass *pass = state;
    pass->complete = complete;
    run_parallel(pass->context->threads, complete->list.count, replay_launch, pass);
    FOR_EACH (task, complete->list)
        cache_store(pass->context->cache, key_of_recheck(((struct recheck_task *)*task)->request),
                    serialize_recheck, *task);
}

struct launch_recheck *recheck_launches(struct pass_context *context, struct scene_checker *workers,
                                        const struct process *process,
                                        const struct recheck_request *requests, size_t count) {
    struct launch_recheck *results = zeroed(count, sizeof *results);
    struct recheck_task *tasks = uninitialised(count, sizeof *tasks);
    struct launch_tasks wanted = {0};
    for (size_t i = 0; i < count; i++) {
        const struct launch_facts *facts = requests[i].facts;
        const struct launch *launch = facts->launch;
        if (!requests[i].candidates->list.count || gaps_hide_order(facts->gaps | requests[i].gaps))
            continue;
        tasks[i] = (struct recheck_task){
            {launch, blocks_per_unit(facts) > 1}, &requests[i], &results[i], context->pool};
        if (launch->layout.recorded_blocks < launch->layout.blocks &&
            facts->summary->polled.list.count)
            results[i].gaps = GAP_SAMPLED_FLAGS;
        else if (!load_result(context, key_of_recheck(&requests[i]), serialize_recheck, &tasks[i]))
            PUSH(wanted.list) = &tasks[i].task;
    }
    struct recheck_pass pass = {context, workers};
    read_blocks(context, process, &wanted,
                &(struct block_pass){&pass, "following flags", sizeof(struct partial_recheck),
                                     examine, collect, finish});
    FOR_EACH (task, wanted.list)
        partial_recheck_release(&((struct recheck_task *)*task)->all);
    RELEASE(wanted.list);
    discard(tasks);
    return results;
}
