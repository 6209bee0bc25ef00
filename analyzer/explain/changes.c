#include "analyzer/explain/changes.h"

static void fence_before_second(struct rehearsal *rehearsal, const struct move *moves, size_t count,
                                void *context) {
    (void)context;
    for (const struct move *move = moves; move < moves + count; move++) {
        if (is_made_by(rehearsal, move, rehearsal->second))
            script_push(&rehearsal->script,
                        (struct move){MOVE_PROXY_FENCE, move->place, move->lanes, move->time + 1,
                                      .spaces = RT_SPACE_GENERIC});
        script_push(&rehearsal->script, *move);
    }
}

void add_proxy_fence(struct rehearsal *rehearsal) {
    edit_scenes(rehearsal, fence_before_second, NULL);
}

void add_wait(struct rehearsal *rehearsal) {
    FOR_EACH (move, rehearsal->script.moves)
        if (is_made_by(rehearsal, move, rehearsal->first))
            move->access.agent = AGENT_THREAD;
}

static void copy_sites(struct rehearsal *rehearsal) {
    memset(&rehearsal->table.sites, 0, sizeof rehearsal->table.sites);
    FOR_EACH (site, rehearsal->reel->encounter->facts->table->sites)
        PUSH(rehearsal->table.sites) = *site;
}

static void widen(uint8_t *scope) {
    if (*scope && *scope < RT_SCOPE_DEVICE)
        *scope = RT_SCOPE_DEVICE;
}

void widen_scopes(struct rehearsal *rehearsal) {
    copy_sites(rehearsal);
    FOR_EACH (site, rehearsal->table.sites)
        widen(&site->scope);
    FOR_EACH (move, rehearsal->script.moves) {
        if (move->kind == MOVE_FENCE)
            widen(&move->fence.scope);
        if (move->kind == MOVE_PUBLISH || move->kind == MOVE_OBSERVE) {
            widen(&move->flag.scope);
            widen(&move->flag.ordering_scope);
        }
    }
}

void make_atomic(struct rehearsal *rehearsal) {
    copy_sites(rehearsal);
    FOR_EACH (site, rehearsal->table.sites)
        if (site->location == rehearsal->first.location ||
            site->location == rehearsal->second.location)
            site->scope = RT_SCOPE_DEVICE;
}

static void strengthen(struct rehearsal *rehearsal, enum move_kind kind) {
    FOR_EACH (move, rehearsal->script.moves)
        if (move->kind == kind)
            move->flag.ordering_scope = RT_SCOPE_DEVICE;
}

void add_acquires(struct rehearsal *rehearsal) {
    strengthen(rehearsal, MOVE_OBSERVE);
}

void add_releases(struct rehearsal *rehearsal) {
    strengthen(rehearsal, MOVE_PUBLISH);
}

void add_fences(struct rehearsal *rehearsal) {
    add_acquires(rehearsal);
    add_releases(rehearsal);
}

static bool is_signal(const struct move *move) {
    return move->kind == MOVE_PUBLISH ||
           (move->kind == MOVE_GIVE &&
            (move->slot < FIRST_WARPGROUP_SLOT || move->slot >= FIRST_MBARRIER_SLOT));
}

static struct move new_barrier(const struct rehearsal *rehearsal, uint8_t rank, uint32_t time) {
    return (struct move){MOVE_MEET_WARPS,
                         {rank, 0},
                         all_warps(rehearsal->facts.launch),
                         time,
                         .slot = barrier_slot(rank, BARRIER_IDS - 1)};
}

/* A script has a signal only after all that the other warps could do before it. */
static void meet_before_signals(struct rehearsal *rehearsal, const struct move *moves, size_t count,
                                void *context) {
    bool is_for_block = *(const bool *)context;
    for (const struct move *move = moves; move < moves + count; move++) {
        if (is_signal(move))
            script_push(&rehearsal->script,
                        is_for_block ? new_barrier(rehearsal, move->place.rank, move->time - 1)
                                     : (struct move){MOVE_MEET_LANES, move->place, UINT32_MAX,
                                                     move->time - 1});
        script_push(&rehearsal->script, *move);
    }
}

/* The meeting would stand before the fence, which the script may have played long before. */
void gather_lanes(struct rehearsal *rehearsal) {
    add_releases(rehearsal);
    edit_scenes(rehearsal, meet_before_signals, &(bool){false});
}

