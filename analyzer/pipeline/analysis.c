#include "analyzer/pipeline/analysis.h"

#include "analyzer/accesses/rules.h"
#include "analyzer/base/parallel.h"
#include "analyzer/checks/api_errors.h"
#include "analyzer/checks/between_launches.h"
#include "analyzer/checks/contests.h"
#include "analyzer/checks/explained_reads.h"
#include "analyzer/checks/memory_states.h"
#include "analyzer/checks/stored_values.h"
#include "analyzer/checks/suspects.h"
#include "analyzer/checks/twins.h"
#include "analyzer/checks/within_launches.h"
#include "analyzer/explain/inquiries.h"
#include "analyzer/order/submissions.h"
#include "analyzer/summary/survey.h"

static bool has_global_memory(const struct process *process) {
    return !process->launches.count || is_space_recorded(process->launches.items, RT_SPACE_GLOBAL);
}

static void check_process(struct replay *replay, struct process *process, struct shard shard,
                          struct stint stint) {
    replay->notes_everything = shard.count && leads(shard, stint);
    survey_process(replay, process);
    struct timeline timeline = timeline_of(process);
    struct ranges contested = find_contested_memory(&timeline);
    find_memory_states(process, &timeline, &contested);
    FOR_EACH (kernel, process->kernels)
        group_sites(*kernel);
    find_twins(process);
    deal_launches(process, shard, stint);
    check_blocks(replay, process);
    try_suspects(replay, process, &timeline);
    judge_stored_values(process);
    FOR_EACH (kernel, process->kernels)
        drop_explained_reads(*kernel);
    if (leads(shard, stint) && has_global_memory(process))
        find_races_between_launches(replay, process, &timeline, &contested);
    judge_stored_values(process);
    explain_races(replay, process);
    find_api_hazards(replay->recording, process);
    timeline_release(&timeline);
    RELEASE(contested.list);
}

bool run_analysis(struct recording *recording, const struct analysis *analysis) {
    struct replay replay = {recording, analysis->threads, .notebook = analysis->notebook};
    struct stint *stints = find_stints(recording, analysis->shard);
    progress_start(&replay.progress);
    for (size_t i = 0; i < recording->processes.count; i++)
        if (takes_part(analysis->shard, stints[i]))
            check_process(&replay, recording->processes.items[i], analysis->shard, stints[i]);
    dismiss_helpers();
    progress_end(&replay.progress);
    discard(stints);
    return !replay.lacks_notes;
}

void analyze_recording(struct recording *recording, unsigned threads) {
    run_analysis(recording, &(struct analysis){threads});
}
