/* What barriers, arrivals, waits and proxy fences do to the clocks. */
#include "analyzer/clocks/thread_clocks.h"

/* What a sync object holds. A fence on one side of a barrier serves a flag on the other, so the
 * fence clocks pass through it too. */
struct release_clock {
    vclock clock;
    vclock remote; /* From other blocks than an mbarrier's own. */
    vclock released[LEVEL_COUNT], observed[LEVEL_COUNT];
};

static void set_object(struct clock_pool *pool, struct release_clock *object,
                       struct release_clock from) {
    clock_set(pool, &object->clock, from.clock);
    clock_set(pool, &object->remote, from.remote);
    for (unsigned level = 0; level < LEVEL_COUNT; level++) {
        clock_set(pool, &object->released[level], from.released[level]);
        clock_set(pool, &object->observed[level], from.observed[level]);
    }
}

void sync_objects_release(struct thread_clocks *threads) {
    FOR_EACH (object, threads->objects)
        set_object(threads->pool, object, (struct release_clock){0});
    RELEASE(threads->objects);
}

unsigned layers_of(const struct op *op) {
    static const unsigned of_ordering[] = {
        [ORDERING_BLOCK] = 1U << LAYER_NARROW,
        [ORDERING_RELAXED] = 1U << LAYER_ISSUED | 1U << LAYER_INITS | 1U << LAYER_SHARED,
        [ORDERING_ISSUE] = 1U << LAYER_ISSUED,
    };
    if (op->kind == OP_RELEASE || op->kind == OP_ACQUIRE)
        return of_ordering[op->ordering];
    if (op->kind == OP_FENCE && op->fence.restriction)
        return 1U << LAYER_INITS | 1U << LAYER_SHARED;
    return op->kind == OP_PROXY_FENCE ? 1U << RT_SPACE_SHARED | 1U << RT_SPACE_GLOBAL : 0;
}

static void release_fences(const struct thread_clocks *threads, struct warp_id id, uint32_t lanes,
                           struct release_clock *object) {
    const struct warp_clocks *warp = clocks_of(threads, id);
    for (unsigned level = 0; level < LEVEL_COUNT; level++) {
        if (!warp->fenced_lanes[level])
            continue;
        join_fenced(threads, id, lanes, level, &object->released[level]);
        join_each(threads->pool, &object->observed[level], warp->fences[level].observed, lanes);
    }
}

static void release_object(const struct thread_clocks *threads, const struct op *op,
                           struct release_clock *object) {
    release_to(threads, op, op->is_remote ? &object->remote : &object->clock);
    release_fences(threads, op->issuer, op->lanes, object);
}

/* In machine code fence.mbarrier_init is no instruction, and a release that is restricted to shared
 * memory is a fence of block scope. */
static void release_unseen_fences(const struct thread_clocks *threads, const struct op *op,
                                  vclock past, vclock *clock) {
    vclock fenced = 0;
    join_fenced(threads, op->issuer, op->lanes, LEVEL_BLOCK, &fenced);
    clock_join_as_layer(threads->pool, clock, LAYER_SHARED, fenced);
    clock_join_as_layer(threads->pool, clock, LAYER_INITS, past);
    clock_set(threads->pool, &fenced, 0);
}

static void release_in_part(const struct thread_clocks *threads, const struct op *op,
                            struct release_clock *object) {
    vclock past = 0;
    release_to(threads, op, &past);
    clock_join_as_layer(threads->pool, &object->clock,
                        op->ordering == ORDERING_BLOCK ? LAYER_NARROW : LAYER_ISSUED, past);
    if (op->ordering == ORDERING_RELAXED && threads->launch->is_machine_code)
        release_unseen_fences(threads, op, past, &object->clock);
    if (op->ordering != ORDERING_ISSUE)
        join_fenced(threads, op->issuer, op->lanes, op->is_remote ? LEVEL_CLUSTER : LEVEL_BLOCK,
                    op->is_remote ? &object->remote : &object->clock);
    clock_set(threads->pool, &past, 0);
}

/* `merge` is clock_join, or clock_set if the lanes have just released to the object. */
static void acquire_object(const struct thread_clocks *threads, struct warp_id id, uint32_t lanes,
                           const struct release_clock *object, clock_merge *merge) {
    struct warp_clocks *warp = clocks_of(threads, id);
    merge_into_each(threads->pool, warp->lanes, lanes, merge, object->clock);
    for (unsigned level = 0; level < LEVEL_COUNT; level++) {
        if (!object->released[level] && !object->observed[level])
            continue;
        struct fence_clocks *fences = fences_of(warp, level, lanes);
        merge_into_each(threads->pool, fences->released, lanes, merge, object->released[level]);
        merge_into_each(threads->pool, fences->observed, lanes, merge, object->observed[level]);
    }
}

/* What the wait itself cannot acquire, a later fence of that level can. */
static void acquire_in_part(const struct thread_clocks *threads, const struct op *op,
                            vclock released, enum level level) {
    vclock part = 0;
    if (!released)
        return;
    clock_join_as_layer(threads->pool, &part,
                        op->ordering == ORDERING_BLOCK ? LAYER_NARROW : LAYER_ISSUED, released);
    acquire(threads, op, part);
    observe(threads, op, level, released);
    clock_set(threads->pool, &part, 0);
}

