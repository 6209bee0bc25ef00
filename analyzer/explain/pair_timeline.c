/* What the two threads of a race did around it, as the events of its timeline. */
#include "analyzer/explain/racing_pair.h"

struct events {
    VECTOR(struct timeline_event) list;
};

static enum timeline_kind kind_of_access(const struct site *site, enum mode mode) {
    if (is_atomic(site))
        return TIMELINE_ATOMIC;
    if (site->scope)
        return mode == MODE_READ ? TIMELINE_FLAG_READ : TIMELINE_FLAG_WRITE;
    return mode == MODE_READ ? TIMELINE_READ : TIMELINE_WRITE;
}

/* Of plain accesses, only those to the address of the race matter. */
static struct timeline_event event_of_access(const struct racing_pair *pair,
                                             const struct racing_side *side, const struct op *op) {
    const struct site *site = site_of(pair, op);
    if (op == side->op)
        return (struct timeline_event){TIMELINE_CONFLICT};
    if (op->access.is_to_mbarrier && !is_write(access_of(side->trace, op)))
        return (struct timeline_event){TIMELINE_GAP};
    if (!site->scope && !accesses_address(pair, side, op))
        return (struct timeline_event){TIMELINE_GAP};
    return (struct timeline_event){(uint8_t)kind_of_access(site, usage_mode(op->access.usage)),
                                   .scope = site->scope, .frame = site->frame};
}

static enum timeline_kind kind_of_object(uint32_t object, bool releases) {
    if (object < FIRST_BARRIER_OBJECT)
        return releases ? TIMELINE_CLUSTER_ARRIVAL : TIMELINE_CLUSTER_BARRIER;
    if (object < FIRST_WARPGROUP_OBJECT)
        return releases ? TIMELINE_BARRIER_ARRIVAL : TIMELINE_NAMED_BARRIER;
    if (object < FIRST_MBARRIER_OBJECT)
        return TIMELINE_GAP;
    return releases ? TIMELINE_MBARRIER_ARRIVAL : TIMELINE_MBARRIER_WAIT;
}

static struct timeline_event event_of_fence(bool releases, bool acquires, uint8_t scope) {
    enum timeline_kind kind = !acquires  ? TIMELINE_RELEASE
                              : releases ? TIMELINE_FENCE
                                         : TIMELINE_ACQUIRE;
    return (struct timeline_event){(uint8_t)(scope ? kind : TIMELINE_GAP),
                                   .scope = scope < RT_SCOPE_SYSTEM ? scope : RT_SCOPE_SYSTEM};
}

/* TIMELINE_GAP if it is not worth showing. */
static struct timeline_event event_of(const struct racing_pair *pair,
                                      const struct racing_side *side, const struct op *op) {
    switch (op->kind) {
    case OP_ACCESS:
        return event_of_access(pair, side, op);
    case OP_SYNC_LANES:
        return (struct timeline_event){TIMELINE_SYNCWARP, .frame = op->frame};
    case OP_SYNC_WARPS:
        return (struct timeline_event){op->object == barrier_object(op->issuer.rank, 0) &&
                                               is_block_barrier(pair, op)
                                           ? TIMELINE_SYNCTHREADS
                                           : TIMELINE_NAMED_BARRIER,
                                       .frame = op->frame};
    case OP_RELEASE:
    case OP_RELEASE_ASYNC:
    case OP_ACQUIRE:
        if (op->ordering == ORDERING_ISSUE)
            return (struct timeline_event){TIMELINE_GAP};
        return (struct timeline_event){(uint8_t)kind_of_object(op->object, op->kind != OP_ACQUIRE)};
    case OP_COMPLETE_GROUP:
        return (struct timeline_event){op->by == BY_MATRICES ? TIMELINE_MATRIX_WAIT
                                                             : TIMELINE_COPY_WAIT};
    case OP_FENCE:
        return event_of_fence(op->fence.releases, op->fence.acquires, op->fence.scope);
    case OP_PUBLISH:
    case OP_OBSERVE:
        return event_of_fence(op->kind == OP_PUBLISH, op->kind == OP_OBSERVE,
                              op->flag.ordering_scope);
    default:
        return (struct timeline_event){op->kind == OP_PROXY_FENCE ? TIMELINE_PROXY_FENCE
                                                                  : TIMELINE_GAP};
    }
}

bool is_same_place(const struct locations *locations, uint32_t a, uint32_t b) {
    const struct rt_frame *left = &locations->frames.items[user_frame(locations, a)];
    const struct rt_frame *right = &locations->frames.items[user_frame(locations, b)];
    /* Comparing files is slow, and a long timeline asks at each barrier. */
    if (frame_has_line(left) && left->line != right->line)
        return false;
    return left == right || compare_places(left, right) == 0;
}

static bool repeats_last(const struct racing_pair *pair, const struct events *events,
                         struct timeline_event event) {
    const struct timeline_event *last = &events->list.items[events->list.count - 1];
    return last->kind == event.kind && last->side == event.side && last->scope == event.scope &&
           is_same_place(pair->locations, last->frame, event.frame);
}

/* NULL after its last. */
static const struct op *next_op_of(const struct racing_side *side, const struct op *op) {
    while (++op < side->end)
        if (takes_part_in(side, op))
            return op;
    return NULL;
}

