/* What each remedy does to a slice. A signal is a release or an arrival that others wait for. */
#include "analyzer/explain/what_if.h"

struct held_ops {
    VECTOR(struct op) list;
};

static bool is_signal(const struct op *op) {
    return op->kind == OP_PUBLISH ||
           (op->kind == OP_RELEASE && op->ordering != ORDERING_ISSUE &&
            (op->object < FIRST_WARPGROUP_OBJECT || op->object >= FIRST_MBARRIER_OBJECT));
}

static void push_barrier(struct what_if *what_if, uint8_t rank, uint32_t time) {
    push_op(&what_if->trace, (struct op){OP_SYNC_WARPS,
                                         {rank},
                                         .lanes = all_warps(what_if->pair->facts->launch),
                                         time,
                                         .object = barrier_object(rank, BARRIER_IDS - 1)});
}

/* With a `time` of 0 they keep theirs. */
static void push_held(struct what_if *what_if, struct held_ops *held, uint32_t time) {
    FOR_EACH (op, held->list) {
        op->time = time ? time : op->time;
        push_op(&what_if->trace, *op);
    }
    RELEASE(held->list);
}

static void fence_before_second(struct what_if *what_if, const struct op *op,
                                const struct op *end) {
    for (; op < end; op++) {
        if (is_access_of(what_if->pair, op, what_if->second))
            push_op(&what_if->trace, (struct op){OP_PROXY_FENCE, op->issuer, .lanes = op->lanes,
                                                 op->time + 1, .fence.spaces = RT_SPACE_GENERIC});
        push_op(&what_if->trace, *op);
    }
}

/* A trace has a signal only after all that the other warps could do before it. */
static void sync_before_signals(struct what_if *what_if, const struct op *op,
                                const struct op *end) {
    for (; op < end; op++) {
        if (is_signal(op) && what_if->remedy == REMEDY_BARRIER_BEFORE_SIGNAL)
            push_barrier(what_if, op->issuer.rank, op->time - 1);
        else if (is_signal(op))
            push_op(&what_if->trace,
                    (struct op){OP_SYNC_LANES, op->issuer, .lanes = UINT32_MAX, op->time - 1});
        push_op(&what_if->trace, *op);
    }
}

static void push_behind_barrier(struct what_if *what_if, struct held_ops *held, uint32_t time) {
    if (held->list.count)
        push_barrier(what_if, held->list.items[0].issuer.rank, time);
    push_held(what_if, held, time);
}

/* The second location goes behind a new barrier, after all its block's reads of flags. */
static void delay_second(struct what_if *what_if, const struct op *op, const struct op *end) {
    struct held_ops held[MAX_CLUSTER_BLOCKS] = {0};
    for (; op < end; op++) {
        if (is_block_barrier(what_if->pair, op) || is_cluster_wait(op))
            push_behind_barrier(what_if, &held[op->issuer.rank], op->time - 1);
        if (is_access_of(what_if->pair, op, what_if->second))
            PUSH(held[op->issuer.rank].list) = *op;
        else
            push_op(&what_if->trace, *op);
    }
    for (size_t rank = 0; rank < MAX_CLUSTER_BLOCKS; rank++)
        push_behind_barrier(what_if, &held[rank], end[-1].time + 1);
}

/* An access passes one signal or wait, and no other synchronisation: that would change what it
 * means. */
static void move_past(struct what_if *what_if, struct held_ops of_block[RT_BLOCK_WARPS],
                      const struct op *op, bool is_upward) {
    bool is_goal = is_upward ? is_signal(op) : op->kind == OP_ACQUIRE;
    if (op->kind == OP_SYNC_WARPS) {
        FOR_EACH_BIT (warp, op->lanes)
            push_held(what_if, &of_block[warp], 0);
    } else if (!is_goal && (is_signal(op) || op->kind == OP_ACQUIRE || op->kind == OP_OBSERVE)) {
        push_held(what_if, &of_block[op->issuer.warp], 0);
    }
    push_op(&what_if->trace, *op);
    if (is_goal)
        push_held(what_if, &of_block[op->issuer.warp], op->time - is_upward);
}

/* The first location goes above its warp's last signal, or the second below its next wait. */
static void move_accesses(struct what_if *what_if, const struct op *begin, const struct op *end) {
    bool is_upward = what_if->remedy == REMEDY_MOVE_UP;
    struct held_ops held[MAX_CLUSTER_BLOCKS][RT_BLOCK_WARPS] = {0};
    for (ptrdiff_t i = 0; i < end - begin; i++) {
        const struct op *op = is_upward ? end - 1 - i : begin + i;
        if (!is_access_of(what_if->pair, op, is_upward ? what_if->first : what_if->second) ||
            op->by != BY_THREAD) {
            move_past(what_if, held[op->issuer.rank], op, is_upward);
            continue;
        }
        struct op announcement = PUSH(held[op->issuer.rank][op->issuer.warp].list) = *op;
        announcement.lanes = 0;
        if (!is_upward)
            push_op(&what_if->trace, announcement);
    }
    for (size_t rank = 0; rank < MAX_CLUSTER_BLOCKS; rank++)
        for (size_t warp = 0; warp < RT_BLOCK_WARPS; warp++)
            push_held(what_if, &held[rank][warp], 0);
    struct op *high = what_if->trace.ops.items + what_if->trace.ops.count;
    for (struct op *low = high - (end - begin); is_upward && low < --high; low++) {
        struct op kept = *low;
        *low = *high;
        *high = kept;
    }
}