static void wait_at(const struct thread_clocks *threads, const struct op *op,
                    const struct release_clock *object) {
    enum ordering ordering = threads->launch->always_acquires ? ORDERING_FULL : op->ordering;
    if (ordering == ORDERING_RELAXED)
        acquire_in_part(threads, op, object->clock, LEVEL_BLOCK);
    else
        acquire_object(threads, op->issuer, op->lanes, object, clock_join);
    if (ordering != ORDERING_FULL)
        acquire_in_part(threads, op, object->remote, LEVEL_CLUSTER);
    else if (object->remote)
        acquire(threads, op, object->remote);
}

/* Valid until a higher one is named. */
static struct release_clock *object_at(struct thread_clocks *threads, uint32_t number) {
    while (threads->objects.count <= number)
        PUSH(threads->objects) = (struct release_clock){0};
    return &threads->objects.items[number];
}

static void sync_lanes(const struct thread_clocks *threads, const struct op *op) {
    struct release_clock joined = {0};
    release_object(threads, op, &joined);
    acquire_object(threads, op->issuer, op->lanes, &joined, clock_set);
    set_object(threads->pool, &joined, (struct release_clock){0});
}

static void sync_warps(struct thread_clocks *threads, const struct op *op) {
    struct release_clock *joined = object_at(threads, op->object);
    uint32_t time = 0;
    FOR_EACH_BIT (warp, op->lanes) {
        struct warp_id id = {op->issuer.rank, (uint8_t)warp};
        uint32_t own = within_horizon(threads, id, BY_THREAD, op->time);
        time = own > time ? own : time;
        join_lanes(threads, id, UINT32_MAX, &joined->clock);
        release_fences(threads, id, UINT32_MAX, joined);
    }
    struct clock_part warps = entries_of(threads, op->issuer, BY_THREAD, op->lanes);
    warps.height = 1;
    /* Raising the warps that do not exist as well makes the whole block one number. */
    if (op->lanes == UINT32_MAX >> (RT_BLOCK_WARPS - threads->warps_per_block))
        warps.branches = UINT32_MAX;
    clock_raise(threads->pool, &joined->clock, warps, time);
    FOR_EACH_BIT (warp, op->lanes)
        acquire_object(threads, (struct warp_id){op->issuer.rank, (uint8_t)warp}, UINT32_MAX,
                       joined, clock_set);
    set_object(threads->pool, joined, (struct release_clock){0});
}

static void end_phase(struct thread_clocks *threads, const struct op *op) {
    assert(op->object < op->arrivals);
    struct release_clock *arrivals = object_at(threads, op->arrivals);
    if (!op->lacks_bytes)
        clock_raise(threads->pool, &arrivals->clock, entry_of_mbarrier(threads, op->mbarrier),
                    within_horizon(threads, op->issuer, BY_MBARRIER, op->time));
    set_object(threads->pool, object_at(threads, op->object), *arrivals);
}

/* A lane acquires only its own groups, but a whole warp shares those of wgmma. */
static void complete_group(const struct thread_clocks *threads, struct op op) {
    op.before = within_horizon(threads, op.issuer, op.by, op.before);
    for (uint32_t rest = op.before ? op.lanes : 0; rest; rest &= ~op.lanes) {
        op.lanes = op.by == BY_MATRICES ? rest : rest & -rest;
        acquire_entries(threads, &op, entries_of(threads, op.issuer, op.by, op.lanes), op.before);
    }
}

/* The async proxy sees an ordinary write only if a proxy fence lies on the chain that orders the
 * two. So a fence copies its thread's clock into the proxy clock of each of its spaces, and
 * whatever passes the clock on passes those on too. */
static void fence_proxies(const struct thread_clocks *threads, struct op op) {
    vclock *clocks = clocks_of(threads, op.issuer)->lanes;
    FOR_EACH_BIT (lane, op.lanes) {
        op.lanes = 1U << lane;
        vclock before = 0;
        release_to(threads, &op, &before);
        for (unsigned space = RT_SPACE_SHARED; space <= RT_SPACE_GLOBAL; space++)
            if (op.fence.spaces & space)
                clock_join_layer(threads->pool, &clocks[lane], space, before);
        clock_set(threads->pool, &before, 0);
    }
}

void apply_sync(struct thread_clocks *threads, const struct op *op) {
    switch (op->kind) {
    case OP_SYNC_LANES:
        sync_lanes(threads, op);
        break;
    case OP_SYNC_WARPS:
        sync_warps(threads, op);
        break;
    case OP_RELEASE:
        (op->ordering ? release_in_part : release_object)(threads, op,
                                                          object_at(threads, op->object));
        break;
    case OP_RELEASE_ASYNC:
        clock_raise(threads->pool, &object_at(threads, op->object)->clock,
                    entries_of(threads, op->issuer, op->by, op->lanes),
                    within_horizon(threads, op->issuer, op->by, op->time));
        break;
    case OP_ACQUIRE:
        wait_at(threads, op, object_at(threads, op->object));
        break;
    case OP_END_PHASE:
        end_phase(threads, op);
        break;
    case OP_COMPLETE_GROUP:
        complete_group(threads, *op);
        break;
    case OP_FENCE:
        apply_fence(threads, op);
        break;
    case OP_PROXY_FENCE:
        fence_proxies(threads, *op);
        break;
    default:
        assert(is_flag_op(op));
        (op->kind == OP_PUBLISH ? apply_publish : apply_observe)(threads, op);
    }
}
