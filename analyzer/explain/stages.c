#include "analyzer/explain/stages.h"

enum {
    MAX_STAGES = 64,
};

/* Of a warp, since its phase began. */
struct progress_in_phase {
    uint32_t round;
    uint32_t past_second; /* The lanes that have come there in this round. */
    uint32_t past_first;
    uint32_t behind; /* Those that have yet to pass the cluster's barrier at its start. */
};

struct staging {
    struct barrier_trial *trial;
    uint32_t stage, last_stage;
    bool repeats[2];
    struct ranges phase_starts[MAX_CLUSTER_BLOCKS][RT_BLOCK_WARPS]; /* Times. */
    struct progress_in_phase warps[MAX_CLUSTER_BLOCKS][RT_BLOCK_WARPS];
};

static void follow_meeting(struct staging *staging, const struct launch *launch,
                           const struct move *move) {
    struct progress_in_phase *of_block = staging->warps[move->place.rank];
    bool is_cluster = staging->trial->reach == REACH_GRID;
    if (is_cluster ? !is_cluster_wait(move) : !is_block_barrier(launch, move))
        return;
    if (is_cluster && !(move->lanes & ~of_block[move->place.warp].behind)) {
        of_block[move->place.warp].behind &= ~move->lanes;
        return;
    }
    FOR_EACH_BIT (warp, is_cluster ? 1U << move->place.warp : move->lanes) {
        of_block[warp] = (struct progress_in_phase){.behind = ~move->lanes};
        if (!staging->stage)
            PUSH(staging->phase_starts[move->place.rank][warp].list) =
                (struct range){move->time - 1, move->time};
    }
}

static bool spans_phases(const void *context, const struct collision *collision) {
    const struct staging *staging = context;
    size_t phases[2];
    for (size_t i = 0; i < 2; i++) {
        struct place place = collision->sides[i].place;
        phases[i] =
            ranges_find(&staging->phase_starts[place.rank][place.warp], collision->sides[i].time);
    }
    return phases[0] != phases[1];
}

static uint32_t stage_of(struct staging *staging, const struct rehearsal *rehearsal,
                         const struct move *move) {
    struct progress_in_phase *warp = &staging->warps[move->place.rank][move->place.warp];
    const struct access *access = access_of_move(&rehearsal->script, move);
    bool is_second = is_made_by(rehearsal, move, rehearsal->second);
    if (!is_second && (access->shape.lanes & warp->past_second))
        *warp = (struct progress_in_phase){warp->round + 1, .behind = warp->behind};
    uint32_t *past = is_second ? &warp->past_second : &warp->past_first;
    staging->repeats[is_second] |= access->count > 1 || (*past & access->shape.lanes);
    *past |= access->shape.lanes;
    return warp->round * (staging->trial->goes_both_ways ? 2 : 1) + is_second;
}

/* No barrier ends a copy, so it stays for the later stages. */
static void keep_stage(struct rehearsal *rehearsal, const struct move *moves, size_t count,
                       void *context) {
    struct staging *staging = context;
    memset(staging->warps, 0, sizeof staging->warps);
    for (const struct move *move = moves; move < moves + count; move++) {
        if (move->kind != MOVE_ACCESS) {
            follow_meeting(staging, rehearsal->facts.launch, move);
            script_push(&rehearsal->script, *move);
            continue;
        }
        uint32_t stage = stage_of(staging, rehearsal, move);
        staging->last_stage = stage > staging->last_stage ? stage : staging->last_stage;
        if (stage == staging->stage ||
            (stage < staging->stage && move->access.agent != AGENT_THREAD))
            script_push(&rehearsal->script, *move);
    }
}

static bool races_in(const struct reel *reel, struct staging *staging, bool is_one_stage) {
    struct rehearsal rehearsal;
    rehearsal_begin(&rehearsal, reel, staging->trial->first);
    if (staging->trial->change)
        staging->trial->change(&rehearsal);
    if (is_one_stage)
        edit_scenes(&rehearsal, keep_stage, staging);
    bool races = still_races(&rehearsal, is_one_stage ? NULL : spans_phases, staging);
    rehearsal_end(&rehearsal);
    return races;
}

static bool has_copies(const struct reel *reel) {
    FOR_EACH (move, reel->script.moves)
        if (move->kind == MOVE_ACCESS && move->access.agent != AGENT_THREAD)
            return true;
    return false;
}

bool barrier_removes_race(const struct reel *reel, struct barrier_trial *trial) {
    struct staging staging = {trial};
    bool races = false;
    for (; !races && staging.stage <= staging.last_stage && staging.stage < MAX_STAGES;
         staging.stage++)
        races = races_in(reel, &staging, true);
    /* Stages begin anew in each phase, and only a copy can race with a later one. */
    races = races || (has_copies(reel) && races_in(reel, &staging, false));
    trial->both_repeat = staging.repeats[0] && staging.repeats[1];
    trial->has_rounds = staging.last_stage > 1;
    trial->is_partial = staging.last_stage >= MAX_STAGES;
    for (size_t rank = 0; rank < MAX_CLUSTER_BLOCKS; rank++)
        for (size_t warp = 0; warp < RT_BLOCK_WARPS; warp++)
            RELEASE(staging.phase_starts[rank][warp].list);
    return !races;
}
