#include "analyzer/checks/within_launches.h"

#include "analyzer/cache/results.h"
#include "analyzer/checks/twins.h"
#include "analyzer/interval/between_blocks.h"
#include "analyzer/model/footprints.h"
#include "analyzer/reader/wanted_chunks.h"
#include "analyzer/replay/scenes.h"

struct checking {
    struct replay *replay;
    struct scene_checker *workers;
    struct exports exports;
    VECTOR(struct launch *) ended, exporters; /* In the batch. */
};

static bool wants(void *context, const struct launch *launch) {
    (void)context;
    return !launch->first_twin && !gaps_hide_order(launch->gaps) && launch->blocks_seen &&
           !launch->is_checked && !launch->is_elsewhere;
}

static void examine(void *context, unsigned worker, const struct block *block, void *result) {
    check_scene(&((struct checking *)context)->workers[worker], block, result);
}

static void collect(void *context, const struct block *block, void *outcome) {
    struct checking *checking = context;
    struct block_result *result = outcome;
    struct launch *launch = block->launch;
    launch->gaps_in_blocks |= result->gaps;
    findings_merge(&launch->findings, &result->findings, true);
    add_exports(&checking->exports, launch, &result->exports);
    ranges_add_all(&launch->suspects, &result->suspects);
    launch->blocks_checked += blocks_per_scene(launch);
    if (launch->blocks_checked == launch->blocks_seen) {
        PUSH(checking->ended) = launch;
        if (launch->buckets)
            PUSH(checking->exporters) = launch;
    }
    block_result_release(result);
}

static void carry_check(struct note *note, void *subject) {
    struct launch *launch = subject;
    launch->gaps_in_blocks = (uint32_t)carry(note, launch->gaps_in_blocks);
    carry_ranges(note, &launch->suspects);
    carry_findings(note, launch, &launch->findings);
}

static struct digest key_of_check(const struct launch *launch) {
    return key_for("check", (const struct digest[]){launch->origin, launch->situation}, 2);
}

static void credit(struct launch *launch) {
    credit_findings(launch, &launch->findings, (uint64_t)launch->later_twins + 1);
}

static void end_batch(void *context) {
    struct checking *checking = context;
    deal_exports(&checking->exports, checking->replay->threads);
    find_races_between_blocks(checking->replay, checking->exporters.items,
                              checking->exporters.count);
    FOR_EACH (launch, checking->ended) {
        remember(checking->replay->notebook, key_of_check(*launch), carry_check, *launch);
        credit(*launch);
    }
    checking->ended.count = checking->exporters.count = 0;
}

void check_blocks(struct replay *replay, struct process *process) {
    struct checking checking = {replay, scene_checkers_create(replay)};
    struct pass pass = {
        .context = &checking,
        .result_size = sizeof(struct block_result),
        .wants = wants,
        .examine = examine,
        .collect = collect,
        .end_batch = end_batch,
        .activity = "checking blocks",
        .by_scene = true,
    };
    FOR_EACH (launch, process->launches) {
        if (!wants(NULL, launch))
            continue;
        launch->has_idle_reads = are_reads_idle(launch);
        launch->is_checked = recall(replay->notebook, key_of_check(launch), carry_check, launch);
        credit(launch);
    }
    replay_wanted_chunks(replay, process, &pass);
    FOR_EACH (launch, process->launches) {
        launch->gaps |= launch->gaps_in_blocks;
        /* A chunk may have been lost since the first pass. */
        if (launch->buckets)
            find_races_between_blocks(replay, &(struct launch *){launch}, 1);
        credit(launch);
    }
    inform_twins(process);
    scene_checkers_free(checking.workers, replay);
    RELEASE(checking.ended);
    RELEASE(checking.exporters);
}
