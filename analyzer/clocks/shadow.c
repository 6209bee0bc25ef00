#include "analyzer/clocks/shadow.h"

enum {
    GRANULE_BYTES = 16,
    MAX_TIDIED = 2 * RT_BLOCK_WARPS, /* How deep a warp looks for its own touches. */
};

static uint32_t lacking_lanes(const struct visitor *visitor, tree_clock known,
                              const struct touch *touch) {
    const struct clock_pool *pool = visitor->cast->pool;
    uint32_t lacking = clock_lacks(
        pool, known, (struct clock_part){touch->entry, 0, touch->branches}, touch->time);
    if (touch->is_joint)
        lacking = lacking == touch->branches ? touch->lanes : 0;
    return lacking && has_seen_write(visitor->flags, pool, known, touch->flag_write) ? 0 : lacking;
}

static bool are_of_one_warp(const struct touch *a, const struct touch *b) {
    return a->seat == b->seat && a->warp == b->warp;
}

static uint32_t pending_lanes(const struct visitor *visitor, const struct touch *touch,
                              uint32_t lanes) {
    const struct touch *now = &visitor->touch;
    if (touch->agent == AGENT_THREAD)
        return 0;
    if (touch->usage == now->usage && touch->time == now->time)
        lanes &= now->lanes; /* The others are likely to be of the very same instruction. */
    uint32_t pending = 0;
    FOR_EACH_BIT (lane, lanes)
        pending |= lacking_lanes(visitor, visitor->warp->known[lane], touch) & 1U << lane;
    return touch->agent == AGENT_MBARRIER ? lanes : pending;
}

/* False if the two are ordered, or are those of one thread. */
static bool find_lanes(const struct visitor *visitor, struct clash *clash) {
    uint32_t earlier = lacking_lanes(visitor, visitor->known, clash->earlier);
    uint32_t later = clash->later->lanes;
    if (earlier && are_of_one_warp(clash->earlier, clash->later)) {
        uint32_t pending = pending_lanes(visitor, clash->earlier, earlier);
        clash->is_pending = pending;
        if (pending)
            earlier = pending;
        else if (later & (later - 1))
            later &= ~(earlier & -earlier);
        else
            earlier &= ~later;
    }
    if (!earlier)
        return false;
    clash->lanes[0] = (unsigned)__builtin_ctz(earlier);
    clash->lanes[1] = (unsigned)__builtin_ctz(later);
    return true;
}

static bool may_clash(const struct visitor *visitor, uint32_t usage, uint64_t address) {
    uint32_t own = visitor->touch.usage;
    enum rt_scope widest = address >= SHARED_BASE ? RT_SCOPE_BLOCK : RT_SCOPE_DEVICE;
    return (usage_mode(usage) != MODE_READ || usage_mode(own) != MODE_READ) &&
           judge_race(visitor->table, usage, own, REACH_GRID, widest, false) != SEVERITY_NONE;
}

/* One grave race stands for the rest of the pile, which keeps a racy program's cost linear. */
static void search_pile(const struct shadow *shadow, const struct visitor *visitor,
                        const struct pile *pile, struct range bytes) {
    for (uint32_t at = pile->top; at; at = shadow->touches.items[at - 1].next) {
        struct clash clash = {&shadow->touches.items[at - 1], &visitor->touch, .bytes = bytes};
        if (!find_lanes(visitor, &clash))
            continue;
        enum severity severity = visitor->judge(visitor->context, &clash);
        if (severity == SEVERITY_ERROR || (severity && clash.earlier->seat != clash.later->seat))
            return;
    }
}

/* Those that the visitor follows, or does not race with because its warp acts as one. */
static uint32_t preceding_lanes(const struct visitor *visitor, const struct touch *touch) {
    const struct touch *now = &visitor->touch;
    uint32_t flags = usage_site(visitor->table, touch->usage)->flags |
                     usage_site(visitor->table, now->usage)->flags;
    uint32_t own = flags & RT_SITE_WARP_WIDE ? UINT32_MAX : now->lanes;
    return (are_of_one_warp(touch, now) ? own : 0) | ~lacking_lanes(visitor, visitor->known, touch);
}

/* Only a thread's own writes count: CUTLASS and Triton feed wgmma by cp.async without a fence. */
static void search_unfenced(const struct shadow *shadow, const struct visitor *visitor,
                            const struct pile *pile, struct range bytes) {
    if (usage_mode(pile->usage) == MODE_READ ||
        (usage_site(visitor->table, pile->usage)->flags & RT_SITE_ASYNC_PROXY))
        return;
    for (uint32_t at = pile->top; at; at = shadow->touches.items[at - 1].next) {
        const struct touch *write = &shadow->touches.items[at - 1];
        uint32_t lanes =
            write->agent == AGENT_THREAD ? lacking_lanes(visitor, visitor->fenced, write) : 0;
        lanes = lanes ? lanes & preceding_lanes(visitor, write) : 0;
        if (!lanes)
            continue;
        struct clash clash = {
            write,
            &visitor->touch,
            {(unsigned)__builtin_ctz(lanes), (unsigned)__builtin_ctz(visitor->touch.lanes)},
            bytes,
            .lacks_proxy_fence = true};
        visitor->judge(visitor->context, &clash);
        return;
    }
}

