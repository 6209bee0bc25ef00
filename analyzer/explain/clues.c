#include "analyzer/explain/clues.h"

enum {
    MAX_DEPTH = 64,
};

static size_t list_callers(const struct locations *locations, uint32_t frame,
                           const struct rt_frame *chain[MAX_DEPTH]) {
    size_t depth = 0;
    for (; frame && depth < MAX_DEPTH; frame = (uint32_t)locations->frames.items[frame].caller)
        chain[depth++] = &locations->frames.items[frame];
    return depth;
}

/* Which stands first in the innermost function that holds both. 0 if the lines do not tell. */
static int source_order(const struct locations *locations, uint32_t left, uint32_t right) {
    const struct rt_frame *lefts[MAX_DEPTH];
    const struct rt_frame *rights[MAX_DEPTH];
    size_t left_depth = list_callers(locations, left, lefts);
    size_t right_depth = list_callers(locations, right, rights);
    while (left_depth && right_depth) {
        const struct rt_frame *a = lefts[--left_depth];
        const struct rt_frame *b = rights[--right_depth];
        if (!frame_has_line(a) || !frame_has_line(b) || strcmp(a->file, b->file) != 0 ||
            strcmp(a->function, b->function) != 0)
            return 0;
        if (a->line != b->line)
            return COMPARE(a->line, b->line);
    }
    return 0;
}

static const struct site *site_of_actor(const struct encounter *encounter,
                                        const struct actor *actor) {
    return site_of_move(encounter, actor->script, actor->move);
}

static uint32_t frame_of_meeting(const struct move *move) {
    return move && !is_cluster_wait(move) ? move->frame : 0;
}

static const struct move *start_of_phase(const struct actor *actor) {
    return actor->opener ? actor->opener : actor->script->moves.items;
}

static const struct move *end_of_script(const struct actor *actor) {
    return actor->script->moves.items + actor->script->moves.count;
}

static const struct move *end_of_phase(const struct actor *actor) {
    return actor->closer ? actor->closer : end_of_script(actor);
}

static bool is_in_warp(const struct actor *actor, const struct move *move) {
    return move->place.rank == actor->place.rank && move->place.warp == actor->place.warp;
}

/* Warps with different tasks also come to a later line first, but not twice. */
static bool has_come_round(const struct encounter *encounter, const struct actor *actor) {
    for (const struct move *move = actor->script->moves.items; move < actor->opener; move++)
        if (is_access_of(encounter, actor->script, move, actor->party))
            return true;
    const struct rt_frame *frames = encounter->locations->frames.items;
    return compare_places(&frames[frame_of_meeting(actor->opener)],
                          &frames[frame_of_meeting(actor->closer)]) == 0;
}

/* As a warp that came to both has shown; else as the instructions stand. */
static unsigned first_as_run(const struct encounter *encounter) {
    const struct actor *actors = encounter->actors;
    for (unsigned own = 0; own < 2; own++) {
        const struct actor *actor = &actors[own];
        const struct move *other = NULL;
        const struct move *itself = NULL;
        for (const struct move *move = end_of_phase(actor); move-- > start_of_phase(actor);) {
            if (is_in_warp(actor, move) &&
                is_access_of(encounter, actor->script, move, actor->party))
                itself = move;
            if (is_in_warp(actor, move) &&
                is_access_of(encounter, actor->script, move, actors[!own].party))
                other = move;
        }
        if (other && itself)
            return other < itself ? !own : own;
    }
    const struct rt_frame *frames = encounter->locations->frames.items;
    return frames[site_of_actor(encounter, &actors[1])->frame].offset <
           frames[site_of_actor(encounter, &actors[0])->frame].offset;
}

struct direction intended_direction(const struct encounter *encounter) {
    const struct locations *locations = encounter->locations;
    const struct actor *actors = encounter->actors;
    const uint32_t frames[] = {site_of_actor(encounter, &actors[0])->frame,
                               site_of_actor(encounter, &actors[1])->frame};
    int order = source_order(locations, frames[0], frames[1]);
    if (!order)
        return (struct direction){first_as_run(encounter)};
    unsigned upper = order > 0;
    uint32_t opener = frame_of_meeting(actors[upper].opener);
    bool wraps = source_order(locations, frames[upper], opener) < 0 &&
                 source_order(locations, opener, frames[!upper]) < 0 &&
                 has_come_round(encounter, &actors[upper]);
    return (struct direction){wraps ? !upper : upper, wraps};
}

enum update {
    UPDATE_NONE,
    UPDATE_ATOMIC,
    UPDATE_PLAIN,
};

