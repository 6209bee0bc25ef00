#include "analyzer/explain/remedies.h"

#include "analyzer/explain/clues.h"
#include "analyzer/explain/moments.h"
#include "analyzer/explain/stages.h"
#include "support/message.h"

struct search {
    const struct encounter *encounter;
    struct reel reel;
    enum reach reach;
    struct explanation *explanation;
};

static enum reach reach_of(const struct witness *witness) {
    const struct side *sides = witness->sides;
    if (sides[0].block != sides[1].block)
        return REACH_GRID;
    return sides[0].thread / RT_WARP_LANES == sides[1].thread / RT_WARP_LANES ? REACH_WARP
                                                                              : REACH_BLOCK;
}

static enum remedy barrier_for(enum reach reach) {
    return reach == REACH_WARP    ? REMEDY_SYNCWARP
           : reach == REACH_BLOCK ? REMEDY_SYNCTHREADS
                                  : REMEDY_CLUSTER_BARRIER;
}

static bool is_one_place(const struct witness *witness) {
    return is_same_party(witness->sides[0].party, witness->sides[1].party);
}

static enum agent agent_of_actor(const struct search *search, unsigned side) {
    return (enum agent)search->encounter->actors[side].move->access.agent;
}

static bool propose(const struct search *search, enum remedy remedy, unsigned first,
                    bool is_removed) {
    search->explanation->remedy = (uint8_t)remedy;
    search->explanation->first = (uint8_t)first;
    search->explanation->agent = (uint8_t)agent_of_actor(search, first);
    search->explanation->effect = is_removed ? EFFECT_REMOVED : EFFECT_REMAINS;
    return is_removed;
}

static bool try_change(const struct search *search, enum remedy remedy, script_change *change,
                       unsigned first) {
    struct rehearsal rehearsal;
    rehearsal_begin(&rehearsal, &search->reel, first);
    change(&rehearsal);
    bool is_removed = !still_races(&rehearsal, NULL, NULL);
    rehearsal_end(&rehearsal);
    return propose(search, remedy, first, is_removed);
}

static bool try_wait(const struct search *search) {
    unsigned first = search->encounter->leader;
    return agent_of_actor(search, first) != AGENT_THREAD &&
           try_change(search, REMEDY_WAIT, add_wait, first);
}

static bool may_fit(const struct encounter *encounter, enum remedy remedy, unsigned first) {
    if (remedy == REMEDY_BARRIER_AFTER_POLL)
        return is_poll_left_to_another(encounter, !first);
    return remedy == REMEDY_SCOPE || encounter->facts->summary->sync >= SYNC_FLAGS;
}

static bool try_flags(const struct search *search) {
    static const struct {
        script_change *change;
        enum remedy remedy;
        enum reach least_reach;
        bool has_direction;
    } candidates[] = {
        {widen_scopes, REMEDY_SCOPE, REACH_GRID},
        {add_acquires, REMEDY_ACQUIRE},
        {add_releases, REMEDY_RELEASE},
        {add_fences, REMEDY_FENCES},
        {gather_lanes, REMEDY_SYNCWARP_BEFORE_SIGNAL, REACH_BLOCK},
        {gather_warps, REMEDY_BARRIER_BEFORE_SIGNAL, REACH_GRID},
        {share_poll, REMEDY_BARRIER_AFTER_POLL, REACH_GRID, true},
        {move_up, REMEDY_MOVE_UP, REACH_BLOCK, true},
        {move_down, REMEDY_MOVE_DOWN, REACH_BLOCK, true},
    };
    const struct encounter *encounter = search->encounter;
    for (size_t i = 0; i < COUNT_OF(candidates); i++)
        for (unsigned turn = 0; turn <= candidates[i].has_direction; turn++)
            if (search->reach >= candidates[i].least_reach &&
                may_fit(encounter, candidates[i].remedy, encounter->leader ^ turn) &&
                try_change(search, candidates[i].remedy, candidates[i].change,
                           encounter->leader ^ turn))
                return true;
    return false;
}