/* The lanes of an older touch that the visitor's can stand for. */
static uint32_t replaced_lanes(const struct visitor *visitor, const struct touch *old,
                               bool asks_clock) {
    const struct touch *now = &visitor->touch;
    if (old->agent != now->agent ||
        (old->seat != now->seat && depends_on_block(visitor->table, now->usage)))
        return 0;
    uint32_t own = are_of_one_warp(old, now) && old->agent == AGENT_THREAD
                       ? (old->is_joint ? UINT32_MAX : now->lanes)
                       : 0;
    return asks_clock ? own | ~lacking_lanes(visitor, visitor->known, old) : own;
}

static void tidy_pile(struct shadow *shadow, const struct visitor *visitor, struct pile *pile) {
    uint32_t *link = &pile->top;
    for (unsigned kept = 0; *link && kept < MAX_TIDIED;) {
        uint32_t at = *link;
        struct touch *old = &shadow->touches.items[at - 1];
        old->lanes &= ~replaced_lanes(visitor, old, kept == 0);
        old->branches = old->is_joint ? old->branches : old->lanes;
        if (old->lanes) {
            link = &old->next;
            kept++;
        } else {
            *link = old->next;
            old->next = shadow->first_free;
            shadow->first_free = at;
        }
    }
}

static bool are_simultaneous(const struct touch *a, const struct touch *b) {
    return are_of_one_warp(a, b) && a->entry == b->entry && a->time == b->time &&
           a->usage == b->usage && a->instruction_lanes == b->instruction_lanes &&
           a->flag_write.flag == b->flag_write.flag;
}

static void put_on_pile(struct shadow *shadow, const struct visitor *visitor, struct pile *pile) {
    if (pile->top && are_simultaneous(&shadow->touches.items[pile->top - 1], &visitor->touch)) {
        struct touch *top = &shadow->touches.items[pile->top - 1];
        top->lanes |= visitor->touch.lanes;
        top->branches |= visitor->touch.branches;
        return;
    }
    tidy_pile(shadow, visitor, pile);
    if (!shadow->first_free) {
        PUSH(shadow->touches) = (struct touch){0};
        shadow->first_free = (uint32_t)shadow->touches.count;
    }
    uint32_t at = shadow->first_free;
    struct touch *touch = &shadow->touches.items[at - 1];
    shadow->first_free = touch->next;
    *touch = visitor->touch;
    touch->next = pile->top;
    pile->top = at;
}

static struct range hull_of_bytes(uint64_t start, uint32_t bytes) {
    return (struct range){start + (unsigned)__builtin_ctz(bytes),
                          start + 32 - (unsigned)__builtin_clz(bytes)};
}

static void visit_granule(struct shadow *shadow, const struct visitor *visitor, uint64_t start,
                          uint16_t bytes) {
    uint32_t class_id = usage_class(visitor->table, visitor->touch.usage);
    uint32_t first = map_get(&shadow->first_piles, start);
    uint32_t own = 0;
    for (uint32_t at = first; at; at = shadow->piles.items[at - 1].next) {
        const struct pile *pile = &shadow->piles.items[at - 1];
        uint32_t common = pile->bytes & bytes;
        if (common && may_clash(visitor, pile->usage, start))
            search_pile(shadow, visitor, pile, hull_of_bytes(start, common));
        if (common && visitor->checks_proxy_fences)
            search_unfenced(shadow, visitor, pile, hull_of_bytes(start, common));
        own = pile->bytes == bytes && pile->class_id == class_id ? at : own;
    }
    if (!own) {
        PUSH(shadow->piles) = (struct pile){0, first, class_id, visitor->touch.usage, bytes};
        own = (uint32_t)shadow->piles.count;
        map_put(&shadow->first_piles, start, own);
    }
    put_on_pile(shadow, visitor, &shadow->piles.items[own - 1]);
}

void shadow_visit(struct shadow *shadow, const struct visitor *visitor, struct range range) {
    for (uint64_t start = range.start / GRANULE_BYTES * GRANULE_BYTES; start < range.end;
         start += GRANULE_BYTES) {
        struct range part = common_range(range, (struct range){start, start + GRANULE_BYTES});
        visit_granule(shadow, visitor, start,
                      (uint16_t)((1U << (part.end - start)) - (1U << (part.start - start))));
    }
}

void shadow_release(struct shadow *shadow) {
    map_release(&shadow->first_piles);
    RELEASE(shadow->piles);
    RELEASE(shadow->touches);
    shadow->first_free = 0;
}
