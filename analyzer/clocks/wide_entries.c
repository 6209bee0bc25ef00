#include "analyzer/clocks/wide_entries.h"

#include "analyzer/clocks/detector_state.h"

enum {
    SPECIAL_SITES = RT_SITE_WARP_WIDE | RT_SITE_ASYNC_PROXY | RT_SITE_NON_COHERENT,
};

/* No lane's bytes then lie in two granules. */
static bool can_be_wide(const struct site_table *table, const struct op *op,
                        const struct access *access) {
    uint32_t lanes = access->shape.lanes >> __builtin_ctz(access->shape.lanes);
    uint32_t width = access->width;
    return lanes > 1 && !(lanes & (lanes + 1)) && !access->shape.offsets &&
           access->shape.lane_stride == (int64_t)width && width < GRANULE_BYTES &&
           !((access->address | (uint32_t)access->stride | width) & (width - 1)) &&
           access->address < SHARED_BASE && op->by == BY_THREAD && !op->access.is_published &&
           !(usage_site(table, access->usage)->flags & SPECIAL_SITES);
}

/* `row` is what all lanes access in one repetition. */
static void apply_row(struct unit_state *unit, const struct access *access, struct range row,
                      struct current_access *current) {
    unsigned shift = (unsigned)__builtin_ctz(access->width);
    unsigned lane = (unsigned)__builtin_ctz(access->shape.lanes);
    for (struct range piece = {.end = row.start}; piece.end < row.end;) {
        piece = common_range(row, (struct range){piece.end, (piece.end | (GRANULE_BYTES - 1)) + 1});
        unsigned count = (unsigned)(piece.end - piece.start) >> shift;
        unsigned skipped = (unsigned)(piece.start % GRANULE_BYTES) >> shift;
        current->entry.lanes = current->entry.branches = ((1U << count) - 1) << lane;
        current->entry.layout = (uint8_t)((GRANULE_BYTES + lane - skipped) << 2 | shift);
        shadow_access(&unit->launch->global, current, piece);
        lane += count;
    }
}

bool apply_wide_access(struct unit_state *unit, const struct op *op,
                       struct current_access *current) {
    const struct clock_check *check = unit->launch->check;
    const struct access *access = access_of(unit->holder, op);
    uint32_t lanes = access->shape.lanes;
    if (!can_be_wide(current->table, op, access) ||
        equal_to_first(current->warp->lanes, lanes) != lanes)
        return false;
    unsigned first = (unsigned)__builtin_ctz(lanes);
    current->clock = current->warp->lanes[first];
    for (uint32_t i = 0; i < distinct_repetitions(access); i++) {
        struct range row = range_of_lane(access, first, i);
        row.end += (uint64_t)access->shape.highest;
        if (!is_wanted(check->wanted, row)) {
            i += further_unwanted(check->wanted, access, row, i);
            continue;
        }
        if (i == 0 && check->finds_unwritten &&
            ranges_overlap(&check->facts->memory.unwritten, row))
            FOR_EACH_BIT (lane, lanes)
                check_written(unit, op, lane, range_of_lane(access, lane, 0));
        current->entry.is_repetition = i > 0;
        apply_row(unit, access, row, current);
    }
    return true;
}

/* The first run repeats all that it cannot make cheaper. */
static bool pays(const struct clock_check *check) {
    int64_t saved = 0;
    FOR_EACH (unit, check->trace->units) {
        FOR_EACH_OP (op, check->trace, unit) {
            saved -= (int64_t)fixed_cost_of(op);
            if (op->kind != OP_ACCESS)
                continue;
            const struct access *access = access_of(holder_of(check->trace, unit), op);
            int64_t cost = (int64_t)shadow_cost_of(access);
            saved += can_be_wide(check->facts->table, op, access) ? cost / 2 : -cost;
        }
    }
    return saved > 0;
}

struct clock_result detect_with_wide_entries(const struct clock_check *check) {
    if (!check->may_widen || !pays(check))
        return detect_with_clocks(check);
    struct ranges global = {0};
    struct ranges left = {0};
    ranges_copy(&global, check->wanted);
    ranges_remove(&global, (struct range){SHARED_BASE, UINT64_MAX});
    struct clock_check first = *check;
    first.wanted = &global;
    first.has_wide_entries = true;
    first.candidates = &left;
    first.by_block = NULL;
    struct clock_result nothing = detect_with_clocks(&first);
    clock_result_release(&nothing);
    RELEASE(global.list);

    struct ranges lines = {0};
    ranges_normalize(&left);
    FOR_EACH (range, left.list)
        ranges_insert(&lines, (struct range){range->start / LINE_BYTES * LINE_BYTES,
                                             ((range->end - 1) | (LINE_BYTES - 1)) + 1});
    ranges_insert(&lines, (struct range){SHARED_BASE, UINT64_MAX});
    left.list.count = 0;
    ranges_insert_common(&left, &lines, check->wanted);
    RELEASE(lines.list);
    struct clock_check exact = *check;
    exact.wanted = &left;
    struct clock_result result = detect_with_clocks(&exact);
    RELEASE(left.list);
    return result;
}
