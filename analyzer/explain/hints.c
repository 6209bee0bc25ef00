/* Reads from the code around a race what the program meant. */
#include "analyzer/explain/racing_pair.h"

enum {
    MAX_DEPTH = 64,
};

static size_t list_callers(const struct locations *locations, uint32_t frame,
                           const struct rt_frame *chain[MAX_DEPTH]) {
    size_t depth = 0;
    for (; frame && depth < MAX_DEPTH; frame = (uint32_t)locations->frames.items[frame].caller)
        chain[depth++] = &locations->frames.items[frame];
    return depth;
}

/* Which stands first in the innermost function that holds both. 0 if the lines do not tell. */
static int source_order(const struct locations *locations, uint32_t left, uint32_t right) {
    const struct rt_frame *lefts[MAX_DEPTH];
    const struct rt_frame *rights[MAX_DEPTH];
    size_t left_depth = list_callers(locations, left, lefts);
    size_t right_depth = list_callers(locations, right, rights);
    while (left_depth && right_depth) {
        const struct rt_frame *a = lefts[--left_depth];
        const struct rt_frame *b = rights[--right_depth];
        if (!frame_has_line(a) || !frame_has_line(b) || strcmp(a->file, b->file) != 0 ||
            strcmp(a->function, b->function) != 0)
            return 0;
        if (a->line != b->line)
            return COMPARE(a->line, b->line);
    }
    return 0;
}

static uint32_t frame_of_barrier(const struct op *op) {
    return op && !is_cluster_wait(op) ? op->frame : 0;
}

static const struct op *start_of_interval(const struct racing_side *side) {
    return side->barrier_before ? side->barrier_before : side->begin;
}

static const struct op *end_of_interval(const struct racing_side *side) {
    return side->barrier_after ? side->barrier_after : side->end;
}

static bool is_in_warp(const struct racing_side *side, const struct op *op) {
    return op->issuer.rank == side->issuer.rank && op->issuer.warp == side->issuer.warp;
}

/* Warps with different tasks also come to a later line first, but not twice. */
static bool is_in_later_round(const struct racing_pair *pair, const struct racing_side *side) {
    for (const struct op *op = side->begin; op < side->barrier_before; op++)
        if (is_access_of(pair, op, side->party))
            return true;
    const struct rt_frame *frames = pair->locations->frames.items;
    return compare_places(&frames[frame_of_barrier(side->barrier_before)],
                          &frames[frame_of_barrier(side->barrier_after)]) == 0;
}

/* The order in which some warp ran both locations, or else that of their instructions. */
static unsigned first_as_run(const struct racing_pair *pair) {
    const struct racing_side *sides = pair->sides;
    for (unsigned own = 0; own < 2; own++) {
        const struct racing_side *side = &sides[own];
        const struct op *other = NULL;
        const struct op *itself = NULL;
        for (const struct op *op = end_of_interval(side); op-- > start_of_interval(side);) {
            if (is_in_warp(side, op) && is_access_of(pair, op, side->party))
                itself = op;
            if (is_in_warp(side, op) && is_access_of(pair, op, sides[!own].party))
                other = op;
        }
        if (other && itself)
            return other < itself ? !own : own;
    }
    const struct rt_frame *frames = pair->locations->frames.items;
    return frames[site_of(pair, sides[1].op)->frame].offset <
           frames[site_of(pair, sides[0].op)->frame].offset;
}

struct direction intended_direction(const struct racing_pair *pair) {
    const struct locations *locations = pair->locations;
    const struct racing_side *sides = pair->sides;
    const uint32_t frames[] = {site_of(pair, sides[0].op)->frame,
                               site_of(pair, sides[1].op)->frame};
    int order = source_order(locations, frames[0], frames[1]);
    if (!order)
        return (struct direction){first_as_run(pair)};
    unsigned upper = order > 0;
    uint32_t barrier_before = frame_of_barrier(sides[upper].barrier_before);
    bool wraps = source_order(locations, frames[upper], barrier_before) < 0 &&
                 source_order(locations, barrier_before, frames[!upper]) < 0 &&
                 is_in_later_round(pair, &sides[upper]);
    return (struct direction){wraps ? !upper : upper, wraps};
}

bool is_hoisted_load(const struct racing_pair *pair, unsigned side) {
    const struct site *load = site_of(pair, pair->sides[side].op);
    uint32_t barrier = frame_of_barrier(pair->sides[side].barrier_after);
    return (load->flags & RT_SITE_NON_COHERENT) &&
           source_order(pair->locations, site_of(pair, pair->sides[!side].op)->frame, barrier) <
               0 &&
           source_order(pair->locations, barrier, load->frame) < 0 &&
           !is_in_later_round(pair, &pair->sides[!side]);
}

