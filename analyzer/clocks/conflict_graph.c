#include "analyzer/clocks/conflict_graph.h"

#include "analyzer/clocks/shadow.h"

enum {
    MAX_SHARINGS = 1 << 16,
    MIN_BUDGET = 1 << 12,
};

/* Which bytes two sets have in common, or two accesses of one set. */
enum sharing {
    SHARING_NONE = 1,
    SHARING_WITHIN_LANES,
    SHARING_ACROSS_LANES,
};

/* Whose spans are not compared with each other. */
enum owners {
    OWNERS_SETS,
    OWNERS_LANES,
    OWNERS_SPANS,
};

struct comparison {
    struct conflict_graph *graph;
    const struct linear_trace *trace;
    const struct launch_facts *facts;
    int64_t budget; /* In spans and pairs. */
};

static bool writes(const struct access_set *set) {
    return usage_mode(set->op.access.usage) != MODE_READ;
}

static uint32_t flags_of(const struct comparison *comparison, const struct access_set *set) {
    return usage_site(comparison->facts->table, set->op.access.usage)->flags;
}

static void add_spans(struct comparison *comparison, const struct access_set *set,
                      struct range within, enum owners owners, uint32_t side) {
    const struct access *first = access_of(comparison->trace, &set->op);
    for (const struct access *each = first; each < first + set->count; each++) {
        struct access access = *each;
        if (!overlap(extent_of_access(&access), within))
            continue;
        /* A copy races even with its own repetition. */
        access.count = owners == OWNERS_SPANS && !access.stride && access.count > 1
                           ? 2
                           : distinct_repetitions(&access);
        if (owners != OWNERS_SPANS || llabs(access.stride) == access.width)
            flatten_run(&access);
        comparison->budget -= (int64_t)access.count * __builtin_popcount(set->lanes);
        if (comparison->budget < 0)
            return;
        if (owners == OWNERS_SETS)
            add_joint_spans(&comparison->graph->spans, &access, 0, side);
        else
            add_lane_spans(&comparison->graph->spans, &access, 0, true);
    }
}

static void note_overlap(void *context, const struct span *a, const struct span *b,
                         uint64_t address) {
    (void)a, (void)b, (void)address;
    *(bool *)context = true;
}

static bool have_conflict(struct comparison *comparison, const struct access_set *a,
                          const struct access_set *b, enum owners owners) {
    struct conflict_graph *graph = comparison->graph;
    graph->spans.list.count = 0;
    add_spans(comparison, a, b->extent, owners, 0);
    if (a != b)
        add_spans(comparison, b, a->extent, owners, 1);
    for (size_t i = 0; owners == OWNERS_SPANS && i < graph->spans.list.count; i++)
        graph->spans.list.items[i].owner = (uint32_t)i;
    bool found = comparison->budget < 0;
    if (!found)
        find_overlaps(&graph->search, &graph->spans,
                      &(struct overlap_handler){comparison->facts->table, &found, note_overlap});
    return found;
}

static bool have_one_issuer(const struct access_set *a, const struct access_set *b) {
    return is_same_warp(a->op.issuer, b->op.issuer);
}

static enum sharing sharing_of(struct comparison *comparison, const struct access_set *a,
                               const struct access_set *b) {
    struct digest_table *known = &comparison->graph->sharings;
    const uint64_t words[] = {a->shape.low,
                              a->shape.high,
                              b->shape.low,
                              b->shape.high,
                              b->extent.start - a->extent.start,
                              (uint64_t)have_one_issuer(a, b) + (a == b)};
    struct digest key = digest_of(words, sizeof words);
    enum sharing sharing = (enum sharing)digest_table_get(known, key);
    if (sharing)
        return sharing;
    if (!have_conflict(comparison, a, b, a == b ? OWNERS_SPANS : OWNERS_SETS))
        sharing = SHARING_NONE;
    else if (have_one_issuer(a, b) && !have_conflict(comparison, a, b, OWNERS_LANES))
        sharing = SHARING_WITHIN_LANES;
    else
        sharing = SHARING_ACROSS_LANES;
    if (known->entries.count == MAX_SHARINGS)
        digest_table_release(known);
    if (comparison->budget >= 0)
        digest_table_put(known, key, sharing);
    return sharing;
}

/* Even if the two are ordered. */
static bool may_miss_write(const struct comparison *comparison, const struct access_set *set,
                           const struct access_set *write) {
    uint32_t flags = flags_of(comparison, set);
    return writes(write) && ((flags & RT_SITE_NON_COHERENT) ||
                             ((flags & RT_SITE_ASYNC_PROXY) && write->op.by == BY_THREAD));
}

