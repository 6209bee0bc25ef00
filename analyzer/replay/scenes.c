#include "analyzer/replay/scenes.h"

#include "analyzer/clocks/playback.h"
#include "analyzer/model/launch.h"

enum {
    MAX_CLEAN_LOOKS = 1 << 14,
};

static struct block_replay *member(struct scene_checker *checker, uint32_t rank) {
    struct block_replay **replay = &checker->ensemble.members[rank];
    if (!*replay) {
        *replay = zeroed(1, sizeof **replay);
        (*replay)->phase.locations = checker->locations;
    }
    return *replay;
}

/* True if it has found nothing. */
static bool replay_phases(struct scene_checker *checker, const struct launch_facts *facts,
                          const struct block *block, bool skips_shared,
                          struct block_result *result) {
    struct block_replay *replay = member(checker, 0);
    block_replay_begin(replay, facts, block, NULL, 0, result);
    replay->skips_shared = skips_shared;
    block_replay_run(replay);
    while (block_replay_break_stall(replay))
        continue;
    block_replay_end(replay);
    return !result->findings.list.count && !result->suspects.list.count && !result->gaps;
}

/* Which look-alikes a worker has met depends on -j, and what is skipped may sway the choice of a
 * witness. So only a block in which nothing is found takes the short way. */
static void check_by_phases(struct scene_checker *checker, const struct launch_facts *facts,
                            const struct block *block, struct block_result *result) {
    struct digest looks;
    bool has_looks = checker->reuses && find_block_key(facts, block->index, &looks);
    if (has_looks && digest_table_get(&checker->clean_looks, looks)) {
        if (replay_phases(checker, facts, block, true, result))
            return;
        block_result_release(result);
    }
    if (!replay_phases(checker, facts, block, false, result) || !has_looks)
        return;
    if (checker->clean_looks.entries.count == MAX_CLEAN_LOOKS)
        digest_table_release(&checker->clean_looks);
    digest_table_put(&checker->clean_looks, looks, 1);
}

static void run_ensemble(struct ensemble *ensemble, uint32_t count) {
    for (uint32_t rank = 0; rank < count; rank++)
        block_replay_run(ensemble->members[rank]);
    for (bool went_on = true; went_on;) {
        while (ensemble->turns.heap.count) {
            uint32_t taker = turns_take(&ensemble->turns).taker;
            block_replay_resume(ensemble->members[taker / RT_BLOCK_WARPS], taker % RT_BLOCK_WARPS);
        }
        went_on = false;
        for (uint32_t rank = 0; rank < count; rank++)
            went_on |= block_replay_break_stall(ensemble->members[rank]);
    }
}

const struct script *write_scene(struct scene_checker *checker, const struct launch_facts *facts,
                                 const struct block *blocks, struct block_result *result) {
    struct ensemble *ensemble = &checker->ensemble;
    uint32_t count = blocks_per_unit(facts);
    scribe_begin(&ensemble->scribe, facts, blocks->index);
    for (uint32_t rank = 0; rank < count; rank++) {
        struct block block = *blocks;
        block.index = block_of_rank(&blocks->launch->layout, blocks->index, rank);
        block_replay_begin(member(checker, rank), facts, &block, ensemble, (uint8_t)rank, result);
    }
    run_ensemble(ensemble, count);
    for (uint32_t rank = 0; rank < count; rank++)
        block_replay_end(ensemble->members[rank]);
    result->gaps |= ensemble->scribe.is_confused ? GAP_BROKEN_ORDER : 0;
    return &ensemble->scribe.script;
}

static void check_by_script(struct scene_checker *checker, const struct launch_facts *facts,
                            const struct block *blocks, struct block_result *result) {
    const struct script *script = write_scene(checker, facts, blocks, result);
    struct ranges *written = &checker->ensemble.scribe.written;
    ranges_settle(written);
    play_script(&(struct playback){facts, checker->locations, script, &checker->pool, written,
                                   .doubts_fences = true, .suspects = &result->suspects,
                                   .findings = &result->findings});
}

/* Flags only add order, so a block in which barriers leave no suspect needs no script. */
void check_scene(struct scene_checker *checker, const struct launch_facts *facts,
                 const struct block *blocks, struct block_result *result) {
    enum sync sync = facts->summary->sync;
    if (sync != SYNC_CLOCKS)
        check_by_phases(checker, facts, blocks, result);
    if (sync == SYNC_CLOCKS || result->suspects.list.count) {
        block_result_release(result);
        check_by_script(checker, facts, blocks, result);
    }
    /* A warp that has stopped may owe others a release. */
    if (sync >= SYNC_FLAGS && (result->gaps & GAP_BARRIERS))
        result->gaps |= GAP_BROKEN_ORDER;
}

struct scene_checker *scene_checkers_create(const struct locations *locations, unsigned threads,
                                            bool reuses) {
    struct scene_checker *checkers = zeroed(threads, sizeof *checkers);
    for (unsigned worker = 0; worker < threads; worker++)
        checkers[worker] = (struct scene_checker){locations, reuses};
    return checkers;
}

void scene_checkers_free(struct scene_checker *checkers, unsigned threads) {
    for (struct scene_checker *checker = checkers; checker < checkers + threads; checker++) {
        for (size_t rank = 0; rank < MAX_CLUSTER_BLOCKS && checker->ensemble.members[rank];
             rank++) {
            block_replay_release(checker->ensemble.members[rank]);
            discard(checker->ensemble.members[rank]);
        }
        scribe_release(&checker->ensemble.scribe);
        RELEASE(checker->ensemble.turns.heap);
        clock_pool_release(&checker->pool);
        digest_table_release(&checker->clean_looks);
    }
    discard(checkers);
}