static bool try_barrier(const struct search *search, struct barrier_trial *trial,
                        uint32_t circumstances) {
    bool is_removed = barrier_removes_race(&search->reel, trial);
    if (is_removed && trial->both_repeat && !circumstances)
        circumstances = MAY_NEED_BOTH_WAYS;
    search->explanation->circumstances = circumstances | (trial->is_partial ? IS_TRIED_IN_PART : 0);
    return propose(search, trial->change ? REMEDY_WAIT : barrier_for(trial->reach), trial->first,
                   is_removed);
}

/* One between the two places, or else one at the end of their loop, or else both. */
static bool try_barriers(const struct search *search, struct direction direction) {
    struct barrier_trial trial = {search->reach, direction.first};
    uint32_t circumstances = direction.is_in_next_round ? IS_IN_NEXT_ROUND : 0;
    struct barrier_trial at_end = {search->reach, !direction.first};
    if (try_barrier(search, &trial, circumstances) ||
        (!direction.is_in_next_round && try_barrier(search, &at_end, IS_IN_NEXT_ROUND) &&
         at_end.has_rounds))
        return true;
    trial.goes_both_ways = true;
    return try_barrier(search, &trial, circumstances | NEEDS_BOTH_WAYS);
}

static void try_ordering_places(const struct search *search) {
    struct direction direction = intended_direction(search->encounter);
    if (try_barriers(search, direction))
        return;
    struct explanation failed = *search->explanation;
    for (unsigned turn = 0; turn < 4; turn++) {
        struct barrier_trial trial = {search->reach, direction.first ^ turn % 2, turn >= 2,
                                      add_wait};
        if (agent_of_actor(search, trial.first) != AGENT_THREAD &&
            try_barrier(search, &trial,
                        NEEDS_BARRIER_TOO | (trial.goes_both_ways ? NEEDS_BOTH_WAYS : 0)))
            return;
    }
    *search->explanation = failed;
}

static void choose_remedy(const struct search *search, const struct witness *witness) {
    const struct encounter *encounter = search->encounter;
    struct explanation *explanation = search->explanation;
    if (witness->cause) {
        try_change(search, REMEDY_PROXY_FENCE, add_proxy_fence, encounter->leader);
    } else if (try_wait(search) || try_flags(search)) {
        return;
    } else if (find_lost_update(encounter, explanation->landmarks)) {
        try_change(search, REMEDY_ATOMIC, make_atomic, 0);
    } else if (share_scene(encounter) && !is_one_place(witness)) {
        try_ordering_places(search);
    } else {
        propose(search, share_scene(encounter) ? REMEDY_ONE_WRITER : REMEDY_NO_BARRIER, 0, false);
        explanation->effect = EFFECT_UNTRIED;
    }
}

void explain_encounter(const struct encounter *encounter, const struct witness *witness,
                       struct explanation *explanation) {
    struct search search = {encounter, cut_reel(encounter), reach_of(witness), explanation};
    *explanation = (struct explanation){0};
    struct ranges bytes = {0};
    find_contested_bytes(&search.reel, &bytes);
    set_contested(explanation, &bytes);
    /* A trial shows nothing unless the reel has the race without it. */
    if (bytes.list.count) {
        choose_remedy(&search, witness);
        explanation->circumstances |= search.reel.is_partial ? IS_TRIED_IN_PART : 0;
        find_landmarks(encounter, explanation->first, explanation->landmarks);
        list_moments(encounter, explanation);
    } else {
        guess_explanation(witness, space_of(encounter->address), explanation);
    }
    RELEASE(bytes.list);
    script_release(&search.reel.script);
}

static enum remedy guess_remedy(const struct witness *witness, enum rt_space space) {
    if (witness->cause)
        return REMEDY_PROXY_FENCE;
    if (witness->severity == SEVERITY_INFO)
        return REMEDY_NEEDLESS;
    if (reach_of(witness) == REACH_GRID && space != RT_SPACE_SHARED)
        return REMEDY_NO_BARRIER;
    return is_one_place(witness) ? REMEDY_ONE_WRITER : barrier_for(reach_of(witness));
}

void guess_explanation(const struct witness *witness, enum rt_space space,
                       struct explanation *explanation) {
    *explanation =
        (struct explanation){(uint8_t)guess_remedy(witness, space), .circumstances = IS_UNSEEN};
    for (uint8_t side = 0; side < 2; side++)
        add_moment(explanation, (struct moment){MOMENT_CONFLICT, side});
}
