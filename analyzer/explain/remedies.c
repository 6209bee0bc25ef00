/* In which order the remedies for a race within a launch are tried. */
#include "analyzer/explain/what_if.h"

#include "support/message.h"

struct search {
    const struct racing_pair *pair;
    struct trace_slice slice;
    struct explanation *explanation;
};

static const enum remedy barriers[] = {
    [REACH_WARP] = REMEDY_SYNCWARP,
    [REACH_BLOCK] = REMEDY_SYNCTHREADS,
    [REACH_GRID] = REMEDY_CLUSTER_BARRIER,
};

static bool is_one_location(const struct witness *witness) {
    return is_same_party(witness->sides[0].party, witness->sides[1].party);
}

static bool is_async(const struct search *search, unsigned side) {
    return search->pair->sides[side].op->by != BY_THREAD;
}

static bool propose(const struct search *search, enum remedy remedy, unsigned first,
                    bool is_removed) {
    search->explanation->remedy = (uint8_t)remedy;
    search->explanation->first = (uint8_t)first;
    search->explanation->by = search->pair->sides[first].op->by;
    search->explanation->outcome = is_removed ? OUTCOME_REMOVED : OUTCOME_REMAINS;
    return is_removed;
}

static void propose_untried(const struct search *search, enum remedy remedy, unsigned first) {
    propose(search, remedy, first, false);
    search->explanation->outcome = OUTCOME_UNTRIED;
}

static bool try_remedy(const struct search *search, enum remedy remedy, unsigned first) {
    struct what_if what_if = what_if_create(&search->slice, first);
    apply_remedy(&what_if, remedy);
    return propose(search, remedy, first, !what_if_run(&what_if));
}

static bool may_fit(const struct search *search, enum remedy remedy, unsigned first) {
    if (remedy == REMEDY_WAIT)
        return is_async(search, first);
    /* A strong write would pass its own signal. */
    if (remedy == REMEDY_MOVE_UP && search->pair->sides[first].op->access.is_published &&
        find_lost_update(search->pair, (uint32_t[RELATED_COUNT]){0}))
        return false;
    if (remedy == REMEDY_BARRIER_AFTER_POLL)
        return is_poll_left_to_another(search->pair, !first);
    return remedy == REMEDY_SCOPE || search->pair->facts->summary->sync >= SYNC_FLAGS;
}

/* Those that make an operation which the program has order more. */
static bool try_strengthening(const struct search *search) {
    static const enum remedy remedies[] = {REMEDY_BARRIER_ID, REMEDY_EXPECT_BYTES,
                                           REMEDY_FULL_FENCE, REMEDY_ORDERED_ARRIVAL,
                                           REMEDY_MBARRIER_SCOPE};
    for (size_t i = 0; i < COUNT_OF(remedies); i++) {
        bool fits = false;
        FOR_EACH (op, search->slice.trace.ops)
            fits |= would_strengthen(remedies[i], *op);
        if (fits && try_remedy(search, remedies[i], search->pair->earlier))
            return true;
    }
    return false;
}

/* Those that mend the synchronisation that the program has. */
static bool try_repairs(const struct search *search) {
    static const struct {
        enum remedy remedy;
        enum reach least_reach;
        bool has_direction;
    } repairs[] = {
        {REMEDY_WAIT},
        {REMEDY_SCOPE, REACH_GRID},
        {REMEDY_ACQUIRE},
        {REMEDY_RELEASE},
        {REMEDY_FENCES},
        {REMEDY_SYNCWARP_BEFORE_SIGNAL, REACH_BLOCK},
        {REMEDY_BARRIER_BEFORE_SIGNAL, REACH_GRID},
        {REMEDY_BARRIER_AFTER_POLL, REACH_GRID, true},
        {REMEDY_MOVE_UP, REACH_BLOCK, true},
        {REMEDY_MOVE_DOWN, REACH_BLOCK, true},
    };
    const struct racing_pair *pair = search->pair;
    for (size_t i = 0; i < COUNT_OF(repairs); i++)
        for (unsigned swap = 0; swap <= repairs[i].has_direction; swap++)
            if (pair->reach >= repairs[i].least_reach &&
                may_fit(search, repairs[i].remedy, pair->earlier ^ swap) &&
                try_remedy(search, repairs[i].remedy, pair->earlier ^ swap))
                return true;
    return false;
}

static bool try_barrier(const struct search *search, struct barrier_trial *trial,
                        uint32_t qualifiers) {
    bool is_removed = barrier_removes_race(&search->slice, trial);
    qualifiers |=
        (trial->goes_both_ways ? NEEDS_BOTH_WAYS : 0) | (trial->adds_wait ? NEEDS_BARRIER_TOO : 0);
    if (is_removed && trial->both_repeat && !qualifiers)
        qualifiers = MAY_NEED_BOTH_WAYS;
    search->explanation->qualifiers = qualifiers | (trial->is_partial ? IS_TRIED_IN_PART : 0);
    return propose(search, trial->adds_wait ? REMEDY_WAIT : barriers[search->pair->reach],
                   trial->first, is_removed);
}