/* What is put before a signal would precede its fence too, which may stand much earlier in the
 * trace. So those remedies let the signal itself release. */
static const struct {
    bool releases, acquires; /* Each write or read of a flag then does. */
    unit_editor *editor;
} edits[REMEDY_COUNT] = {
    [REMEDY_PROXY_FENCE] = {.editor = fence_before_second},
    [REMEDY_ACQUIRE] = {.acquires = true},
    [REMEDY_RELEASE] = {.releases = true},
    [REMEDY_FENCES] = {.releases = true, .acquires = true},
    [REMEDY_SYNCWARP_BEFORE_SIGNAL] = {.releases = true, .editor = sync_before_signals},
    [REMEDY_BARRIER_BEFORE_SIGNAL] = {.releases = true, .editor = sync_before_signals},
    [REMEDY_BARRIER_AFTER_POLL] = {.editor = delay_second},
    [REMEDY_MOVE_UP] = {.releases = true, .editor = move_accesses},
    [REMEDY_MOVE_DOWN] = {.editor = move_accesses},
};

static void widen(uint8_t *scope) {
    if (*scope && *scope < RT_SCOPE_DEVICE)
        *scope = RT_SCOPE_DEVICE;
}

static struct site as_atomic(struct site site) {
    site.scope = RT_SCOPE_DEVICE;
    site.flags &= ~(uint32_t)(RT_SITE_VOLATILE | rt_pack(UINT64_MAX, RT_SITE_SCALAR));
    return site;
}

static bool strengthen(enum remedy remedy, struct op *op) {
    bool passes_object = op->kind == OP_RELEASE || op->kind == OP_ACQUIRE;
    if (remedy == REMEDY_BARRIER_ID && (op->kind == OP_SYNC_WARPS || passes_object) && op->counted)
        op->counted = 0;
    else if (remedy == REMEDY_EXPECT_BYTES && op->kind == OP_END_PHASE && op->lacks_bytes)
        op->lacks_bytes = false;
    else if (remedy == REMEDY_FULL_FENCE && op->kind == OP_FENCE && op->fence.restriction)
        op->fence.restriction = RT_FENCE_FOR_ALL;
    else if (passes_object &&
             ((remedy == REMEDY_ORDERED_ARRIVAL && op->ordering == ORDERING_RELAXED) ||
              (remedy == REMEDY_MBARRIER_SCOPE && op->ordering == ORDERING_BLOCK)))
        op->ordering = ORDERING_FULL;
    else
        return false;
    return true;
}

bool would_strengthen(enum remedy remedy, struct op op) {
    return strengthen(remedy, &op);
}

static bool changes_sites(const struct site_table *table, enum remedy remedy) {
    if (remedy == REMEDY_SCOPE)
        return table->has_narrow_scopes || table->has_narrow_shared_scopes;
    return remedy == REMEDY_ATOMIC || remedy == REMEDY_COHERENT_LOAD || remedy == REMEDY_ONE_SIZE;
}

static void edit_sites(struct what_if *what_if, enum remedy remedy) {
    memset(&what_if->table.sites, 0, sizeof what_if->table.sites);
    APPEND(what_if->table.sites, what_if->pair->facts->table->sites);
    FOR_EACH (site, what_if->table.sites) {
        if (remedy == REMEDY_SCOPE)
            widen(&site->scope);
        if (remedy == REMEDY_ATOMIC && (site->location == what_if->first.location ||
                                        site->location == what_if->second.location))
            *site = as_atomic(*site);
        if (remedy == REMEDY_COHERENT_LOAD)
            site->flags &= ~(uint32_t)RT_SITE_NON_COHERENT;
        if (remedy == REMEDY_ONE_SIZE)
            site->flags &= ~(uint32_t)rt_pack(UINT64_MAX, RT_SITE_SCALAR);
    }
}

void apply_remedy(struct what_if *what_if, enum remedy remedy) {
    what_if->remedy = remedy;
    if (changes_sites(&what_if->table, remedy))
        edit_sites(what_if, remedy);
    FOR_EACH (op, what_if->trace.ops) {
        strengthen(remedy, op);
        if (remedy == REMEDY_WAIT && is_access_of(what_if->pair, op, what_if->first))
            op->by = BY_THREAD;
        if (remedy == REMEDY_SCOPE && op->kind == OP_FENCE)
            widen(&op->fence.scope);
        if (remedy == REMEDY_SCOPE && is_flag_op(op)) {
            widen(&op->flag.scope);
            widen(&op->flag.ordering_scope);
        }
        if ((op->kind == OP_PUBLISH && edits[remedy].releases) ||
            (op->kind == OP_OBSERVE && edits[remedy].acquires))
            op->flag.ordering_scope = RT_SCOPE_DEVICE;
    }
    if (edits[remedy].editor)
        edit_units(what_if, edits[remedy].editor);
}
