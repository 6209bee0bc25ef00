#include "analyzer/clocks/set_prefilter.h"

#include "analyzer/clocks/needless_ops.h"
#include "analyzer/clocks/order_key.h"

enum {
    MAX_ORDERED_UNITS = 1 << 14,
};

static void check_order(struct set_prefilter *prefilter, const struct trace_builder *builder,
                        struct clock_check check) {
    struct digest key = order_key_of(builder, &prefilter->graph);
    if (digest_table_get(&prefilter->ordered_units, key))
        return;
    check.trace = &builder->trace;
    check.graph = &prefilter->graph;
    if (detect_with_clocks(&check).has_unordered_sets)
        return;
    if (prefilter->ordered_units.entries.count == MAX_ORDERED_UNITS)
        digest_table_release(&prefilter->ordered_units);
    digest_table_put(&prefilter->ordered_units, key, 1);
}

/* The sets are known to be ordered, so a barrier after each adds nothing. */
static void trace_own_races(const struct set_prefilter *prefilter, struct linear_trace *trace,
                            const struct launch *launch) {
    trace->units.items->end_op = trace->ops.count = 0;
    for (size_t i = 0; i < prefilter->sets.list.count; i++) {
        const struct access_set *set = &prefilter->sets.list.items[i];
        if (!prefilter->graph.nodes.items[i].has_own_race)
            continue;
        struct op op = set->op;
        op.time = trace->now;
        for (uint32_t at = 0; at < set->count; at++, op.access.index++)
            push_op(trace, op);
        push_next_op(trace, (struct op){OP_SYNC_WARPS,
                                        {op.issuer.rank},
                                        .lanes = all_warps(launch),
                                        .object = barrier_object(op.issuer.rank, 0)});
    }
}

bool prefilter_sets(struct set_prefilter *prefilter, struct trace_builder *builder,
                    struct clock_check check) {
    struct linear_trace *trace = &builder->trace;
    close_sets(&prefilter->sets, trace);
    find_set_conflicts(&prefilter->graph, &prefilter->sets, trace, check.facts);
    drop_needless_ops(trace, check.facts, &prefilter->graph);
    check_order(prefilter, builder, check);
    prefilter->bytes.list.count = 0;
    bool are_ordered = true;
    for (size_t i = 0; i < prefilter->sets.list.count; i++) {
        const struct access_set *set = &prefilter->sets.list.items[i];
        const struct set_node *node = &prefilter->graph.nodes.items[i];
        are_ordered &= !node->needs_shadow;
        for (uint32_t at = 0; (node->needs_shadow || node->has_own_race) && at < set->count; at++)
            ranges_add(&prefilter->bytes,
                       without_rank(extent_of_access(access_of(trace, &set->op) + at)));
    }
    ranges_normalize(&prefilter->bytes);
    if (are_ordered)
        trace_own_races(prefilter, trace, check.facts->launch);
    return are_ordered;
}

void set_prefilter_release(struct set_prefilter *prefilter) {
    sets_release(&prefilter->sets);
    conflict_graph_release(&prefilter->graph);
    digest_table_release(&prefilter->ordered_units);
    RELEASE(prefilter->bytes.list);
}
