#include "analyzer/explain/inquiries.h"

#include "analyzer/base/parallel.h"
#include "analyzer/explain/remedies.h"
#include "analyzer/reader/blocks.h"
#include "analyzer/replay/scenes.h"
#include "support/message.h"

enum {
    MAX_MOVES_OF_SCENE = 1 << 18,
};

struct explain_job {
    struct explain_task *task;
    const struct witness *witness;
    enum rt_space space;
};

struct explain_task {
    struct launch_task task;
    const struct launch_facts *facts;
    VECTOR(struct explain_job) jobs;
    VECTOR(struct script) scripts;
    struct map script_index; /* From a unit's first block to 1 + an index. */
    size_t scripts_missing;
};

struct explain_pass {
    struct pass_context *context;
    struct scene_checker *workers;
    struct launch_tasks tasks;
    struct map task_index; /* By the launch's index. */
    VECTOR(struct explain_job) due;
};

static struct script *script_of(const struct explain_task *task, uint32_t block) {
    uint32_t place = map_get(&task->script_index, first_block_of_unit(task->facts, block));
    return place ? &task->scripts.items[place - 1] : NULL;
}

static void examine(void *state, unsigned index, const struct block *blocks, void *result) {
    const struct explain_task *task = (struct explain_task *)blocks->task;
    if (!script_of(task, blocks->index))
        return;
    struct scene_checker *worker = &((struct explain_pass *)state)->workers[index];
    struct script *script = result;
    struct block_result found_before = {0};
    worker->ensemble.scribe.only_retells = true;
    script->max_moves = worker->ensemble.scribe.script.max_moves = MAX_MOVES_OF_SCENE;
    script_append(script, write_scene(worker, task->facts, blocks, &found_before), NULL);
    block_result_release(&found_before);
}

static bool collect(void *state, const struct block *blocks, void *result) {
    (void)state;
    struct explain_task *task = (struct explain_task *)blocks->task;
    struct script *script = script_of(task, blocks->index);
    if (!script || script->scenes.count) {
        script_release(result);
        return false;
    }
    *script = *(struct script *)result;
    return --task->scripts_missing == 0;
}

static void run_job(void *state, unsigned worker, size_t index) {
    const struct explain_pass *pass = state;
    const struct explain_job *job = &pass->due.items[index];
    const struct witness *witness = job->witness;
    const struct script *const scripts[] = {script_of(job->task, witness->sides[0].block),
                                            script_of(job->task, witness->sides[1].block)};
    struct encounter encounter = {
        job->task->facts, &pass->context->recording->locations, &pass->workers[worker].pool,
        witness->address + (job->space == RT_SPACE_SHARED ? SHARED_BASE : 0)};
    if (find_encounter(&encounter, witness, scripts))
        explain_encounter(&encounter, witness, witness->explanation);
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
        FOR_EACH (job, ((struct explain_task *)*task)->jobs)
            PUSH(pass->due) = *job;
    run_parallel(pass->context->threads, pass->due.count, run_job, pass);
    FOR_EACH (job, pass->due)
        cache_store(pass->context->cache, key_of(job->task->facts, job), serialize_job, job);
    pass->due.count = 0;
    FOR_EACH (each, complete->list) {
        struct explain_task *task = (struct explain_task *)*each;
        FOR_EACH (script, task->scripts)
            script_release(script);
        RELEASE(task->scripts);
        RELEASE(task->jobs);
        map_release(&task->script_index);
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
    struct witness *witness = &finding->witnesses[best_witness(finding) - finding->witnesses];
    if (finding->key.class_id != CLASS_RACE || witness == &finding->witnesses[REACH_PROCESS])
        return;
    const struct launch_facts *facts = &launches[witness->launch->index];
    assert(facts->summary);
    struct explain_job job = {NULL, witness, finding->key.space};
    witness->explanation = explanation_create(pass->context->pool);
    guess_explanation(witness, job.space, witness->explanation);
    if (witness->severity == SEVERITY_INFO ||
        load_result(pass->context, key_of(facts, &job), serialize_job, &job))
        return;
    struct explain_task *task = job.task = task_for(pass, facts);
    PUSH(task->jobs) = job;
    for (const struct side *side = witness->sides; side < witness->sides + 2; side++) {
        if (script_of(task, side->block))
            continue;
        PUSH(task->scripts) = (struct script){0};
        map_put(&task->script_index, first_block_of_unit(facts, side->block),
                (uint32_t)++task->scripts_missing);
    }
}

void explain_races(struct pass_context *context, const struct process *process,
                   const struct launch_facts *facts, struct process_results *results) {
    struct explain_pass pass = {
        context, scene_checkers_create(&context->recording->locations, context->threads, false)};
    for (size_t i = 0; i < process->kernels.count; i++)
        FOR_EACH (finding, results->kernels[i].list)
            add_job(&pass, facts, finding);
    read_blocks(context, process, &pass.tasks,
                &(struct block_pass){&pass, "explaining", sizeof(struct script), examine, collect,
                                     finish, .skips_rest = true});
    finish(&pass, &pass.tasks); /* Blocks may have been lost since the earlier passes. */
    FOR_EACH (task, pass.tasks.list)
        discard(*task);
    RELEASE(pass.tasks.list);
    map_release(&pass.task_index);
    RELEASE(pass.due);
    scene_checkers_free(pass.workers, context->threads);
}
