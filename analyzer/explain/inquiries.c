#include "analyzer/explain/inquiries.h"

#include "analyzer/base/parallel.h"
#include "analyzer/explain/remedies.h"
#include "analyzer/model/clusters.h"
#include "analyzer/reader/wanted_chunks.h"
#include "analyzer/replay/scenes.h"
#include "support/message.h"

enum {
    MAX_MOVES_OF_SCENE = 1 << 18,
};

struct inquiry {
    const struct witness *witness;
    enum rt_space space;
    struct explanation *explanation;
};

/* Of one launch. */
struct dossier {
    VECTOR(struct inquiry) inquiries;
    VECTOR(struct script) scripts;
    struct map script_index; /* From a scene's first block to 1 + an index. */
    size_t scripts_missing;
};

struct office {
    const struct replay *replay;
    struct scene_checker *workers;
    struct dossier *dossiers;
    VECTOR(struct dossier *) complete;
    VECTOR(struct inquiry) due;
    size_t scripts_missing;
};

static struct dossier *dossier_of(const struct office *office, const struct launch *launch) {
    return &office->dossiers[index_of_launch(launch)];
}

static uint32_t scene_of(const struct side *side) {
    return first_block_of_scene(side->launch, side->block);
}

static struct script *script_of(const struct dossier *dossier, uint32_t scene) {
    uint32_t place = map_get(&dossier->script_index, scene);
    return place ? &dossier->scripts.items[place - 1] : NULL;
}

static bool wants(void *context, const struct launch *launch) {
    return dossier_of(context, launch)->inquiries.count;
}

static void examine(void *context, unsigned worker, const struct block *blocks, void *result) {
    const struct office *office = context;
    if (!script_of(dossier_of(office, blocks->launch), blocks->index))
        return;
    struct script *script = result;
    struct block_result found_before = {0};
    struct scribe *scribe = &office->workers[worker].ensemble.scribe;
    scribe->only_retells = true;
    script->max_moves = scribe->script.max_moves = MAX_MOVES_OF_SCENE;
    script_append(script, write_scene(&office->workers[worker], blocks, &found_before), NULL);
    block_result_release(&found_before);
}

static void collect(void *context, const struct block *blocks, void *result) {
    struct office *office = context;
    struct dossier *dossier = dossier_of(office, blocks->launch);
    struct script *script = script_of(dossier, blocks->index);
    if (!script || script->scenes.count) {
        script_release(result);
        return;
    }
    *script = *(struct script *)result;
    office->scripts_missing--;
    if (--dossier->scripts_missing == 0)
        PUSH(office->complete) = dossier;
}

static void answer(void *context, unsigned worker, size_t index) {
    const struct office *office = context;
    const struct inquiry *inquiry = &office->due.items[index];
    const struct witness *witness = inquiry->witness;
    const struct dossier *dossier = dossier_of(office, witness->launch);
    const struct script *const scripts[] = {script_of(dossier, scene_of(&witness->sides[0])),
                                            script_of(dossier, scene_of(&witness->sides[1]))};
    struct encounter encounter = {
        witness->launch, &office->replay->recording->locations, &office->workers[worker].pool,
        witness->address + (inquiry->space == RT_SPACE_SHARED ? SHARED_BASE : 0)};
    if (find_encounter(&encounter, witness, scripts))
        explain_encounter(&encounter, witness, inquiry->explanation);
}

static void carry_inquiry(struct note *note, void *subject) {
    const struct inquiry *inquiry = subject;
    carry_explanation(note, inquiry->witness->launch->process, inquiry->explanation);
}

static struct digest digest_of_side(const struct side *side) {
    return (struct digest){(uint64_t)frame_in_process(side->launch->process, side->frame) << 1 |
                               side->party.writes,
                           (uint64_t)side->block << 32 | side->thread};
}

static struct digest key_of(const struct inquiry *inquiry) {
    const struct witness *witness = inquiry->witness;
    const struct digest inputs[] = {witness->launch->origin,
                                    witness->launch->situation,
                                    digest_of_side(&witness->sides[0]),
                                    digest_of_side(&witness->sides[1]),
                                    {witness->address, inquiry->space}};
    return key_for("explanation", inputs, COUNT_OF(inputs));
}

static void close_dossier(struct dossier *dossier) {
    FOR_EACH (script, dossier->scripts)
        script_release(script);
    RELEASE(dossier->scripts);
    RELEASE(dossier->inquiries);
    map_release(&dossier->script_index);
}

static void end_batch(void *context) {
    struct office *office = context;
    FOR_EACH (dossier, office->complete)
        FOR_EACH (inquiry, (*dossier)->inquiries)
            PUSH(office->due) = *inquiry;
    run_parallel(office->replay->threads, office->due.count, answer, office);
    FOR_EACH (inquiry, office->due)
        remember(office->replay->notebook, key_of(inquiry), carry_inquiry, inquiry);
    FOR_EACH (dossier, office->complete)
        close_dossier(*dossier);
    office->complete.count = office->due.count = 0;
}

static void open_inquiry(struct office *office, struct finding *finding) {
    struct witness *witness = &finding->witnesses[best_witness(finding) - finding->witnesses];
    if (finding->key.class_id != CLASS_RACE || witness == &finding->witnesses[REACH_PROCESS])
        return;
    struct inquiry inquiry = {witness, finding->key.space,
                              explanation_create(office->replay->recording)};
    witness->explanation = inquiry.explanation;
    guess_explanation(witness, inquiry.space, inquiry.explanation);
    if (witness->severity == SEVERITY_INFO ||
        recall(office->replay->notebook, key_of(&inquiry), carry_inquiry, &inquiry))
        return;
    struct dossier *dossier = dossier_of(office, witness->launch);
    PUSH(dossier->inquiries) = inquiry;
    for (const struct side *side = witness->sides; side < witness->sides + 2; side++) {
        if (script_of(dossier, scene_of(side)))
            continue;
        PUSH(dossier->scripts) = (struct script){0};
        office->scripts_missing++;
        map_put(&dossier->script_index, scene_of(side), (uint32_t)++dossier->scripts_missing);
    }
}

void explain_races(struct replay *replay, struct process *process) {
    struct office office = {replay, scene_checkers_create(replay),
                            zeroed(process->launches.count, sizeof *office.dossiers)};
    FOR_EACH (kernel, process->kernels)
        FOR_EACH (finding, (*kernel)->findings.list)
            open_inquiry(&office, finding);
    struct pass pass = {
        .context = &office,
        .result_size = sizeof(struct script),
        .wants = wants,
        .examine = examine,
        .collect = collect,
        .end_batch = end_batch,
        .activity = "explaining",
        .by_scene = true,
        .tasks_left = &office.scripts_missing,
    };
    replay_wanted_chunks(replay, process, &pass);
    /* Their blocks may have been lost since the earlier passes. */
    FOR_EACH (launch, process->launches)
        if (wants(&office, launch))
            PUSH(office.complete) = dossier_of(&office, launch);
    end_batch(&office);
    scene_checkers_free(office.workers, replay);
    discard(office.dossiers);
    RELEASE(office.complete);
    RELEASE(office.due);
}
