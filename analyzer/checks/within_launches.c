#include "analyzer/checks/within_launches.h"

#include "analyzer/cache/codecs.h"
#include "analyzer/interval/between_blocks.h"
#include "analyzer/reader/blocks.h"

struct check_task {
    struct launch_task task;
    const struct launch_facts *facts;
    struct launch_check *check;
    struct pool *pool;
    struct grid_search grid;
};

struct check_pass {
    struct pass_context *context;
    struct scene_checker *workers;
    struct exports exports;
};

static void serialize_check(struct cache_entry *entry, void *subject) {
    const struct check_task *task = subject;
    task->check->gaps = (uint32_t)serialize_word(entry, task->check->gaps);
    serialize_ranges(entry, &task->check->candidates);
    serialize_findings(entry, task->pool, task->task.launch, &task->check->findings);
}

static struct digest key_of_check(const struct check_task *task) {
    return launch_entry_key("check", task->facts, NULL, 0);
}

static void examine(void *state, unsigned worker, const struct block *block, void *result) {
    check_scene(&((struct check_pass *)state)->workers[worker],
                ((struct check_task *)block->task)->facts, block, result);
}

static bool collect(void *state, const struct block *block, void *result) {
    struct check_task *task = (struct check_task *)block->task;
    struct launch_check *check = task->check;
    struct block_result *found = result;
    check->gaps |= found->gaps;
    findings_merge(&check->findings, &found->findings, true);
    add_exports(&((struct check_pass *)state)->exports, &task->grid, &found->exports);
    ranges_add_all(&check->candidates, &found->suspects);
    block_result_release(found);
    check->blocks += blocks_per_unit(task->facts);
    return check->blocks == task->facts->summary->blocks;
}

static void search_grids(struct check_pass *pass, const struct launch_tasks *tasks) {
    deal_exports(&pass->exports, pass->context->threads);
    VECTOR(struct grid_search *) grids = {0};
    FOR_EACH (task, tasks->list)
        if (((struct check_task *)*task)->grid.buckets)
            PUSH(grids) = &((struct check_task *)*task)->grid;
    find_races_between_blocks(&pass->context->recording->locations, pass->context->threads,
                              grids.items, grids.count);
    RELEASE(grids);
}

static void finish(void *state, const struct launch_tasks *complete) {
    struct check_pass *pass = state;
    search_grids(pass, complete);
    FOR_EACH (task, complete->list)
        cache_store(pass->context->cache, key_of_check((struct check_task *)*task), serialize_check,
                    *task);
}

struct launch_check *check_launches(struct pass_context *context, struct scene_checker *workers,
                                    const struct process *process,
                                    const struct launch_facts *const *launches, size_t count) {
    struct launch_check *checks = zeroed(count, sizeof *checks);
    struct check_task *tasks = uninitialised(count, sizeof *tasks);
    struct launch_tasks wanted = {0};
    for (size_t i = 0; i < count; i++) {
        const struct launch_facts *facts = launches[i];
        if (!facts || gaps_hide_order(facts->gaps) || !facts->summary->blocks)
            continue;
        tasks[i] = (struct check_task){{facts->launch, blocks_per_unit(facts) > 1},
                                       facts,
                                       &checks[i],
                                       context->pool,
                                       {facts, &checks[i].findings, &checks[i].candidates}};
        if (!load_result(context, key_of_check(&tasks[i]), serialize_check, &tasks[i]))
            PUSH(wanted.list) = &tasks[i].task;
    }
    struct check_pass pass = {context, workers};
    read_blocks(context, process, &wanted,
                &(struct block_pass){&pass, "checking blocks", sizeof(struct block_result), examine,
                                     collect, finish});
    search_grids(&pass, &wanted); /* A chunk may have been lost since the summary. */
    RELEASE(wanted.list);
    discard(tasks);
    for (size_t i = 0; i < count; i++)
        ranges_settle(&checks[i].candidates);
    return checks;
}

void launch_check_release(struct launch_check *check) {
    findings_release(&check->findings);
    RELEASE(check->candidates.list);
}
