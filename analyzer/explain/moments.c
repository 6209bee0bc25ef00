#include "analyzer/explain/moments.h"

enum {
    NEARBY = 4, /* How many are kept on each side of a conflict. */
};

struct moments {
    VECTOR(struct moment) list;
};

static enum moment_kind kind_of_access(const struct site *site, enum mode mode) {
    if (is_atomic(site))
        return MOMENT_ATOMIC;
    if (site->scope)
        return mode == MODE_READ ? MOMENT_FLAG_READ : MOMENT_FLAG_WRITE;
    return mode == MODE_READ ? MOMENT_READ : MOMENT_WRITE;
}

/* Of plain accesses, only those to the contested address matter. */
static struct moment moment_of_access(const struct encounter *encounter, const struct actor *actor,
                                      const struct move *move) {
    const struct site *site = site_of_move(encounter, actor->script, move);
    if (move == actor->move)
        return (struct moment){MOMENT_CONFLICT};
    if (!site->scope && !touches_address(encounter, actor, move))
        return (struct moment){MOMENT_GAP};
    return (struct moment){
        (uint8_t)kind_of_access(site, usage_mode(access_of_move(actor->script, move)->usage)),
        .scope = site->scope, .frame = site->frame};
}

static enum moment_kind kind_of_slot(uint32_t slot, bool gives) {
    if (slot < FIRST_BARRIER_SLOT)
        return gives ? MOMENT_CLUSTER_ARRIVAL : MOMENT_CLUSTER_BARRIER;
    if (slot < FIRST_WARPGROUP_SLOT)
        return gives ? MOMENT_BARRIER_ARRIVAL : MOMENT_NAMED_BARRIER;
    if (slot < FIRST_MBARRIER_SLOT)
        return MOMENT_GAP;
    return gives ? MOMENT_MBARRIER_ARRIVAL : MOMENT_MBARRIER_WAIT;
}

static struct moment moment_of_fence(bool releases, bool acquires, uint8_t scope) {
    enum moment_kind kind = !acquires ? MOMENT_RELEASE : releases ? MOMENT_FENCE : MOMENT_ACQUIRE;
    return (struct moment){(uint8_t)(scope ? kind : MOMENT_GAP),
                           .scope = scope < RT_SCOPE_SYSTEM ? scope : RT_SCOPE_SYSTEM};
}

/* MOMENT_GAP if it is not worth showing. */
static struct moment moment_of(const struct encounter *encounter, const struct actor *actor,
                               const struct move *move) {
    switch (move->kind) {
    case MOVE_ACCESS:
        return moment_of_access(encounter, actor, move);
    case MOVE_MEET_LANES:
        return (struct moment){MOMENT_SYNCWARP, .frame = move->frame};
    case MOVE_MEET_WARPS:
        return (struct moment){move->slot == barrier_slot(move->place.rank, 0) &&
                                       is_block_barrier(encounter->facts->launch, move)
                                   ? MOMENT_SYNCTHREADS
                                   : MOMENT_NAMED_BARRIER,
                               .frame = move->frame};
    case MOVE_GIVE:
    case MOVE_GIVE_COPIES:
    case MOVE_TAKE:
        return (struct moment){(uint8_t)kind_of_slot(move->slot, move->kind != MOVE_TAKE)};
    case MOVE_END_GROUPS:
        return (struct moment){move->groups.agent == AGENT_MATRICES ? MOMENT_MATRIX_WAIT
                                                                    : MOMENT_COPY_WAIT};
    case MOVE_FENCE:
        return moment_of_fence(move->fence.releases, move->fence.acquires, move->fence.scope);
    case MOVE_PUBLISH:
    case MOVE_OBSERVE:
        return moment_of_fence(move->kind == MOVE_PUBLISH, move->kind == MOVE_OBSERVE,
                               move->flag.ordering_scope);
    default:
        return (struct moment){move->kind == MOVE_PROXY_FENCE ? MOMENT_PROXY_FENCE : MOMENT_GAP};
    }
}

static bool is_same_place(const struct encounter *encounter, uint32_t a, uint32_t b) {
    const struct locations *locations = encounter->locations;
    return compare_places(&locations->frames.items[user_frame(locations, a)],
                          &locations->frames.items[user_frame(locations, b)]) == 0;
}

