#include "analyzer/clocks/needless_ops.h"

#include "analyzer/clocks/shadow.h"

/* The lanes and objects whose clocks a later operation needs. */
struct needs {
    const struct site_table *table;
    const struct conflict_graph *graph;
    bool counts;    /* Of barriers, as in barrier_counts.h. */
    bool own_flags; /* The unit's own threads observe some. */
    uint32_t lanes[MAX_CLUSTER_BLOCKS][RT_BLOCK_WARPS];
    bool objects[OBJECT_COUNT];
    uint8_t accessors[MAX_CLUSTER_BLOCKS][RT_BLOCK_WARPS]; /* Its logical threads, as a set. */
};

/* Without a warp that its last completion lacked, a barrier cannot be ambiguous. */
static bool has_new_arrivals(const struct linear_trace *trace) {
    uint32_t absent[FIRST_WARPGROUP_OBJECT] = {0};
    FOR_EACH (op, trace->ops) {
        if (!is_counted(op))
            continue;
        if (op->kind == OP_RELEASE || (op->counted & absent[op->object]))
            return true;
        absent[op->object] = ~op->counted;
    }
    return false;
}

static uint32_t *lanes_of(struct needs *needs, const struct op *op) {
    return &needs->lanes[op->issuer.rank][op->issuer.warp];
}

/* A wait for a group splits the clocks of a warp's lanes, even if nothing is in the group. */
static void find_logical_accessors(struct needs *needs, const struct linear_trace *trace) {
    FOR_EACH (op, trace->ops) {
        const struct set_node *node = needs->graph && op->kind == OP_ACCESS
                                          ? &needs->graph->nodes.items[op->access.set]
                                          : NULL;
        if (op->kind == OP_ACCESS && (!node || node->first_edge || node->may_outlast_exit))
            needs->accessors[op->issuer.rank][op->issuer.warp] |= (uint8_t)(1U << op->by);
    }
}

/* These four return whether the operation is needed. */
static bool take_access(struct needs *needs, const struct op *op) {
    if (!needs->graph) {
        *lanes_of(needs, op) = UINT32_MAX; /* Other lanes' copies may be pending. */
        return true;
    }
    const struct set_node *node = &needs->graph->nodes.items[op->access.set];
    if (node->first_edge)
        *lanes_of(needs, op) |=
            usage_site(needs->table, op->access.usage)->flags & RT_SITE_WARP_WIDE
                ? UINT32_MAX
                : needs->graph->sets->list.items[op->access.set].lanes;
    return node->first_edge || node->may_outlast_exit;
}

/* Even a read that brings no order shows that its flag is observed. */
static bool take_flag(struct needs *needs, struct op *op) {
    if (needs->graph)
        return false;
    if (op->kind == OP_PUBLISH) {
        *lanes_of(needs, op) |= op->lanes;
        op->flag.is_only_for_others = !needs->own_flags;
    } else {
        op->lanes &= *lanes_of(needs, op);
        needs->own_flags |= op->lanes != 0;
    }
    return true;
}

static bool take_barrier(struct needs *needs, const struct op *op) {
    uint32_t *warps = needs->lanes[op->issuer.rank];
    bool is_needed = needs->counts || needs->objects[op->object];
    FOR_EACH_BIT (warp, op->lanes)
        is_needed |= warps[warp] != 0;
    FOR_EACH_BIT (warp, is_needed ? op->lanes : 0)
        warps[warp] = UINT32_MAX;
    return needs->objects[op->object] = is_needed;
}

static bool take(struct needs *needs, struct op *op) {
    uint32_t *lanes = lanes_of(needs, op);
    bool is_needed = *lanes & op->lanes;
    switch (op->kind) {
    case OP_ACCESS:
        return take_access(needs, op);
    case OP_PUBLISH:
    case OP_OBSERVE:
        return take_flag(needs, op);
    case OP_SYNC_LANES:
        *lanes |= is_needed ? op->lanes : 0;
        return is_needed;
    case OP_SYNC_WARPS:
        return take_barrier(needs, op);
    case OP_RELEASE:
    case OP_RELEASE_ASYNC:
        is_needed = needs->objects[op->object] || op->counted;
        *lanes |= is_needed && op->kind == OP_RELEASE ? op->lanes : 0;
        return is_needed;
    case OP_ACQUIRE:
        needs->objects[op->object] |= is_needed;
        return is_needed;
    case OP_END_PHASE:
        is_needed = needs->objects[op->object] || needs->objects[op->arrivals];
        needs->objects[op->object] = false;
        return needs->objects[op->arrivals] = is_needed;
    case OP_COMPLETE_GROUP:
        return is_needed && (needs->accessors[op->issuer.rank][op->issuer.warp] >> op->by & 1);
    default:
        return is_needed && !(needs->graph && is_uncertain_fence(op));
    }
}

static void take_exits(struct needs *needs, const struct launch_facts *facts) {
    uint32_t ranks = needs->graph || !checks_exits(facts) ? 0 : (1U << blocks_per_unit(facts)) - 1;
    for (size_t set = 0; needs->graph && set < needs->graph->nodes.count; set++)
        if (needs->graph->nodes.items[set].may_outlast_exit)
            ranks |= 1U << rank_of(needs->graph->sets->list.items[set].extent.start);
    FOR_EACH_BIT (rank, ranks)
        memset(needs->lanes[rank], UINT8_MAX, sizeof *needs->lanes);
}

static struct lane_set find_accessors(const struct linear_trace *trace,
                                      const struct site_table *table) {
    struct lane_set accessors = {0};
    FOR_EACH (op, trace->ops) {
        if (op->kind != OP_ACCESS)
            continue;
        if ((accessors.lanes && !is_same_warp(accessors.id, op->issuer)) ||
            (usage_site(table, op->access.usage)->flags & RT_SITE_WARP_WIDE))
            return (struct lane_set){0};
        accessors = (struct lane_set){op->issuer, accessors.lanes | op->lanes};
    }
    return accessors;
}

static enum unit_role find_role(const struct linear_trace *trace) {
    enum unit_role role = ROLE_SENDER;
    FOR_EACH (op, trace->ops) {
        if (op->kind == OP_OBSERVE && op->lanes && op->flag.address < SHARED_BASE)
            role = ROLE_FORWARDER;
        if (role == ROLE_FORWARDER && op->kind == OP_ACCESS && !is_write(access_of(trace, op)) &&
            access_of(trace, op)->address < SHARED_BASE)
            return ROLE_RECEIVER;
    }
    return role;
}

void drop_needless_ops(struct linear_trace *trace, const struct launch_facts *facts,
                       const struct conflict_graph *graph) {
    assert(trace->units.count == 1);
    struct needs needs = {facts->table, graph, has_new_arrivals(trace)};
    take_exits(&needs, facts);
    find_logical_accessors(&needs, trace);
    struct op *ops = trace->ops.items;
    size_t first = trace->ops.count;
    for (size_t at = trace->ops.count; at-- > 0;)
        if (take(&needs, &ops[at]))
            ops[--first] = ops[at];
    /* What comes first depends on the interleaving, which must not change an order key. */
    bool is_plain = !graph && !needs.counts;
    while (is_plain && first < trace->ops.count && ops[first].kind != OP_ACCESS &&
           !is_flag_op(&ops[first]))
        first++;
    trace->units.items->end_op = trace->ops.count -= first;
    if (first)
        memmove(ops, ops + first, trace->ops.count * sizeof *ops);
    if (is_plain)
        trace->units.items->accessors = find_accessors(trace, facts->table);
    if (!graph)
        trace->units.items->role = find_role(trace);
}
