/* The clock detector on access sets. The last occurrence of a set stands for the earlier ones,
 * since a clock that covers it covers them too. */
#include "analyzer/clocks/detector_state.h"

static bool is_warp_wide(const struct current_access *current, const struct shadow_entry *entry) {
    return usage_site(current->table, entry->usage)->flags & RT_SITE_WARP_WIDE;
}

/* For some lanes of the current set, which have one clock. */
static bool follows(const struct current_access *current, struct shadow_entry earlier,
                    const struct set_edge *edge) {
    const struct shadow_entry *now = &current->entry;
    bool needs_order = edge->needs_order;
    if (are_of_one_warp(&earlier, now)) {
        if (earlier.time == now->time)
            return false;
        bool acts_as_one = is_warp_wide(current, now) || is_warp_wide(current, &earlier);
        needs_order &= earlier.by != BY_THREAD || (edge->crosses_lanes && !acts_as_one);
        if (!edge->crosses_lanes && !earlier.is_joint && !acts_as_one)
            earlier.branches = earlier.lanes &= now->lanes;
    }
    return !earlier.lanes ||
           ((!needs_order || happens_before(&earlier, current)) && sees(current, &earlier));
}

static uint64_t size_of(const struct conflict_graph *graph, uint32_t set) {
    struct range extent = graph->sets->list.items[set].extent;
    return extent.end - extent.start;
}

static void leave_to_shadow(struct unit_state *unit, size_t set) {
    unit->launch->check->graph->nodes.items[set].needs_shadow = true;
    unit->launch->result.has_unordered_sets = true;
}

void check_set(struct unit_state *unit, uint32_t set, const struct current_access *current) {
    struct conflict_graph *graph = unit->launch->check->graph;
    const struct shadow_entry *last = &unit->last_of_sets[set];
    for (uint32_t at = graph->nodes.items[set].first_edge; at;) {
        const struct set_edge *edge = &graph->edges.items[at - 1];
        const struct shadow_entry *earlier = &unit->last_of_sets[edge->to];
        bool is_new = earlier->lanes && (!last->lanes || earlier->time >= last->time);
        if (is_new && !follows(current, *earlier, edge))
            leave_to_shadow(unit, size_of(graph, set) < size_of(graph, edge->to) ? set : edge->to);
        at = edge->next;
    }
}

void check_sets_at_exit(struct unit_state *unit, const struct current_access *current,
                        unsigned rank) {
    struct conflict_graph *graph = unit->launch->check->graph;
    for (size_t set = 0; set < graph->nodes.count; set++)
        if (graph->nodes.items[set].may_outlast_exit &&
            rank_of(graph->sets->list.items[set].extent.start) == rank &&
            lanes_outlasting(current, &unit->last_of_sets[set]))
            leave_to_shadow(unit, set);
}
