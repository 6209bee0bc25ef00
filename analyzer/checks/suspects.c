#include "analyzer/checks/suspects.h"

#include "analyzer/base/parallel.h"
#include "analyzer/cache/results.h"
#include "analyzer/checks/twins.h"
#include "analyzer/checks/verdicts.h"
#include "analyzer/reader/wanted_chunks.h"
#include "analyzer/replay/scenes.h"
#include "support/message.h"

struct testimony {
    struct script script;
    struct findings findings;
    uint32_t gaps;
};

struct trial {
    struct launch *launch;
    bool is_open, may_wait;
    uint32_t blocks_heard;
    struct testimony all;
};

struct court {
    const struct replay *replay;
    struct scene_checker *workers;
    struct trial *trials; /* One for each launch. */
    VECTOR(struct trial *) due;
};

static struct trial *trial_of(const struct court *court, const struct launch *launch) {
    return &court->trials[index_of_launch(launch)];
}

static bool wants(void *context, const struct launch *launch) {
    return trial_of(context, launch)->is_open;
}

static void judge(const struct court *court, unsigned worker, const struct trial *trial,
                  struct testimony *testimony) {
    struct playback playback = {trial->launch,
                                &court->replay->recording->locations,
                                &testimony->script,
                                &court->workers[worker].pool,
                                &trial->launch->suspects,
                                .findings = &testimony->findings};
    if (!gaps_hide_order(testimony->gaps))
        testimony->gaps |= reach_verdict(playback, trial->may_wait);
    script_release(&testimony->script);
}

/* Then each scene is tried by itself, in parallel, and no script of the whole launch is kept. */
static bool are_scenes_independent(const struct trial *trial) {
    const struct launch *launch = trial->launch;
    return !trial->may_wait && !launch->polled.list.count &&
           launch->suspects.list.items[0].start >= SHARED_BASE;
}

static void examine(void *context, unsigned worker, const struct block *blocks, void *result) {
    const struct court *court = context;
    const struct trial *trial = trial_of(court, blocks->launch);
    struct testimony *testimony = result;
    struct block_result found_before = {0};
    script_append(&testimony->script, write_scene(&court->workers[worker], blocks, &found_before),
                  &blocks->launch->suspects);
    testimony->gaps = found_before.gaps;
    block_result_release(&found_before);
    if (are_scenes_independent(trial))
        judge(court, worker, trial, testimony);
}

static void collect(void *context, const struct block *blocks, void *result) {
    struct court *court = context;
    struct testimony *testimony = result;
    struct trial *trial = trial_of(court, blocks->launch);
    if (testimony->script.scenes.count)
        script_append(&trial->all.script, &testimony->script, NULL);
    script_release(&testimony->script);
    findings_merge(&trial->all.findings, &testimony->findings, true);
    findings_release(&testimony->findings);
    trial->all.gaps |= testimony->gaps;
    if ((trial->blocks_heard += blocks_per_scene(trial->launch)) == trial->launch->recorded_blocks)
        PUSH(court->due) = trial;
}

static void hold_trial(void *context, unsigned worker, size_t index) {
    const struct court *court = context;
    struct trial *trial = court->due.items[index];
    if (!are_scenes_independent(trial))
        judge(court, worker, trial, &trial->all);
    if (gaps_hide_order(trial->all.gaps))
        findings_release(&trial->all.findings);
}

static void carry_trial(struct note *note, void *subject) {
    struct trial *trial = subject;
    trial->all.gaps = (uint32_t)carry(note, trial->all.gaps);
    carry_findings(note, trial->launch, &trial->all.findings);
}

static struct digest key_of_trial(const struct trial *trial) {
    const struct digest inputs[] = {
        trial->launch->origin, trial->launch->situation, {trial->may_wait}};
    return key_for("trial", inputs, COUNT_OF(inputs));
}

static void pass_sentence(struct trial *trial) {
    trial->launch->gaps |= trial->all.gaps;
    credit_findings(trial->launch, &trial->all.findings, 1);
}

static void end_batch(void *context) {
    struct court *court = context;
    run_parallel(court->replay->threads, court->due.count, hold_trial, court);
    FOR_EACH (trial, court->due) {
        remember(court->replay->notebook, key_of_trial(*trial), carry_trial, *trial);
        pass_sentence(*trial);
    }
    court->due.count = 0;
}

static void open_trial(const struct court *court, struct launch *launch) {
    struct trial *trial = trial_of(court, launch);
    trial->launch = launch;
    ranges_settle(&launch->suspects);
    if (!launch->suspects.list.count || gaps_hide_order(launch->gaps))
        return;
    if (launch->recorded_blocks < launch->blocks && launch->polled.list.count)
        launch->gaps |= GAP_SAMPLED_FLAGS;
    else if (recall(court->replay->notebook, key_of_trial(trial), carry_trial, trial))
        pass_sentence(trial);
    else
        trial->is_open = true;
}

void try_suspects(struct replay *replay, struct process *process, const struct timeline *timeline) {
    struct court court = {replay, scene_checkers_create(replay),
                          zeroed(process->launches.count, sizeof *court.trials)};
    bool any = false;
    FOR_EACH (work, timeline->works)
        if (work->launch)
            trial_of(&court, work->launch)->may_wait |= work->may_wait;
    FOR_EACH (launch, process->launches) {
        open_trial(&court, launch);
        any |= wants(&court, launch);
    }
    struct pass pass = {
        .context = &court,
        .result_size = sizeof(struct testimony),
        .wants = wants,
        .examine = examine,
        .collect = collect,
        .end_batch = end_batch,
        .activity = "following flags",
        .by_scene = true,
    };
    if (any)
        replay_wanted_chunks(replay, process, &pass);
    for (size_t i = 0; i < process->launches.count; i++) {
        script_release(&court.trials[i].all.script);
        findings_release(&court.trials[i].all.findings);
    }
    scene_checkers_free(court.workers, replay);
    discard(court.trials);
    RELEASE(court.due);
}
