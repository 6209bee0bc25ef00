/* Tries a barrier between the two locations of a hazard. It would cut each barrier interval into
 * sections, and order the accesses of different sections. So the race is gone if each section is
 * clean by itself. */
#include "analyzer/explain/what_if.h"

enum {
    MAX_SECTIONS = 64,
};

/* Since the warp's barrier interval began. Sets are of lanes. */
struct warp_progress {
    uint32_t round;
    uint32_t past[2]; /* Those that have come to the first and the second location in this round. */
    uint32_t behind;  /* Those that have yet to pass the cluster's barrier at the start. */
};

struct sections {
    struct barrier_trial *trial;
    uint32_t current, last;
    bool repeats[2];
    struct ranges interval_starts[MAX_CLUSTER_BLOCKS][RT_BLOCK_WARPS]; /* Times. */
    struct warp_progress warps[MAX_CLUSTER_BLOCKS][RT_BLOCK_WARPS];
};

static void follow_sync(struct sections *sections, const struct racing_pair *pair,
                        const struct op *op) {
    struct warp_progress *of_block = sections->warps[op->issuer.rank];
    bool is_cluster = pair->reach == REACH_GRID;
    if (is_cluster ? !is_cluster_wait(op) : !is_block_barrier(pair, op))
        return;
    if (is_cluster && !(op->lanes & ~of_block[op->issuer.warp].behind)) {
        of_block[op->issuer.warp].behind &= ~op->lanes;
        return;
    }
    FOR_EACH_BIT (warp, is_cluster ? 1U << op->issuer.warp : op->lanes) {
        of_block[warp] = (struct warp_progress){.behind = ~op->lanes};
        if (!sections->current)
            PUSH(sections->interval_starts[op->issuer.rank][warp].list) =
                (struct range){op->time - 1, op->time};
    }
}

static size_t interval_of(const struct sections *sections, const struct span *span) {
    return ranges_find(&sections->interval_starts[span->owner][span->thread / RT_WARP_LANES],
                       span->time);
}

static bool spans_intervals(void *sections, const struct race *race) {
    return interval_of(sections, race->spans[0]) != interval_of(sections, race->spans[1]);
}

static uint32_t section_of(struct sections *sections, const struct what_if *what_if,
                           const struct op *op) {
    struct warp_progress *warp = &sections->warps[op->issuer.rank][op->issuer.warp];
    const struct access *access = access_of(&what_if->trace, op);
    bool is_second = is_access_of(what_if->pair, op, what_if->second);
    if (!is_second && (access->shape.lanes & warp->past[1]))
        *warp = (struct warp_progress){warp->round + 1, .behind = warp->behind};
    sections->repeats[is_second] |=
        access->count > 1 || (warp->past[is_second] & access->shape.lanes);
    warp->past[is_second] |= access->shape.lanes;
    return warp->round * (sections->trial->goes_both_ways ? 2 : 1) + is_second;
}

/* No barrier completes an asynchronous access, so it stays for the later sections. */
static void keep_section(struct what_if *what_if, const struct op *op, const struct op *end) {
    struct sections *sections = what_if->context;
    memset(sections->warps, 0, sizeof sections->warps);
    for (; op < end; op++) {
        if (op->kind != OP_ACCESS) {
            follow_sync(sections, what_if->pair, op);
            push_op(&what_if->trace, *op);
            continue;
        }
        uint32_t section = section_of(sections, what_if, op);
        sections->last = section > sections->last ? section : sections->last;
        if (section == sections->current || (section < sections->current && op->by != BY_THREAD))
            push_op(&what_if->trace, *op);
    }
}

static bool races_in(const struct trace_slice *slice, struct sections *sections,
                     bool is_one_section) {
    struct what_if what_if = what_if_create(slice, sections->trial->first);
    what_if.context = sections;
    if (sections->trial->adds_wait)
        apply_remedy(&what_if, REMEDY_WAIT);
    if (is_one_section)
        edit_units(&what_if, keep_section);
    else
        what_if.filter = spans_intervals;
    return what_if_run(&what_if);
}

bool barrier_removes_race(const struct trace_slice *slice, struct barrier_trial *trial) {
    struct sections sections = {trial};
    bool races = false;
    for (; !races && sections.current <= sections.last && sections.current < MAX_SECTIONS;
         sections.current++)
        races = races_in(slice, &sections, true);
    /* Sections begin anew in each interval, and only an asynchronous access outlasts its own. */
    bool has_async = false;
    FOR_EACH (op, slice->trace.ops)
        has_async |= op->kind == OP_ACCESS && op->by != BY_THREAD;
    races = races || (has_async && races_in(slice, &sections, false));
    trial->both_repeat = sections.repeats[0] && sections.repeats[1];
    trial->has_rounds = sections.last > 1;
    trial->is_partial = sections.last >= MAX_SECTIONS;
    for (size_t rank = 0; rank < MAX_CLUSTER_BLOCKS; rank++)
        for (size_t warp = 0; warp < RT_BLOCK_WARPS; warp++)
            RELEASE(sections.interval_starts[rank][warp].list);
    return !races;
}