void gather_warps(struct rehearsal *rehearsal) {
    add_releases(rehearsal);
    edit_scenes(rehearsal, meet_before_signals, &(bool){true});
}

struct held_moves {
    VECTOR(struct move) list;
};

/* With a `time` of 0 they keep theirs. */
static void let_go(struct script *script, struct held_moves *held, uint32_t time) {
    FOR_EACH (move, held->list) {
        move->time = time ? time : move->time;
        script_push(script, *move);
    }
    RELEASE(held->list);
}

static void let_go_behind_barrier(struct rehearsal *rehearsal, struct held_moves *held,
                                  uint32_t time) {
    if (!held->list.count)
        return;
    script_push(&rehearsal->script, new_barrier(rehearsal, held->list.items[0].place.rank, time));
    let_go(&rehearsal->script, held, time);
}

static void hold_until_barrier(struct rehearsal *rehearsal, const struct move *moves, size_t count,
                               void *context) {
    (void)context;
    struct held_moves held[MAX_CLUSTER_BLOCKS] = {0};
    for (const struct move *move = moves; move < moves + count; move++) {
        if (is_block_barrier(rehearsal->facts.launch, move) || is_cluster_wait(move))
            let_go_behind_barrier(rehearsal, &held[move->place.rank], move->time - 1);
        if (is_made_by(rehearsal, move, rehearsal->second))
            PUSH(held[move->place.rank].list) = *move;
        else
            script_push(&rehearsal->script, *move);
    }
    for (size_t rank = 0; rank < MAX_CLUSTER_BLOCKS && count; rank++)
        let_go_behind_barrier(rehearsal, &held[rank], moves[count - 1].time + 1);
}

void share_poll(struct rehearsal *rehearsal) {
    edit_scenes(rehearsal, hold_until_barrier, NULL);
}

static bool is_wait(const struct move *move) {
    return move->kind == MOVE_TAKE || move->kind == MOVE_OBSERVE;
}

struct slide {
    struct script *script;
    bool is_upward;
    struct held_moves held[MAX_CLUSTER_BLOCKS][RT_BLOCK_WARPS];
};

/* An access passes one signal or wait, and nothing else that orders: that would change what it
 * means. */
static void slide_past(struct slide *slide, const struct move *move) {
    struct held_moves *of_block = slide->held[move->place.rank];
    bool is_goal = slide->is_upward ? is_signal(move) : move->kind == MOVE_TAKE;
    if (move->kind == MOVE_MEET_WARPS) {
        FOR_EACH_BIT (warp, move->lanes)
            let_go(slide->script, &of_block[warp], 0);
    } else if (!is_goal && (is_signal(move) || is_wait(move))) {
        let_go(slide->script, &of_block[move->place.warp], 0);
    }
    script_push(slide->script, *move);
    if (is_goal)
        let_go(slide->script, &of_block[move->place.warp], move->time - slide->is_upward);
}

static void reverse(struct move *moves, size_t count) {
    for (size_t i = 0; i < count / 2; i++) {
        struct move kept = moves[i];
        moves[i] = moves[count - 1 - i];
        moves[count - 1 - i] = kept;
    }
}

static void slide_scene(struct rehearsal *rehearsal, const struct move *moves, size_t count,
                        void *context) {
    struct slide slide = {&rehearsal->script, *(const bool *)context};
    for (size_t i = 0; i < count; i++) {
        const struct move *move = &moves[slide.is_upward ? count - 1 - i : i];
        if (is_made_by(rehearsal, move, slide.is_upward ? rehearsal->first : rehearsal->second) &&
            move->access.agent == AGENT_THREAD)
            PUSH(slide.held[move->place.rank][move->place.warp].list) = *move;
        else
            slide_past(&slide, move);
    }
    for (size_t rank = 0; rank < MAX_CLUSTER_BLOCKS; rank++)
        for (size_t warp = 0; warp < RT_BLOCK_WARPS; warp++)
            let_go(slide.script, &slide.held[rank][warp], 0);
    if (slide.is_upward && count)
        reverse(slide.script->moves.items + slide.script->moves.count - count, count);
}

void move_up(struct rehearsal *rehearsal) {
    add_releases(rehearsal);
    edit_scenes(rehearsal, slide_scene, &(bool){true});
}

void move_down(struct rehearsal *rehearsal) {
    edit_scenes(rehearsal, slide_scene, &(bool){false});
}