enum update {
    UPDATE_NONE,
    UPDATE_ATOMIC,
    UPDATE_PLAIN,
};

static enum update find_update(const struct racing_pair *pair, const struct racing_side *side,
                               uint32_t related[RELATED_COUNT]) {
    if (is_atomic(site_of(pair, side->op)))
        return UPDATE_ATOMIC;
    const struct op *load = side->party.writes ? NULL : side->op;
    const struct op *store = side->party.writes ? side->op : NULL;
    for (const struct op *op = start_of_interval(side); op < end_of_interval(side); op++) {
        if (!accesses_address(pair, side, op) || op->by != BY_THREAD)
            continue;
        bool reads = usage_mode(op->access.usage) == MODE_READ;
        if (reads && side->party.writes && op < store)
            load = op;
        if (!reads && !store && op > load)
            store = op;
    }
    if (!load || !store || is_atomic(site_of(pair, store)))
        return UPDATE_NONE;
    uint32_t load_frame = site_of(pair, load)->frame;
    uint32_t store_frame = site_of(pair, store)->frame;
    if (source_order(pair->locations, load_frame, store_frame) > 0)
        return UPDATE_NONE; /* The store belongs to the next round. */
    related[RELATED_LOAD] = load_frame;
    related[RELATED_STORE] = store_frame;
    return UPDATE_PLAIN;
}

bool find_lost_update(const struct racing_pair *pair, uint32_t related[RELATED_COUNT]) {
    enum update a = find_update(pair, &pair->sides[0], related);
    enum update b = find_update(pair, &pair->sides[1], related);
    return a && b && (a == UPDATE_PLAIN || b == UPDATE_PLAIN);
}

static bool uses_flag(const struct racing_pair *pair, const struct racing_side *side,
                      const struct op *op, bool sets) {
    if (op->kind != OP_ACCESS || op->issuer.rank != side->issuer.rank)
        return false;
    const struct site *site = site_of(pair, op);
    if (sets)
        return op > side->begin && op[-1].kind == OP_PUBLISH;
    return site->scope && site->operation != RT_OP_STORE && !(site->flags & RT_SITE_NO_RESULT);
}

/* The nearest in the side's warp, or else in its block; if possible, one that can order it. */
static const struct op *find_flag(const struct racing_pair *pair, const struct racing_side *side,
                                  bool sets) {
    const struct op *flag = NULL;
    unsigned best = 0;
    for (const struct op *op = side->begin; op < side->end; op++) {
        if (op == side->op || !uses_flag(pair, side, op, sets))
            continue;
        unsigned score = 1U + is_in_warp(side, op) + 2U * (sets == (op > side->op));
        if (score > best || (score == best && op < side->op)) {
            best = score;
            flag = op;
        }
    }
    return flag;
}

static uint32_t frame_of_flag(const struct racing_pair *pair, const struct racing_side *side,
                              bool sets) {
    const struct op *flag = find_flag(pair, side, sets);
    return flag ? site_of(pair, flag)->frame : 0;
}

bool is_poll_left_to_another(const struct racing_pair *pair, unsigned second) {
    const struct racing_side *side = &pair->sides[second];
    const struct op *poll = find_flag(pair, side, false);
    return poll && !takes_part_in(side, poll) &&
           source_order(pair->locations, frame_of_flag(pair, side, false),
                        site_of(pair, side->op)->frame) <= 0;
}

void find_related_frames(const struct racing_pair *pair, struct explanation *explanation) {
    uint32_t *related = explanation->related;
    unsigned first = explanation->first;
    const struct racing_side *side = &pair->sides[first];
    related[RELATED_BEFORE] = frame_of_barrier(side->barrier_before);
    const struct op *op = side->op;
    while (op < end_of_interval(side) && !is_common_barrier(pair, side, op))
        op++;
    related[RELATED_BETWEEN] = op < end_of_interval(side) ? frame_of_barrier(op) : 0;
    related[RELATED_SIGNAL] = frame_of_flag(pair, side, true);
    related[RELATED_POLL] = frame_of_flag(pair, &pair->sides[!first], false);
    for (size_t i = 0; i < 2; i++) {
        const struct site *site = site_of(pair, pair->sides[i].op);
        if (site->scope && site->scope < RT_SCOPE_DEVICE &&
            (pair->address < SHARED_BASE ||
             (pair->reach == REACH_GRID &&
              scope_in_shared(pair->facts->table, site) == RT_SCOPE_BLOCK)))
            related[RELATED_NARROW] = site->frame;
    }
}
