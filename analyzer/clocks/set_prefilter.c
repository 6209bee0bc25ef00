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

void prefilter_sets(struct set_prefilter *prefilter, struct trace_builder *builder,
                    struct clock_check check) {
    struct linear_trace *trace = &builder->trace;
    close_sets(&prefilter->sets, trace);
    find_set_conflicts(&prefilter->graph, &prefilter->sets, trace, check.facts);
    drop_needless_ops(trace, check.facts, &prefilter->graph);
    check_order(prefilter, builder, check);
    prefilter->bytes.list.count = 0;
    for (size_t i = 0; i < prefilter->sets.list.count; i++) {
        const struct access_set *set = &prefilter->sets.list.items[i];
        for (uint32_t at = 0; prefilter->graph.nodes.items[i].needs_shadow && at < set->count; at++)
            ranges_add(&prefilter->bytes,
                       without_rank(extent_of_access(access_of(trace, &set->op) + at)));
    }
    ranges_normalize(&prefilter->bytes);
}

void set_prefilter_release(struct set_prefilter *prefilter) {
    sets_release(&prefilter->sets);
    conflict_graph_release(&prefilter->graph);
    digest_table_release(&prefilter->ordered_units);
    RELEASE(prefilter->bytes.list);
}
