#include "analyzer/explain/abridged_trace.h"

enum {
    MARGIN = NEARBY_EVENTS + 2, /* In cuts, on each side of what is needed. */
};

static void need_cuts_around(struct ranges *needed, uint64_t cut) {
    ranges_insert(needed, (struct range){cut > MARGIN ? cut - MARGIN : 0, cut + MARGIN});
}

static bool is_syncthreads(const struct launch_facts *facts, const struct op *op) {
    return op->kind == OP_SYNC_WARPS && op->object == barrier_object(0, 0) &&
           op->lanes == all_warps(facts->launch) && op->counted == op->lanes;
}

static void find_cuts(struct indexed_trace *indexed, const struct launch_facts *facts,
                      const struct locations *locations) {
    const struct op *last = NULL;
    need_cuts_around(&indexed->needed, 0);
    FOR_EACH (op, indexed->trace.ops) {
        if (is_syncthreads(facts, op)) {
            if (!last || !is_same_place(locations, last->frame, op->frame))
                PUSH(indexed->cuts) = (size_t)(op - indexed->trace.ops.items);
            last = op;
        } else if (op->kind == OP_ACCESS ? usage_site(facts->table, op->access.usage)->scope
                                         : op->kind != OP_SYNC_LANES) {
            need_cuts_around(&indexed->needed, indexed->cuts.count);
        }
    }
    need_cuts_around(&indexed->needed, indexed->cuts.count);
}

static void index_accesses(struct indexed_trace *indexed, const struct site_table *table) {
    uint32_t cut = 0;
    for (size_t at = 0; at < indexed->trace.ops.count; at++) {
        const struct op *op = &indexed->trace.ops.items[at];
        cut += cut < indexed->cuts.count && indexed->cuts.items[cut] == at;
        if (op->kind != OP_ACCESS)
            continue;
        struct range extent = without_rank(extent_of_access(access_of(&indexed->trace, op)));
        PUSH(indexed->by_address.list) = (struct span){extent.start, extent.end, cut};
        PUSH(indexed->by_location.list) =
            (struct span){usage_site(table, op->access.usage)->location, .owner = cut};
    }
    struct overlap_search search = {0};
    sort_spans(&search, &indexed->by_location);
    sort_spans(&search, &indexed->by_address);
    overlap_search_release(&search);
    uint64_t end = 0;
    FOR_EACH (span, indexed->by_address.list)
        span->end = end = span->end > end ? span->end : end;
}

void index_trace(struct indexed_trace *indexed, const struct launch_facts *facts,
                 const struct locations *locations) {
    if (blocks_per_unit(facts) == 1)
        find_cuts(indexed, facts, locations);
    if (indexed->needed.list.count > 1)
        index_accesses(indexed, facts->table);
    else
        RELEASE(indexed->cuts);
}

void indexed_trace_release(struct indexed_trace *indexed) {
    linear_trace_release(&indexed->trace);
    RELEASE(indexed->cuts);
    RELEASE(indexed->needed.list);
    RELEASE(indexed->by_location.list);
    RELEASE(indexed->by_address.list);
}

/* Within a block, other accesses to the address matter only between those of the race. */
static void need_accesses(const struct indexed_trace *indexed, const struct witness *witness,
                          uint64_t address, struct ranges *needed) {
    bool is_one_block = witness->sides[0].block == witness->sides[1].block;
    struct range between =
        is_one_block ? (struct range){UINT64_MAX, 0} : (struct range){0, UINT64_MAX};
    const struct span *spans = indexed->by_location.list.items;
    size_t count = indexed->by_location.list.count;
    for (const struct side *side = witness->sides; side < witness->sides + 2; side++) {
        size_t at = 0;
        SKIP_WHILE(at, count, spans[at].start < side->party.location);
        for (; at < count && spans[at].start == side->party.location; at++) {
            need_cuts_around(needed, spans[at].owner);
            between = hull(between, (struct range){spans[at].owner, spans[at].owner});
        }
    }
    spans = indexed->by_address.list.items;
    size_t at = 0;
    SKIP_WHILE(at, count, spans[at].end <= address);
    for (; at < count && spans[at].start <= address; at++)
        if (spans[at].owner > between.start && spans[at].owner < between.end)
            need_cuts_around(needed, spans[at].owner);
}

const struct linear_trace *abridge_trace(const struct indexed_trace *indexed,
                                         const struct witness *witness, uint64_t address,
                                         struct linear_trace *copy) {
    const struct linear_trace *trace = &indexed->trace;
    if (!indexed->cuts.count)
        return trace;
    struct ranges needed = {0};
    ranges_copy(&needed, &indexed->needed);
    need_accesses(indexed, witness, address, &needed);
    *copy = (struct linear_trace){.accesses = trace->accesses};
    push_unit(copy, trace->units.items->first_block);
    FOR_EACH (cuts, needed.list) {
        size_t end = cuts->end > indexed->cuts.count ? trace->ops.count
                                                     : indexed->cuts.items[cuts->end - 1] + 1;
        for (size_t at = cuts->start ? indexed->cuts.items[cuts->start] : 0; at < end; at++)
            push_op(copy, trace->ops.items[at]);
    }
    copy->max_ops = is_full(trace) ? copy->ops.count : 0;
    RELEASE(needed.list);
    return copy;
}