static void add_edge(struct conflict_graph *graph, struct set_edge edge) {
    edge.next = graph->nodes.items[edge.from].first_edge;
    PUSH(graph->edges) = edge;
    graph->nodes.items[edge.from].first_edge = (uint32_t)graph->edges.count;
}

static bool stores_one_value_in_block(const struct access_set *set) {
    return usage_mode(set->op.access.usage) == MODE_WRITE_SAME_VALUE && set->op.by == BY_THREAD &&
           set->extent.start >= SHARED_BASE && rank_of(set->extent.start) == set->op.issuer.rank;
}

/* One of them writes. They may be the same. */
static void compare(struct comparison *comparison, uint32_t from, uint32_t to) {
    struct conflict_graph *graph = comparison->graph;
    const struct access_set *a = &graph->sets->list.items[from];
    const struct access_set *b = &graph->sets->list.items[to];
    bool needs_order =
        may_conflict(comparison->facts->table, a->op.access.usage, b->op.access.usage,
                     a->extent.start, blocks_per_unit(comparison->facts));
    bool may_miss = may_miss_write(comparison, a, b) || may_miss_write(comparison, b, a);
    bool is_sequential =
        have_one_issuer(a, b) && a->op.by == BY_THREAD && b->op.by == BY_THREAD && !may_miss;
    if ((!needs_order && !may_miss) ||
        (is_sequential &&
         ((flags_of(comparison, a) | flags_of(comparison, b)) & RT_SITE_WARP_WIDE)))
        return;
    enum sharing sharing = sharing_of(comparison, a, b);
    bool crosses_lanes = sharing == SHARING_ACROSS_LANES;
    if (is_sequential ? !crosses_lanes : sharing == SHARING_NONE && a != b)
        return;
    if (a == b && sharing != SHARING_NONE) {
        struct set_node *node = &graph->nodes.items[from];
        *(stores_one_value_in_block(a) ? &node->has_own_race : &node->needs_shadow) = true;
        return;
    }
    add_edge(graph, (struct set_edge){from, to, 0, needs_order, crosses_lanes});
    if (a != b)
        add_edge(graph, (struct set_edge){to, from, 0, needs_order, crosses_lanes});
}

/* Also closes the sets that end before it. */
static void compare_with_open(struct comparison *comparison, bool writers, uint32_t index) {
    struct conflict_graph *graph = comparison->graph;
    const struct access_set *sets = graph->sets->list.items;
    KEEP_IF(open, graph->open[writers], sets[*open].extent.end > sets[index].extent.start);
    comparison->budget -= 4 * (int64_t)graph->open[writers].count;
    FOR_EACH (open, graph->open[writers])
        compare(comparison, *open, index);
}

void find_set_conflicts(struct conflict_graph *graph, const struct access_sets *sets,
                        const struct linear_trace *trace, const struct launch_facts *facts) {
    struct comparison comparison = {graph, trace, facts,
                                    MIN_BUDGET + (int64_t)sets->lane_accesses / 2};
    graph->sets = sets;
    graph->nodes.count = graph->edges.count = graph->extents.list.count = 0;
    graph->open[0].count = graph->open[1].count = 0;
    FOR_EACH (set, sets->list) {
        PUSH(graph->extents.list) =
            (struct span){set->extent.start, set->extent.end, (uint32_t)graph->nodes.count};
        PUSH(graph->nodes) = (struct set_node){
            .may_outlast_exit = checks_exits(facts) && set->extent.start >= SHARED_BASE &&
                                may_outlast_exit(rank_of(set->extent.start) != set->op.issuer.rank,
                                                 set->op.by, set->op.access.usage)};
    }
    sort_spans(&graph->search, &graph->extents);
    FOR_EACH (extent, graph->extents.list) {
        bool is_write = writes(&sets->list.items[extent->owner]);
        if (comparison.budget < 0) {
            graph->nodes.items[extent->owner].needs_shadow = true;
            continue;
        }
        PUSH(graph->open[is_write]) = extent->owner;
        compare_with_open(&comparison, true, extent->owner);
        if (is_write)
            compare_with_open(&comparison, false, extent->owner);
    }
}

void conflict_graph_release(struct conflict_graph *graph) {
    RELEASE(graph->nodes);
    RELEASE(graph->edges);
    digest_table_release(&graph->sharings);
    overlap_search_release(&graph->search);
    RELEASE(graph->extents.list);
    RELEASE(graph->spans.list);
    RELEASE(graph->open[0]);
    RELEASE(graph->open[1]);
}
