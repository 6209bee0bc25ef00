#include "analyzer/checks/suspects.h"

#include "analyzer/base/parallel.h"
#include "analyzer/checks/scenes.h"
#include "analyzer/checks/twins.h"
#include "analyzer/checks/wanted_chunks.h"
#include "analyzer/notes/results.h"
#include "analyzer/sync/playback.h"
#include "support/message.h"

struct trial {
    struct launch *launch;
    bool is_open, may_wait;
    struct script script;
    struct findings findings;
    uint32_t gaps;
};

struct testimony {
    struct script script;
    uint32_t gaps;
};

struct court {
    const struct replay *replay;
    const struct process *process;
    struct scene_checker *workers;
    struct trial *trials; /* One for each launch. */
    VECTOR(struct trial *) due;
};

static struct trial *trial_of(const struct court *court, const struct launch *launch) {
    return &court->trials[launch - court->process->launches.items];
}

static bool wants(void *context, const struct launch *launch) {
    return trial_of(context, launch)->is_open;
}

static void examine(void *context, unsigned worker, const struct block *blocks, void *result) {
    const struct court *court = context;
    struct testimony *testimony = result;
    struct block_result found_before = {0};
    script_append(&testimony->script, write_scene(&court->workers[worker], blocks, &found_before),
                  &blocks->launch->suspects);
    testimony->gaps = found_before.gaps;
    block_result_release(&found_before);
}

static void collect(void *context, const struct block *blocks, void *result) {
    struct court *court = context;
    struct testimony *testimony = result;
    struct trial *trial = trial_of(court, blocks->launch);
    script_append(&trial->script, &testimony->script, NULL);
    script_release(&testimony->script);
    trial->gaps |= testimony->gaps;
    if (trial->script.scenes.count * blocks_per_scene(trial->launch) ==
        trial->launch->recorded_blocks)
        PUSH(court->due) = trial;
}

/* An error that goes away if every read of a flag acquires is a warning. */
static void soften_missing_acquires(struct playback playback) {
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

static void hold_trial(void *context, unsigned worker, size_t index) {
    const struct court *court = context;
    struct trial *trial = court->due.items[index];
    struct playback playback = {trial->launch,
                                &court->replay->recording->locations,
                                &trial->script,
                                &court->workers[worker].pool,
                                &trial->launch->suspects,
                                .findings = &trial->findings};
    if (!gaps_hide_order(trial->gaps)) {
        play_script(&playback);
        trial->gaps |= relies_on_uncertain_fence(playback) ? GAP_UNCERTAIN_FENCE : 0;
    }
    if (trial->findings.list.count && trial->may_wait && playback.reads_foreign_flag) {
        trial->gaps |= GAP_FOREIGN_FLAG;
        findings_release(&trial->findings);
    }
    soften_missing_acquires(playback);
    script_release(&trial->script);
}

static void carry_trial(struct note *note, void *subject) {
    struct trial *trial = subject;
    trial->gaps = (uint32_t)carry(note, trial->gaps);
    carry_findings(note, trial->launch, &trial->findings);
}

static struct digest key_of_trial(const struct trial *trial) {
    const struct digest inputs[] = {
        trial->launch->origin, trial->launch->situation, {trial->may_wait}};
    return key_for("trial", inputs, COUNT_OF(inputs));
}

static void pass_sentence(struct trial *trial) {
    trial->launch->gaps |= trial->gaps;
    credit_findings(trial->launch, &trial->findings, 1);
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
    struct court court = {replay, process, scene_checkers_create(replay),
                          zeroed(process->launches.count, sizeof *court.trials)};
    bool any = false;
    FOR_EACH (work, timeline->works)
        if (work->launch)
            trial_of(&court, work->launch)->may_wait |= work->may_wait;
    FOR_EACH (launch, process->launches) {
        open_trial(&court, launch);
        any |= wants(&court, launch);
    }
    struct pass pass = {&court,    sizeof(struct testimony), wants, examine, collect,
                        end_batch, "following flags",        true};
    if (any)
        replay_wanted_chunks(replay, process, &pass);
    for (size_t i = 0; i < process->launches.count; i++)
        script_release(&court.trials[i].script);
    scene_checkers_free(court.workers, replay);
    discard(court.trials);
    RELEASE(court.due);
}
