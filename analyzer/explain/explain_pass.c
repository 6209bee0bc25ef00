#include "analyzer/explain/explain_pass.h"

#include "analyzer/base/parallel.h"
#include "analyzer/explain/abridged_trace.h"
#include "analyzer/explain/what_if.h"
#include "analyzer/reader/blocks.h"
#include "analyzer/replay/replay.h"
#include "support/message.h"

enum {
    MAX_OPS_OF_UNIT = 1 << 18,
};

/* Of one witness. */
struct explain_job {
    struct explain_task *task;
    const struct witness *witness;
    enum reach reach;
    enum rt_space space;
};

struct explain_task {
    struct launch_task task;
    const struct launch_facts *facts;
    VECTOR(struct explain_job) jobs;
    VECTOR(struct indexed_trace) traces;
    struct map trace_index; /* By the unit's first block. */
    size_t traces_built;
};

struct explain_pass {
    struct pass_context *context;
    struct replayer *workers;
    struct launch_tasks tasks;
    struct map task_index; /* By the launch's index. */
    VECTOR(struct explain_job) due;
};

static struct indexed_trace *trace_of(const struct explain_task *task, uint32_t block) {
    uint32_t place = map_get(&task->trace_index, first_block_of_unit(task->facts, block));
    return place ? &task->traces.items[place - 1] : NULL;
}

static void examine(void *state, unsigned worker, const struct block *blocks, void *result) {
    const struct explain_task *task = (struct explain_task *)blocks->task;
    const struct explain_pass *pass = state;
    struct indexed_trace **built = result;
    if (!trace_of(task, blocks->index))
        return;
    *built = zeroed(1, sizeof **built);
    (*built)->trace.max_ops = MAX_OPS_OF_UNIT;
    trace_unit(&pass->workers[worker], task->facts, blocks, NULL, &(*built)->trace);
    if (pass->context->reuses)
        index_trace(*built, task->facts, &pass->context->recording->locations);
}

static bool collect(void *state, const struct block *blocks, void *result) {
    (void)state;
    struct explain_task *task = (struct explain_task *)blocks->task;
    struct indexed_trace *built = *(struct indexed_trace **)result;
    if (!built)
        return false;
    struct indexed_trace *kept = trace_of(task, blocks->index);
    bool is_new = !kept->trace.units.count;
    if (is_new)
        *kept = *built;
    else
        indexed_trace_release(built);
    discard(built);
    return is_new && ++task->traces_built == task->traces.count;
}

static void run_job(void *state, unsigned worker, size_t index) {
    const struct explain_pass *pass = state;
    const struct explain_job *job = &pass->due.items[index];
    const struct witness *witness = job->witness;
    struct racing_pair pair = {job->task->facts, &pass->context->recording->locations,
                               &pass->workers[worker].pool, job->reach};
    pair.address = witness->address + (job->space == RT_SPACE_SHARED ? SHARED_BASE : 0);
    const struct indexed_trace *units[] = {trace_of(job->task, witness->sides[0].block),
                                           trace_of(job->task, witness->sides[1].block)};
    struct linear_trace copies[2] = {0};
    for (size_t i = 0; i < 2; i++)
        pair.sides[i].trace = i && units[0] == units[1]
                                  ? pair.sides[0].trace
                                  : abridge_trace(units[i], witness, pair.address, &copies[i]);
    if (find_racing_pair(&pair, witness))
        explain_pair(&pair, witness);
    for (size_t i = 0; i < 2; i++) {
        RELEASE(copies[i].ops);
        RELEASE(copies[i].units);
    }
}

static void serialize_job(struct cache_entry *entry, void *subject) {
    const struct witness *witness = ((const struct explain_job *)subject)->witness;
    serialize_explanation(entry, witness->launch->process, witness->explanation);
}

static struct digest digest_of_side(const struct side *side) {
    return (struct digest){(uint64_t)frame_in_process(side->launch->process, side->frame) << 1 |
                               side->party.writes,
                           (uint64_t)side->block << 32 | side->thread};
}

static struct digest key_of(const struct launch_facts *facts, const struct explain_job *job) {
    const struct witness *witness = job->witness;
    const struct digest extras[] = {digest_of_side(&witness->sides[0]),
                                    digest_of_side(&witness->sides[1]),
                                    {witness->address, job->space}};
    return launch_entry_key("explanation", facts, extras, COUNT_OF(extras));
}

static void finish(void *state, const struct launch_tasks *complete) {
    struct explain_pass *pass = state;
    FOR_EACH (task, complete->list)
        APPEND(pass->due, ((struct explain_task *)*task)->jobs);
    run_parallel(pass->context->threads, pass->due.count, run_job, pass);
    FOR_EACH (job, pass->due)
        cache_store(pass->context->cache, key_of(job->task->facts, job), serialize_job, job);
    RELEASE(pass->due);
    FOR_EACH (each, complete->list) {
        struct explain_task *task = (struct explain_task *)*each;
        FOR_EACH (trace, task->traces)
            indexed_trace_release(trace);
        RELEASE(task->traces);
        RELEASE(task->jobs);
        map_release(&task->trace_index);
    }
}

static struct explain_task *task_for(struct explain_pass *pass, const struct launch_facts *facts) {
    struct explain_task *task = map_get_item(&pass->task_index, facts->launch->index);
    if (!task) {
        task = uninitialised(1, sizeof *task);
        *task = (struct explain_task){{facts->launch, blocks_per_unit(facts) > 1}, facts};
        map_put_item(&pass->task_index, facts->launch->index, task);
        PUSH(pass->tasks.list) = &task->task;
    }
    return task;
}

static void add_job(struct explain_pass *pass, const struct launch_facts *launches,
                    struct finding *finding) {
    enum reach reach = (enum reach)(best_witness(finding) - finding->witnesses);
    if (finding->key.class_id != CLASS_RACE || reach == REACH_PROCESS)
        return;
    struct witness *witness = &finding->witnesses[reach];
    const struct launch_facts *facts = &launches[witness->launch->index];
    assert(facts->summary);
    struct explain_job job = {NULL, witness, reach, finding->key.space};
    witness->explanation = explanation_create(pass->context->pool);
    *witness->explanation = guess_explanation(witness, reach, job.space);
    if (witness->severity == SEVERITY_INFO || has_cause(witness, CAUSE_EXIT) ||
        load_result(pass->context, key_of(facts, &job), serialize_job, &job))
        return;
    struct explain_task *task = job.task = task_for(pass, facts);
    PUSH(task->jobs) = job;
    for (size_t i = 0; i < 2; i++)
        (void)ITEM_OF(task->traces, task->trace_index,
                      first_block_of_unit(facts, witness->sides[i].block));
}

void explain_races(struct pass_context *context, const struct process *process,
                   const struct launch_facts *facts, struct process_results *results) {
    struct explain_pass pass = {
        context, replayers_create(&context->recording->locations, context->threads, false)};
    for (size_t i = 0; i < process->kernels.count; i++)
        FOR_EACH (finding, results->kernels[i].list)
            add_job(&pass, facts, finding);
    read_blocks(context, process, &pass.tasks,
                &(struct block_pass){&pass, "explaining", sizeof(struct indexed_trace *), examine,
                                     collect, finish, .skips_rest = true});
    finish(&pass, &pass.tasks); /* Blocks may have been lost since the earlier passes. */
    FOR_EACH (task, pass.tasks.list)
        discard(*task);
    RELEASE(pass.tasks.list);
    map_release(&pass.task_index);
    replayers_free(pass.workers, context->threads);
}
