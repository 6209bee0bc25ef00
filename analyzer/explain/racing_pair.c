#include "analyzer/explain/racing_pair.h"

bool takes_part_in(const struct racing_side *side, const struct op *op) {
    if (op->issuer.rank != side->issuer.rank)
        return false;
    if (op->kind == OP_SYNC_WARPS)
        return op->lanes >> side->issuer.warp & 1;
    return op->issuer.warp == side->issuer.warp && (op->lanes >> side->lane & 1);
}

bool is_common_barrier(const struct racing_pair *pair, const struct racing_side *side,
                       const struct op *op) {
    if (!share_unit(pair) || !takes_part_in(side, op))
        return false;
    if (op->kind != OP_SYNC_WARPS && op->kind != OP_SYNC_LANES)
        return is_cluster_wait(op);
    return takes_part_in(&pair->sides[0], op) && takes_part_in(&pair->sides[1], op);
}

/* A run is settled by its second barrier, since the first may be ambiguous (barrier_counts.h). */
bool adds_no_order(const struct racing_pair *pair, struct barrier_run *run, const struct op *op) {
    bool is_whole = is_block_barrier(pair, op) && op->counted == op->lanes;
    bool continues = run->first && op->issuer.rank == run->first->issuer.rank &&
                     (is_whole ? op->object == run->first->object : op->kind == OP_SYNC_LANES);
    if (continues && run->is_settled)
        return true;
    *run = continues ? (struct barrier_run){run->first, is_whole}
                     : (struct barrier_run){is_whole ? op : NULL};
    return false;
}

/* Its count is 0 if the side does not access the address with this operation. */
static struct access piece_at_address(const struct racing_pair *pair,
                                      const struct racing_side *side, const struct op *op) {
    if (op->kind != OP_ACCESS || !takes_part_in(side, op) ||
        !(access_of(side->trace, op)->shape.lanes >> side->lane & 1))
        return (struct access){0};
    struct access piece = access_of_lane(access_of(side->trace, op), side->lane);
    struct range first = without_rank((struct range){piece.address, piece.address + piece.width});
    uint64_t nearest = piece.stride < 0 ? first.end - 1 : first.start;
    int64_t repetition = piece.stride ? (int64_t)(pair->address - nearest) / piece.stride : 0;
    repetition = repetition < 0 ? 0 : repetition < piece.count ? repetition : piece.count - 1;
    uint64_t travel = (uint64_t)(repetition * piece.stride);
    piece.address += travel;
    piece.count = pair->address - (first.start + travel) < piece.width;
    return piece;
}

bool accesses_address(const struct racing_pair *pair, const struct racing_side *side,
                      const struct op *op) {
    return piece_at_address(pair, side, op).count;
}

static struct access racing_piece(const struct racing_pair *pair, const struct racing_side *side,
                                  const struct op *op) {
    return is_access_of(pair, op, side->party) ? piece_at_address(pair, side, op)
                                               : (struct access){0};
}

/* Whether the race's span is the side's, which then has its operation. */
static bool match_side(const struct racing_pair *pair, struct racing_side *side,
                       const struct race *race, size_t index) {
    const struct span *span = race->spans[index];
    if (race->blocks[index] != side->block || span->thread != side->thread)
        return false;
    for (side->op = side->begin; side->op < side->end; side->op++) {
        if (side->op->time != span->time)
            continue;
        side->piece = racing_piece(pair, side, side->op);
        if (side->piece.count && side->piece.usage == span->usage)
            return true;
    }
    return false;
}

static bool look_for_witness(void *context, const struct race *race) {
    struct racing_pair *pair = context;
    for (unsigned earlier = 0; race->severity > SEVERITY_INFO && earlier < 2; earlier++) {
        if (match_side(pair, &pair->sides[earlier], race, 0) &&
            match_side(pair, &pair->sides[!earlier], race, 1)) {
            pair->earlier = earlier;
            return false;
        }
    }
    return true;
}

/* All synchronisation of the unit, and of its accesses only those that may be the witness's. */
static void push_reduced_unit(struct linear_trace *reduced, const struct racing_pair *pair,
                              const struct linear_trace *trace) {
    push_unit(reduced, trace->units.items[0].first_block);
    struct barrier_run run = {0};
    FOR_EACH (op, trace->ops) {
        if (op->kind != OP_ACCESS && !adds_no_order(pair, &run, op))
            push_op(reduced, *op);
        for (const struct racing_side *side = pair->sides; side < pair->sides + 2; side++) {
            struct access piece =
                side->trace == trace ? racing_piece(pair, side, op) : (struct access){0};
            if (piece.count) {
                push_access(reduced, *op, piece);
                run = (struct barrier_run){0};
            }
        }
    }
}

/* At a cluster's barrier each thread has an operation of its own, so they are matched by number. */
static void find_common_barriers(struct racing_pair *pair) {
    size_t passed[2] = {0};
    for (size_t i = 0; i < 2; i++)
        for (const struct op *op = pair->sides[i].begin; op < pair->sides[i].op; op++)
            passed[i] += is_common_barrier(pair, &pair->sides[i], op);
    bool higher = passed[1] > passed[0];
    for (struct racing_side *side = pair->sides; side < pair->sides + 2; side++) {
        size_t count = 0;
        for (const struct op *op = side->begin; op < side->end; op++) {
            if (!is_common_barrier(pair, side, op))
                continue;
            if (++count == passed[!higher])
                side->barrier_before = op;
            if (count == passed[higher] + 1)
                side->barrier_after = op;
        }
    }
}

static struct racing_side side_in(const struct linear_trace *trace,
                                  const struct launch_facts *facts, const struct side *side) {
    struct warp_id issuer = {0, (uint8_t)(side->thread / RT_WARP_LANES % RT_BLOCK_WARPS)};
    while (issuer.rank + 1U < blocks_per_unit(facts) &&
           block_of_rank(facts->launch->layout, trace->units.items[0].first_block, issuer.rank) !=
               side->block)
        issuer.rank++;
    return (struct racing_side){trace,
                                trace->ops.items,
                                trace->ops.items + trace->ops.count,
                                side->party,
                                .block = side->block,
                                side->thread,
                                issuer,
                                side->thread % RT_WARP_LANES};
}

bool find_racing_pair(struct racing_pair *pair, const struct witness *witness) {
    for (size_t i = 0; i < 2; i++) {
        if (!pair->sides[i].trace->ops.count)
            return false;
        pair->sides[i] = side_in(pair->sides[i].trace, pair->facts, &witness->sides[i]);
    }
    struct linear_trace reduced = {0};
    for (size_t i = 0; i < (share_unit(pair) ? 1U : 2U); i++)
        push_reduced_unit(&reduced, pair, pair->sides[i].trace);
    pair->earlier = BOTH_SIDES;
    detect_with_clocks(&(struct clock_check){pair->facts, pair->locations, pair->pool, &reduced,
                                             .listener = look_for_witness, .context = pair});
    linear_trace_release(&reduced);
    if (pair->earlier == BOTH_SIDES)
        return false;
    find_common_barriers(pair);
    return true;
}
