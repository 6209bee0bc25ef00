#include "analyzer/checks/analysis.h"

#include "analyzer/base/parallel.h"
#include "analyzer/checks/api_errors.h"
#include "analyzer/checks/between_blocks.h"
#include "analyzer/checks/between_launches.h"
#include "analyzer/checks/contests.h"
#include "analyzer/checks/memory_states.h"
#include "analyzer/checks/scenes.h"
#include "analyzer/checks/suspects.h"
#include "analyzer/checks/twins.h"
#include "analyzer/checks/wanted_chunks.h"
#include "analyzer/model/footprints.h"
#include "analyzer/order/submissions.h"
#include "analyzer/replay/survey.h"

/* The second pass. */
struct checking {
    struct replay *replay;
    struct scene_checker *workers;
    struct exports exports;
    VECTOR(struct launch *) ended;
};

static bool wants(void *context, const struct launch *launch) {
    (void)context;
    return !launch->first_twin && !gaps_hide_order(launch->gaps);
}

static void examine(void *context, unsigned worker, const struct block *block, void *result) {
    check_scene(&((struct checking *)context)->workers[worker], block, result);
}

static void collect(void *context, const struct block *block, void *outcome) {
    struct checking *checking = context;
    struct block_result *result = outcome;
    struct launch *launch = block->launch;
    launch->gaps_in_blocks |= result->gaps;
    credit_findings(launch, &result->findings);
    add_exports(&checking->exports, launch, &result->exports);
    ranges_add_all(&launch->suspects, &result->suspects);
    launch->blocks_checked += blocks_per_scene(launch);
    if (launch->blocks_checked == launch->blocks_seen && launch->shards)
        PUSH(checking->ended) = launch;
    block_result_release(result);
}

static void end_batch(void *context) {
    struct checking *checking = context;
    deal_exports(&checking->exports, checking->replay->threads);
    find_races_between_blocks(checking->replay, checking->ended.items, checking->ended.count);
    checking->ended.count = 0;
}

static void check_blocks(struct replay *replay, struct process *process) {
    struct checking checking = {replay, scene_checkers_create(replay)};
    FOR_EACH (kernel, process->kernels)
        group_sites(*kernel);
    struct pass pass = {&checking, sizeof(struct block_result), wants, examine, collect,
                        end_batch, "checking blocks",           true};
    FOR_EACH (launch, process->launches)
        launch->has_idle_reads = are_reads_idle(launch);
    find_twins(process);
    replay_wanted_chunks(replay, process, &pass);
    FOR_EACH (launch, process->launches)
        launch->gaps |= launch->gaps_in_blocks;
    inform_twins(process);
    scene_checkers_free(checking.workers, replay);
    RELEASE(checking.ended);
}

static void check_process(struct replay *replay, struct process *process) {
    survey_process(replay, process);
    struct timeline timeline = timeline_of(process);
    struct ranges contested = find_contested_memory(&timeline);
    find_memory_states(process, &timeline, &contested);
    check_blocks(replay, process);
    try_suspects(replay, process, &timeline);
    FOR_EACH (kernel, process->kernels)
        drop_explained_reads(*kernel);
    find_races_between_launches(replay, process, &timeline, &contested);
    find_api_hazards(replay->recording, process);
    timeline_release(&timeline);
    RELEASE(contested.list);
}

void analyze_recording(struct recording *recording, unsigned threads) {
    struct replay replay = {.recording = recording, .threads = threads};
    progress_start(&replay.progress);
    FOR_EACH (process, recording->processes)
        check_process(&replay, *process);
    dismiss_helpers();
    progress_end(&replay.progress);
}