/* One between the two locations, or else one at the end of their loop, or else both; and then each
 * with a wait before it. */
static void try_barriers(const struct search *search) {
    struct direction direction = intended_direction(search->pair);
    uint32_t qualifiers = direction.is_in_next_round ? IS_IN_NEXT_ROUND : 0;
    struct barrier_trial at_end = {!direction.first};
    if (try_barrier(search, &(struct barrier_trial){direction.first}, qualifiers) ||
        (!direction.is_in_next_round && try_barrier(search, &at_end, IS_IN_NEXT_ROUND) &&
         at_end.has_rounds) ||
        try_barrier(search, &(struct barrier_trial){direction.first, true}, qualifiers))
        return;
    struct explanation failed = *search->explanation;
    for (unsigned i = 0; i < 4; i++) {
        struct barrier_trial trial = {direction.first ^ i % 2, i >= 2, .adds_wait = true};
        if (is_async(search, trial.first) && try_barrier(search, &trial, 0))
            return;
    }
    *search->explanation = failed;
}

/* REMEDY_COUNT unless the witness's cause leaves only one. */
static enum remedy remedy_of_cause(const struct witness *witness) {
    if (has_cause(witness, CAUSE_EXIT))
        return witness->sides[0].block == witness->sides[1].block ? REMEDY_EXIT_WAIT
                                                                  : REMEDY_EXIT_BARRIER;
    return has_cause(witness, CAUSE_PROXY_FENCE)    ? REMEDY_PROXY_FENCE
           : has_cause(witness, CAUSE_NON_COHERENT) ? REMEDY_COHERENT_LOAD
           : has_cause(witness, CAUSE_MIXED_SIZES)  ? REMEDY_ONE_SIZE
                                                    : REMEDY_COUNT;
}

static void choose_remedy(const struct search *search, const struct witness *witness) {
    const struct racing_pair *pair = search->pair;
    if (remedy_of_cause(witness) != REMEDY_COUNT) {
        try_remedy(search, remedy_of_cause(witness), pair->earlier);
    } else if (is_hoisted_load(pair, 0) || is_hoisted_load(pair, 1)) {
        propose_untried(search, REMEDY_COHERENT_LOAD, is_hoisted_load(pair, 0));
    } else if (try_strengthening(search) ||
               (!has_cause(witness, CAUSE_MBARRIER_SETUP) && try_repairs(search))) {
        return;
    } else if (find_lost_update(pair, search->explanation->related)) {
        try_remedy(search, REMEDY_ATOMIC, 0);
    } else if (share_unit(pair) && !is_one_location(witness)) {
        try_barriers(search);
    } else {
        propose_untried(search, share_unit(pair) ? REMEDY_ONE_WRITER : REMEDY_NO_BARRIER, 0);
    }
}

void explain_pair(const struct racing_pair *pair, const struct witness *witness) {
    struct explanation *explanation = witness->explanation;
    struct search search = {pair, slice_trace(pair), explanation};
    struct ranges bytes = {0};
    struct what_if unchanged = what_if_create(&search.slice, 0);
    unchanged.conflicts = &bytes;
    /* A trial shows nothing unless the slice has the race without a remedy. */
    if (what_if_run(&unchanged)) {
        *explanation = (struct explanation){0};
        ranges_normalize(&bytes);
        set_conflicts(explanation, &bytes);
        choose_remedy(&search, witness);
        explanation->qualifiers |= search.slice.is_partial ? IS_TRIED_IN_PART : 0;
        if (explanation->remedy != REMEDY_COHERENT_LOAD && explanation->outcome &&
            (site_of(pair, pair->sides[!explanation->first].op)->flags & RT_SITE_NON_COHERENT))
            explanation->qualifiers |= NEEDS_COHERENT_LOAD;
        find_related_frames(pair, explanation);
        fill_timeline(pair, explanation);
    }
    RELEASE(bytes.list);
    linear_trace_release(&search.slice.trace);
}

struct explanation guess_explanation(const struct witness *witness, enum reach reach,
                                     enum rt_space space) {
    assert(reach < COUNT_OF(barriers));
    enum remedy remedy = is_one_location(witness) ? REMEDY_ONE_WRITER : barriers[reach];
    if (remedy_of_cause(witness) != REMEDY_COUNT)
        remedy = remedy_of_cause(witness);
    else if (witness->severity == SEVERITY_INFO)
        remedy = REMEDY_NEEDLESS;
    else if (reach == REACH_GRID && space != RT_SPACE_SHARED)
        remedy = REMEDY_NO_BARRIER;
    return (struct explanation){
        (uint8_t)remedy, .qualifiers = has_cause(witness, CAUSE_EXIT) ? 0 : IS_GUESS,
        .timeline_count = 2, .timeline = {{TIMELINE_CONFLICT, 0}, {TIMELINE_CONFLICT, 1}}};
}
