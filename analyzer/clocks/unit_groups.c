/* Forms the groups of units that divided_runs.h describes. */
#include "analyzer/base/parallel.h"
#include "analyzer/clocks/divided_runs.h"
#include "analyzer/clocks/shadow.h"

static void add_access(struct spans *spans, struct access access, uint32_t group) {
    access.count = distinct_repetitions(&access);
    flatten_run(&access);
    size_t first = spans->list.count;
    add_joint_spans(spans, &access, 0, group);
    /* Only the spans of one thread are joined. */
    for (size_t i = first; i < spans->list.count; i++)
        spans->list.items[i].thread = spans->list.items[i].step = 0;
}

/* Shared memory is each unit's own, so every group wants all of it. */
static void find_bytes_of_group(void *context, unsigned worker, size_t index) {
    (void)worker;
    const struct division *division = context;
    const struct clock_check *check = division->check;
    struct share *share = &division->shares.items[index];
    struct overlap_search search = {0};
    for (size_t i = share->first_unit; i < share->end_unit; i++) {
        const struct unit_trace *unit = &check->trace->units.items[i];
        if (unit->role < division->grouped)
            continue;
        const struct linear_trace *holder = holder_of(check->trace, unit);
        FOR_EACH_OP (op, holder, unit) {
            if (op->kind == OP_ACCESS && access_of(holder, op)->address < SHARED_BASE)
                add_access(&share->spans, *access_of(holder, op), (uint32_t)index);
            compact_grown_spans(&search, &share->spans, check->facts->table);
        }
    }
    compact_spans(&search, &share->spans, check->facts->table);
    overlap_search_release(&search);
    struct ranges touched = {0};
    FOR_EACH (span, share->spans.list)
        ranges_insert(&touched, range_of_span(span));
    ranges_insert(&touched, (struct range){SHARED_BASE, UINT64_MAX});
    ranges_insert_common(&share->wanted, &touched, check->wanted);
    RELEASE(touched.list);
}

struct comparison {
    const struct site_table *table;
    bool has_conflict;
};

static void note_overlap(void *context, const struct span *a, const struct span *b,
                         uint64_t address) {
    struct comparison *comparison = context;
    comparison->has_conflict |= may_conflict(comparison->table, a->usage, b->usage, address, 1);
}

/* A last share has the bytes that no group touches. */
static bool add_remaining_bytes(struct division *division, struct spans *all) {
    struct comparison comparison = {division->check->facts->table};
    struct overlap_search search = {0};
    find_overlaps(&search, all,
                  &(struct overlap_handler){comparison.table, &comparison, note_overlap});
    overlap_search_release(&search);
    if (comparison.has_conflict)
        return false;
    struct ranges touched = {0};
    FOR_EACH (span, all->list)
        ranges_insert(&touched, range_of_span(span));
    struct share rest = {0};
    ranges_insert_outside(&rest.wanted, division->check->wanted, &touched);
    RELEASE(touched.list);
    PUSH(division->shares) = rest;
    return true;
}

void group_units(struct division *division, size_t count) {
    size_t units = division->check->trace->units.count;
    for (size_t i = 0; i < count; i++)
        PUSH(division->shares) =
            (struct share){.first_unit = units * i / count, units * (i + 1) / count};
    run_parallel(division->threads, count, find_bytes_of_group, division);
    struct spans all = {0};
    FOR_EACH (share, division->shares) {
        APPEND(all.list, share->spans.list);
        RELEASE(share->spans.list);
    }
    if (!add_remaining_bytes(division, &all)) {
        FOR_EACH (share, division->shares)
            RELEASE(share->wanted.list);
        RELEASE(division->shares);
    }
    RELEASE(all.list);
}
