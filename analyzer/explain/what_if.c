#include "analyzer/explain/what_if.h"

enum {
    BUDGET = 1 << 17, /* For each unit, in accesses by one lane. */
    COST_OF_SYNC = 32,
    MAX_REPETITIONS = 64,
};

static bool is_of_hazard(const struct racing_pair *pair, const struct linear_trace *trace,
                         const struct op *op) {
    return (is_access_of(pair, op, pair->sides[0].party) ||
            is_access_of(pair, op, pair->sides[1].party)) &&
           space_of(access_of(trace, op)->address) == space_of(pair->address);
}

static struct access shortened(struct access access) {
    access.count = access.count < MAX_REPETITIONS ? access.count : MAX_REPETITIONS;
    return access;
}

static uint64_t cost_of(const struct racing_pair *pair, const struct linear_trace *trace,
                        const struct op *op) {
    if (op->kind != OP_ACCESS)
        return COST_OF_SYNC;
    if (!is_of_hazard(pair, trace, op))
        return 0;
    struct access access = shortened(*access_of(trace, op));
    return (uint64_t)__builtin_popcount(access.shape.lanes) * distinct_repetitions(&access) *
           (access.width / 16 + 1);
}

/* The unit's start if all of it is affordable, and else the last barrier before the witness. */
static const struct op *start_of_slice(const struct racing_pair *pair,
                                       const struct racing_side *side) {
    uint64_t cost = 0;
    FOR_EACH (op, side->trace->ops)
        cost += cost_of(pair, side->trace, op);
    const struct op *start = cost > BUDGET ? side->op : side->begin;
    if (share_unit(pair) && pair->sides[1].op < start)
        start = pair->sides[1].op;
    while (start > side->begin && !is_block_barrier(pair, start))
        start--;
    return start;
}

static struct op with_even_time(struct op op) {
    op.time *= 2;
    if (op.kind == OP_COMPLETE_GROUP)
        op.before *= 2;
    return op;
}

static void add_access(struct trace_slice *slice, const struct op *op, const struct access *access,
                       bool is_affordable) {
    if (is_affordable)
        push_access(&slice->trace, with_even_time(*op), shortened(*access));
    if (is_affordable && distinct_repetitions(access) <= MAX_REPETITIONS)
        return;
    slice->is_partial = true;
    for (size_t i = 0; i < 2; i++)
        if (slice->pair->sides[i].op == op)
            push_access(&slice->trace, with_even_time(*op), slice->pair->sides[i].piece);
}

static void add_unit(struct trace_slice *slice, const struct racing_side *side) {
    const struct racing_pair *pair = slice->pair;
    /* A chain of flags into another unit may pass through any operation. */
    bool needs_all_sync = !share_unit(pair) && pair->facts->summary->sync >= SYNC_FLAGS;
    const struct op *start = start_of_slice(pair, side);
    const struct op *last =
        share_unit(pair) && pair->sides[1].op > side->op ? pair->sides[1].op : side->op;
    push_unit(&slice->trace, side->trace->units.items[0].first_block);
    const struct op *op = needs_all_sync ? side->begin : start;
    struct barrier_run run = {0};
    for (uint64_t spent = 0; op < side->end && (needs_all_sync || op <= last || spent < BUDGET);
         op++) {
        if (op->kind != OP_ACCESS && !adds_no_order(pair, &run, op)) {
            push_op(&slice->trace, with_even_time(*op));
        } else if (is_of_hazard(pair, side->trace, op)) {
            add_access(slice, op, access_of(side->trace, op), op >= start && spent < BUDGET);
            run = (struct barrier_run){0};
        }
        spent += op >= start ? cost_of(pair, side->trace, op) : 0;
    }
    slice->is_partial |= start > side->begin || op < side->end || is_full(side->trace);
}

struct trace_slice slice_trace(const struct racing_pair *pair) {
    struct trace_slice slice = {pair};
    for (size_t i = 0; i < (share_unit(pair) ? 1U : 2U); i++)
        add_unit(&slice, &pair->sides[i]);
    return slice;
}

struct what_if what_if_create(const struct trace_slice *slice, unsigned first) {
    const struct racing_pair *pair = slice->pair;
    struct what_if what_if = {pair,
                              pair->sides[first].party,
                              pair->sides[!first].party,
                              {.accesses = slice->trace.accesses},
                              *pair->facts->table};
    APPEND(what_if.trace.ops, slice->trace.ops);
    APPEND(what_if.trace.units, slice->trace.units);
    return what_if;
}

void edit_units(struct what_if *what_if, unit_editor *editor) {
    struct linear_trace old = what_if->trace;
    what_if->trace = (struct linear_trace){.accesses = old.accesses};
    FOR_EACH (unit, old.units) {
        push_unit(&what_if->trace, unit->first_block);
        if (unit->first_op < unit->end_op)
            editor(what_if, old.ops.items + unit->first_op, old.ops.items + unit->end_op);
    }
    RELEASE(old.ops);
    RELEASE(old.units);
}

static bool look_for_hazard(void *context, const struct race *race) {
    struct what_if *what_if = context;
    struct party a = usage_party(&what_if->table, race->spans[0]->usage);
    struct party b = usage_party(&what_if->table, race->spans[1]->usage);
    bool is_hazard = (is_same_party(a, what_if->first) && is_same_party(b, what_if->second)) ||
                     (is_same_party(a, what_if->second) && is_same_party(b, what_if->first));
    if (!is_hazard || race->severity == SEVERITY_INFO ||
        (what_if->filter && !what_if->filter(what_if->context, race)))
        return true;
    what_if->has_race = true;
    if (what_if->conflicts)
        ranges_add(what_if->conflicts, range_of_span(race->spans[0]));
    return what_if->conflicts;
}

bool what_if_run(struct what_if *what_if) {
    const struct racing_pair *pair = what_if->pair;
    struct launch_facts facts = *pair->facts;
    facts.table = &what_if->table;
    detect_with_clocks(&(struct clock_check){&facts, pair->locations, pair->pool, &what_if->trace,
                                             .listener = look_for_hazard, .context = what_if});
    if (what_if->table.sites.items != pair->facts->table->sites.items)
        RELEASE(what_if->table.sites);
    RELEASE(what_if->trace.ops);
    RELEASE(what_if->trace.units);
    return what_if->has_race;
}