static enum update find_update(const struct encounter *encounter, const struct actor *actor,
                               uint32_t landmarks[LANDMARK_COUNT]) {
    if (is_atomic(site_of_actor(encounter, actor)))
        return UPDATE_ATOMIC;
    const struct move *load = actor->party.writes ? NULL : actor->move;
    const struct move *store = actor->party.writes ? actor->move : NULL;
    for (const struct move *move = start_of_phase(actor); move < end_of_phase(actor); move++) {
        if (!touches_address(encounter, actor, move) || move->access.agent != AGENT_THREAD)
            continue;
        bool reads = usage_mode(access_of_move(actor->script, move)->usage) == MODE_READ;
        if (reads && actor->party.writes && move < store)
            load = move;
        if (!reads && !store && move > load)
            store = move;
    }
    if (!load || !store || is_atomic(site_of_move(encounter, actor->script, store)))
        return UPDATE_NONE;
    uint32_t load_frame = site_of_move(encounter, actor->script, load)->frame;
    uint32_t store_frame = site_of_move(encounter, actor->script, store)->frame;
    if (source_order(encounter->locations, load_frame, store_frame) > 0)
        return UPDATE_NONE; /* The store belongs to the next round. */
    landmarks[LANDMARK_LOAD] = load_frame;
    landmarks[LANDMARK_STORE] = store_frame;
    return UPDATE_PLAIN;
}

bool find_lost_update(const struct encounter *encounter, uint32_t landmarks[LANDMARK_COUNT]) {
    enum update a = find_update(encounter, &encounter->actors[0], landmarks);
    enum update b = find_update(encounter, &encounter->actors[1], landmarks);
    return a && b && (a == UPDATE_PLAIN || b == UPDATE_PLAIN);
}

static bool uses_flag(const struct encounter *encounter, const struct actor *actor,
                      const struct move *move, bool sets) {
    if (move->kind != MOVE_ACCESS || move->place.rank != actor->place.rank)
        return false;
    const struct site *site = site_of_move(encounter, actor->script, move);
    if (sets)
        return move > actor->script->moves.items && move[-1].kind == MOVE_PUBLISH;
    return site->scope && site->operation != RT_OP_STORE && !(site->flags & RT_SITE_NO_RESULT);
}

/* The nearest in the actor's warp, or else in its block, and rather on the side where it helps. */
static const struct move *find_flag(const struct encounter *encounter, const struct actor *actor,
                                    bool sets) {
    const struct move *flag = NULL;
    unsigned best = 0;
    FOR_EACH (move, actor->script->moves) {
        if (move == actor->move || !uses_flag(encounter, actor, move, sets))
            continue;
        unsigned merit = 1U + is_in_warp(actor, move) + 2U * (sets == (move > actor->move));
        if (merit > best || (merit == best && move < actor->move)) {
            best = merit;
            flag = move;
        }
    }
    return flag;
}

static uint32_t frame_of_flag(const struct encounter *encounter, const struct actor *actor,
                              bool sets) {
    const struct move *flag = find_flag(encounter, actor, sets);
    return flag ? site_of_move(encounter, actor->script, flag)->frame : 0;
}

bool is_poll_left_to_another(const struct encounter *encounter, unsigned second) {
    const struct actor *actor = &encounter->actors[second];
    const struct move *poll = find_flag(encounter, actor, false);
    return poll && !takes_part_in(actor, poll) &&
           source_order(encounter->locations, frame_of_flag(encounter, actor, false),
                        site_of_actor(encounter, actor)->frame) <= 0;
}

void find_landmarks(const struct encounter *encounter, unsigned first,
                    uint32_t landmarks[LANDMARK_COUNT]) {
    const struct actor *actor = &encounter->actors[first];
    landmarks[LANDMARK_OPENER] = frame_of_meeting(actor->opener);
    const struct move *move = actor->move;
    while (move < end_of_phase(actor) && !is_meeting(encounter, actor, move))
        move++;
    landmarks[LANDMARK_BETWEEN] = move < end_of_phase(actor) ? frame_of_meeting(move) : 0;
    landmarks[LANDMARK_SIGNAL] = frame_of_flag(encounter, actor, true);
    landmarks[LANDMARK_POLL] = frame_of_flag(encounter, &encounter->actors[!first], false);
    for (size_t i = 0; i < 2; i++) {
        const struct site *site = site_of_actor(encounter, &encounter->actors[i]);
        if (site->scope && site->scope < RT_SCOPE_DEVICE && encounter->address < SHARED_BASE)
            landmarks[LANDMARK_NARROW] = site->frame;
    }
}
