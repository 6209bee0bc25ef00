#include "analyzer/clocks/order_key.h"

/* Of the last operations. */
struct warp_depths {
    uint32_t of_all, of_any, lanes[RT_WARP_LANES];
    VECTOR(uint32_t) times; /* At which it has had accesses. */
};

struct object_depths {
    uint32_t releases, acquires;
};

struct normal_form {
    const struct trace_builder *builder;
    const struct conflict_graph *graph;
    struct warp_depths *warps;
    struct object_depths *objects;
};

static uint32_t larger(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

static uint32_t depth_of_lanes(const struct warp_depths *warp, uint32_t lanes) {
    uint32_t depth = lanes == UINT32_MAX ? warp->of_any : warp->of_all;
    FOR_EACH_BIT (lane, depth == warp->of_any ? 0 : lanes)
        depth = larger(depth, warp->lanes[lane]);
    return depth;
}

static void set_depth(struct warp_depths *warp, uint32_t lanes, uint32_t depth) {
    warp->of_any = larger(warp->of_any, depth);
    if (lanes == UINT32_MAX)
        warp->of_all = depth;
    else
        FOR_EACH_BIT (lane, lanes)
            warp->lanes[lane] = depth;
}

static struct warp_depths *warp_of(const struct normal_form *form, unsigned rank, unsigned warp) {
    return &form->warps[rank * form->builder->facts->launch->layout->warps + warp];
}

/* It both releases to them and acquires them. */
static uint32_t enter_objects(struct object_depths *a, struct object_depths *b, uint32_t after) {
    uint32_t depth = 1 + larger(larger(after, larger(a->releases, a->acquires)),
                                larger(b->releases, b->acquires));
    *a = *b = (struct object_depths){depth, depth};
    return depth;
}

static uint32_t enter_barrier(const struct normal_form *form, const struct op *op) {
    uint32_t depth = 0;
    FOR_EACH_BIT (warp, op->lanes)
        depth = larger(depth, warp_of(form, op->issuer.rank, warp)->of_any);
    depth = enter_objects(&form->objects[op->object], &form->objects[op->object], depth);
    FOR_EACH_BIT (warp, op->lanes)
        set_depth(warp_of(form, op->issuer.rank, warp), UINT32_MAX, depth);
    return depth;
}

/* Returns its depth. A transfer counts as a release, since its phase's end covers it. */
static uint32_t enter(const struct normal_form *form, const struct op *op) {
    if (op->kind == OP_SYNC_WARPS)
        return enter_barrier(form, op);
    if (op->kind == OP_END_PHASE)
        return enter_objects(&form->objects[op->object], &form->objects[op->arrivals], 0);
    struct warp_depths *warp = warp_of(form, op->issuer.rank, op->issuer.warp);
    uint32_t lanes = op->kind == OP_ACCESS ? UINT32_MAX : op->lanes;
    uint32_t depth = 1 + depth_of_lanes(warp, lanes);
    bool is_transfer = op->kind == OP_ACCESS && op->by == BY_MBARRIER;
    if (op->kind == OP_ACQUIRE) {
        struct object_depths *object = &form->objects[op->object];
        depth = larger(depth, 1 + object->releases);
        object->acquires = larger(object->acquires, depth);
    } else if (is_transfer || op->kind == OP_RELEASE || op->kind == OP_RELEASE_ASYNC) {
        struct object_depths *object =
            &form->objects[is_transfer ? arrivals_of_mbarrier(op->access.mbarrier) : op->object];
        depth = larger(depth, 1 + object->acquires);
        object->releases = larger(object->releases, depth);
    }
    set_depth(warp, lanes, depth);
    return depth;
}

/* In the place of a time, whose value depends on the other warps. */
static uint64_t times_before(const struct warp_depths *warp, uint32_t time) {
    size_t count = warp->times.count;
    while (count && warp->times.items[count - 1] >= time)
        count--;
    return count;
}

static_assert(sizeof(struct op) == 40, "a new field that the detector reads must enter the key");

static uint64_t operands_of(const struct normal_form *form, const struct op *op) {
    struct warp_depths *warp = warp_of(form, op->issuer.rank, op->issuer.warp);
    switch (op->kind) {
    case OP_ACCESS:
        if (times_before(warp, op->time) == warp->times.count)
            PUSH(warp->times) = op->time;
        return (uint64_t)warp->times.count << 32 |
               form->graph->sets->list.items[op->access.set].name;
    case OP_SYNC_LANES:
        return 0;
    case OP_COMPLETE_GROUP:
        return times_before(warp, op->before);
    case OP_FENCE:
    case OP_PROXY_FENCE:
        return (uint64_t)op->fence.scope << 24 | (uint64_t)op->fence.restriction << 16 |
               (uint64_t)op->fence.spaces << 8 | (uint64_t)op->fence.releases << 1 |
               op->fence.acquires;
    default:
        return name_of_object(form->builder, op->object) << 4 | (uint64_t)op->ordering << 2 |
               (uint64_t)op->is_remote << 1 | op->lacks_bytes;
    }
}

/* Whichever warp uses an mbarrier next ends its phase. */
static struct digest digest_of_op(const struct normal_form *form, const struct op *op) {
    uint64_t words[] = {op->kind, enter(form, op), operands_of(form, op)};
    if (op->kind == OP_END_PHASE) {
        words[2] = name_of_object(form->builder, op->object) << 1 | op->lacks_bytes;
    } else {
        words[0] |= (uint64_t)op->lanes << 32 | (uint64_t)op->issuer.rank << 24 |
                    (uint64_t)op->issuer.warp << 16 | (uint64_t)op->by << 8;
        if (is_counted(op))
            words[1] |= (uint64_t)op->counted << 32;
    }
    return digest_of(words, sizeof words);
}

static struct digest digest_of_set(const struct normal_form *form, size_t index) {
    const struct access_set *sets = form->graph->sets->list.items;
    const struct access_set *set = &sets[index];
    const struct set_node *node = &form->graph->nodes.items[index];
    const struct op *op = &set->op;
    const struct site *site = usage_site(form->builder->facts->table, op->access.usage);
    const uint64_t words[] = {
        (uint64_t)set->name << 32 | set->lanes,
        (uint64_t)site->flags << 32 | (uint64_t)site->operation << 8 |
            (uint64_t)usage_mode(op->access.usage) << 2 | (uint64_t)op->access.is_to_mbarrier << 1 |
            node->may_outlast_exit,
        set->extent.start < SHARED_BASE ? 0 : 1 + rank_of(set->extent.start),
        op->by == BY_MBARRIER
            ? name_of_object(form->builder, arrivals_of_mbarrier(op->access.mbarrier))
            : 0};
    struct digest sum = digest_of(words, sizeof words);
    for (uint32_t at = node->first_edge; at; at = form->graph->edges.items[at - 1].next) {
        const struct set_edge *edge = &form->graph->edges.items[at - 1];
        const uint64_t about[] = {(uint64_t)set->name << 32 | sets[edge->to].name,
                                  (uint64_t)edge->needs_order << 1 | edge->crosses_lanes};
        sum = digest_sum(sum, digest_of(about, sizeof about));
    }
    return sum;
}

struct digest order_key_of(const struct trace_builder *builder,
                           const struct conflict_graph *graph) {
    const struct launch *launch = builder->facts->launch;
    size_t warps = (size_t)blocks_per_unit(builder->facts) * launch->layout->warps;
    struct normal_form form = {
        builder, graph, zeroed(warps, sizeof *form.warps),
        zeroed(arrivals_of_mbarrier((uint32_t)builder->mbarriers.count) + 1, sizeof *form.objects)};
    struct digest sum = {0};
    FOR_EACH (op, builder->trace.ops)
        sum = digest_sum(sum, digest_of_op(&form, op));
    for (size_t set = 0; set < graph->nodes.count; set++)
        if (graph->nodes.items[set].first_edge || graph->nodes.items[set].may_outlast_exit)
            sum = digest_sum(sum, digest_of_set(&form, set));
    for (size_t warp = 0; warp < warps; warp++)
        RELEASE(form.warps[warp].times);
    discard(form.warps);
    discard(form.objects);
    const uint64_t words[] = {sum.low, sum.high, launch->kernel->id, launch->layout->warps, warps};
    return digest_of(words, sizeof words);
}