/* Compilers put a __syncwarp before a barrier, on its line. */
static bool leads_into_barrier(const struct racing_pair *pair, const struct racing_side *side,
                               const struct op *op) {
    if (op->kind != OP_SYNC_LANES)
        return false;
    const struct op *next = next_op_of(side, op);
    return next && next->kind == OP_SYNC_WARPS &&
           is_same_place(pair->locations, op->frame, next->frame);
}

/* It belongs to the common barrier or the exit that follows. */
static void drop_last_arrival(struct events *events, uint8_t index) {
    const struct timeline_event *last = &events->list.items[events->list.count - 1];
    events->list.count -= last->kind == TIMELINE_CLUSTER_ARRIVAL && last->side == index;
}

/* Machine code has an instruction for each half of a fence. One right before an arrival is part of
 * that, and no fence that the user wrote. */
static bool completes_fence(const struct racing_side *side, const struct op *previous,
                            const struct op *op) {
    if (!previous || !op || previous->kind != OP_FENCE || op->kind != OP_FENCE ||
        !previous->fence.acquires || !op->fence.releases || !op->fence.scope ||
        previous->fence.scope != op->fence.scope)
        return false;
    const struct op *next = next_op_of(side, op);
    return !next || next->kind != OP_RELEASE;
}

/* Machine code also has such halves within proxy fences and cluster barriers, and any strong read
 * of shared memory may be an acquire. */
static bool is_only_in_machine_code(const struct racing_pair *pair, const struct racing_side *side,
                                    const struct op *previous, const struct op *op) {
    if (pair->facts->launch->kernel->engine != RT_ENGINE_BINARY)
        return false;
    if (op->kind != OP_FENCE)
        return op->kind == OP_OBSERVE;
    const struct op *beside = op->fence.releases ? next_op_of(side, op) : previous;
    return !beside || beside->kind != (op->fence.releases ? OP_PUBLISH : OP_OBSERVE);
}

/* Adds a side's own events from `op` on. Returns its next common barrier, or NULL. */
static const struct op *add_until_barrier(const struct racing_pair *pair, uint8_t index,
                                          const struct op *op, struct events *events) {
    const struct racing_side *side = &pair->sides[index];
    for (const struct op *previous = NULL; op < side->end; op++) {
        if (is_common_barrier(pair, side, op))
            return op;
        if (!takes_part_in(side, op) || leads_into_barrier(pair, side, op))
            continue;
        struct timeline_event event = event_of(pair, side, op);
        event.side = index;
        if (op->kind == OP_FENCE && completes_fence(side, op, next_op_of(side, op)))
            event.kind = TIMELINE_FENCE;
        else if (completes_fence(side, previous, op) ||
                 is_only_in_machine_code(pair, side, previous, op))
            event.kind = TIMELINE_GAP;
        if (event.kind != TIMELINE_GAP && !repeats_last(pair, events, event))
            PUSH(events->list) = event;
        previous = op;
    }
    return NULL;
}

static struct timeline_event common_event(const struct racing_pair *pair, const struct op *barrier,
                                          enum timeline_kind otherwise) {
    struct timeline_event event = barrier ? event_of(pair, &pair->sides[0], barrier)
                                          : (struct timeline_event){(uint8_t)otherwise};
    event.side = BOTH_SIDES;
    return event;
}

static bool is_near_conflict(const struct events *events, size_t index) {
    for (size_t i = index > NEARBY_EVENTS ? index - NEARBY_EVENTS : 0;
         i <= index + NEARBY_EVENTS && i < events->list.count; i++)
        if (events->list.items[i].kind == TIMELINE_CONFLICT)
            return true;
    return false;
}

static void keep_nearby(const struct events *events, struct explanation *explanation) {
    for (size_t i = 0; i < events->list.count; i++) {
        if (i == 0 || i + 1 == events->list.count || is_near_conflict(events, i))
            add_to_timeline(explanation, events->list.items[i]);
        else if (explanation->timeline[explanation->timeline_count - 1].kind != TIMELINE_GAP)
            add_to_timeline(explanation, (struct timeline_event){TIMELINE_GAP, BOTH_SIDES});
    }
}

void fill_timeline(const struct racing_pair *pair, struct explanation *explanation) {
    const struct racing_side *sides = pair->sides;
    const struct op *barriers[] = {sides[0].barrier_before, sides[1].barrier_before};
    struct events events = {0};
    PUSH(events.list) = common_event(pair, barriers[0], TIMELINE_START);
    do {
        for (unsigned turn = 0; turn < 2; turn++) {
            uint8_t index = (uint8_t)(explanation->first ^ turn);
            barriers[index] = add_until_barrier(
                pair, index, barriers[index] ? barriers[index] + 1 : sides[index].begin, &events);
            drop_last_arrival(&events, index);
        }
        bool is_cut = is_full(sides[0].trace) || is_full(sides[1].trace);
        PUSH(events.list) = common_event(pair, barriers[1] ? barriers[0] : NULL,
                                         is_cut ? TIMELINE_GAP : TIMELINE_END);
    } while (barriers[0] && barriers[1] && barriers[0] != sides[0].barrier_after);
    keep_nearby(&events, explanation);
    RELEASE(events.list);
}