static bool repeats_last(const struct encounter *encounter, const struct moments *moments,
                         struct moment moment) {
    const struct moment *last = &moments->list.items[moments->list.count - 1];
    return last->kind == moment.kind && last->side == moment.side && last->scope == moment.scope &&
           is_same_place(encounter, last->frame, moment.frame);
}

/* Compilers put a __syncwarp before a barrier, on its line. */
static bool leads_into_barrier(const struct encounter *encounter, const struct actor *actor,
                               const struct move *move) {
    if (move->kind != MOVE_MEET_LANES)
        return false;
    const struct move *end = actor->script->moves.items + actor->script->moves.count;
    const struct move *next = move + 1;
    while (next < end && !takes_part_in(actor, next))
        next++;
    return next < end && next->kind == MOVE_MEET_WARPS &&
           is_same_place(encounter, move->frame, next->frame);
}

/* It belongs to the meeting or the exit that follows. */
static void drop_last_arrival(struct moments *moments, uint8_t side) {
    const struct moment *last = &moments->list.items[moments->list.count - 1];
    moments->list.count -= last->kind == MOMENT_CLUSTER_ARRIVAL && last->side == side;
}

/* Adds the side's own moments from `move` on. Returns its next meeting, or NULL. */
static const struct move *add_until_meeting(const struct encounter *encounter, uint8_t side,
                                            const struct move *move, struct moments *moments) {
    const struct actor *actor = &encounter->actors[side];
    for (; move < actor->script->moves.items + actor->script->moves.count; move++) {
        if (is_meeting(encounter, actor, move))
            return move;
        if (!takes_part_in(actor, move) || leads_into_barrier(encounter, actor, move))
            continue;
        struct moment moment = moment_of(encounter, actor, move);
        moment.side = side;
        if (moment.kind != MOMENT_GAP && !repeats_last(encounter, moments, moment))
            PUSH(moments->list) = moment;
    }
    return NULL;
}

static struct moment shared_moment(const struct encounter *encounter, const struct move *meeting,
                                   enum moment_kind otherwise) {
    struct moment moment = meeting ? moment_of(encounter, &encounter->actors[0], meeting)
                                   : (struct moment){(uint8_t)otherwise};
    moment.side = BOTH_SIDES;
    return moment;
}

static bool is_near_conflict(const struct moments *moments, size_t index) {
    for (size_t i = index > NEARBY ? index - NEARBY : 0;
         i <= index + NEARBY && i < moments->list.count; i++)
        if (moments->list.items[i].kind == MOMENT_CONFLICT)
            return true;
    return false;
}

static void keep_nearby(const struct moments *moments, struct explanation *explanation) {
    for (size_t i = 0; i < moments->list.count; i++) {
        if (i == 0 || i + 1 == moments->list.count || is_near_conflict(moments, i))
            add_moment(explanation, moments->list.items[i]);
        else if (explanation->moments[explanation->moment_count - 1].kind != MOMENT_GAP)
            add_moment(explanation, (struct moment){MOMENT_GAP, BOTH_SIDES});
    }
}

void list_moments(const struct encounter *encounter, struct explanation *explanation) {
    const struct actor *actors = encounter->actors;
    const struct move *meetings[] = {actors[0].opener, actors[1].opener};
    struct moments moments = {0};
    PUSH(moments.list) = shared_moment(encounter, meetings[0], MOMENT_START);
    do {
        for (unsigned turn = 0; turn < 2; turn++) {
            uint8_t side = (uint8_t)(explanation->first ^ turn);
            meetings[side] = add_until_meeting(
                encounter, side,
                meetings[side] ? meetings[side] + 1 : actors[side].script->moves.items, &moments);
            drop_last_arrival(&moments, side);
        }
        bool is_cut = is_script_full(actors[0].script) || is_script_full(actors[1].script);
        PUSH(moments.list) = shared_moment(encounter, meetings[1] ? meetings[0] : NULL,
                                           is_cut ? MOMENT_GAP : MOMENT_END);
    } while (meetings[0] && meetings[1] && meetings[0] != actors[0].closer);
    keep_nearby(&moments, explanation);
    RELEASE(moments.list);
}
