#include "analyzer/clocks/shadow.h"

enum {
    GRANULE_BYTES = 16,
    MAX_PRUNED = 2 * RT_BLOCK_WARPS, /* How deep a warp looks for its own entries. */
};

/* The entries of one class for the same bytes of a granule. */
struct shadow_cell {
    uint32_t newest, next; /* 1 + the index of an entry, and of the granule's next cell; or 0. */
    uint32_t class_id, usage;
    uint16_t bytes;
};

/* The entry's lanes that do not happen before the clock's owner. */
static uint32_t lacking_lanes(const struct current_access *current, vclock clock,
                              const struct shadow_entry *entry) {
    assert(entry->lanes);
    const struct launch_clocks *launch = current->threads->launch;
    uint32_t lacking =
        clock_lacks(launch->pool, clock,
                    (struct clock_part){entry->clock_index, 0, entry->branches}, entry->time);
    if (entry->is_joint)
        lacking = lacking == entry->branches ? entry->lanes : 0;
    return lacking && has_seen_write(launch, clock, entry->flag_write) ? 0 : lacking;
}

static bool are_of_one_warp(const struct shadow_entry *a, const struct shadow_entry *b) {
    return a->slot == b->slot && a->warp == b->warp;
}

static uint32_t pending_lanes(const struct current_access *current,
                              const struct shadow_entry *entry, uint32_t lanes) {
    const struct shadow_entry *now = &current->entry;
    if (entry->by == BY_THREAD)
        return 0;
    if (entry->usage == now->usage && entry->time == now->time)
        lanes &= now->lanes; /* The others are likely to be of the very same instruction. */
    uint32_t pending = 0;
    FOR_EACH_BIT (lane, lanes)
        pending |= lacking_lanes(current, current->warp->lanes[lane], entry) & 1U << lane;
    return entry->by == BY_MBARRIER ? lanes : pending;
}

/* False if the two are ordered, or are those of one thread. */
static bool find_lanes(const struct current_access *current, struct conflict *conflict) {
    uint32_t earlier = lacking_lanes(current, current->clock, conflict->earlier);
    uint32_t later = conflict->later->lanes;
    if (earlier && are_of_one_warp(conflict->earlier, conflict->later)) {
        uint32_t pending = pending_lanes(current, conflict->earlier, earlier);
        conflict->is_pending = pending;
        if (pending)
            earlier = pending;
        else if (later & (later - 1))
            later &= ~(earlier & -earlier);
        else
            earlier &= ~later;
    }
    if (!earlier)
        return false;
    conflict->lanes[0] = (unsigned)__builtin_ctz(earlier);
    conflict->lanes[1] = (unsigned)__builtin_ctz(later);
    return true;
}

static bool may_conflict(const struct current_access *current, uint32_t usage, uint64_t address) {
    uint32_t own = current->entry.usage;
    enum rt_scope widest = address >= SHARED_BASE ? RT_SCOPE_BLOCK : RT_SCOPE_DEVICE;
    return (usage_mode(usage) != MODE_READ || usage_mode(own) != MODE_READ) &&
           judge_race(current->table, usage, own, REACH_GRID, widest, false) != SEVERITY_NONE;
}

/* One severe race stands for the rest of the cell, which keeps a racy program's cost linear. */
static void search_cell(const struct shadow *shadow, const struct current_access *current,
                        const struct shadow_cell *cell, struct range bytes) {
    for (uint32_t at = cell->newest; at; at = shadow->entries.items[at - 1].next) {
        struct conflict conflict = {&shadow->entries.items[at - 1], &current->entry,
                                    .bytes = bytes};
        if (!find_lanes(current, &conflict))
            continue;
        enum severity severity = current->report(current->context, &conflict);
        if (severity == SEVERITY_ERROR ||
            (severity && conflict.earlier->slot != conflict.later->slot))
            return;
    }
}

/* Those that the access follows, or does not race with because its warp acts as one. */
static uint32_t preceding_lanes(const struct current_access *current,
                                const struct shadow_entry *entry) {
    const struct shadow_entry *now = &current->entry;
    uint32_t flags = usage_site(current->table, entry->usage)->flags |
                     usage_site(current->table, now->usage)->flags;
    uint32_t own = flags & RT_SITE_WARP_WIDE ? UINT32_MAX : now->lanes;
    return (are_of_one_warp(entry, now) ? own : 0) | ~lacking_lanes(current, current->clock, entry);
}

/* Only a thread's own writes count: CUTLASS and Triton feed wgmma by cp.async without a fence. */
static void search_unfenced(const struct shadow *shadow, const struct current_access *current,
                            const struct shadow_cell *cell, struct range bytes) {
    if (usage_mode(cell->usage) == MODE_READ ||
        (usage_site(current->table, cell->usage)->flags & RT_SITE_ASYNC_PROXY))
        return;
    for (uint32_t at = cell->newest; at; at = shadow->entries.items[at - 1].next) {
        const struct shadow_entry *write = &shadow->entries.items[at - 1];
        uint32_t lanes =
            write->by == BY_THREAD ? lacking_lanes(current, current->proxy_clock, write) : 0;
        lanes = lanes ? lanes & preceding_lanes(current, write) : 0;
        if (!lanes)
            continue;
        struct conflict conflict = {
            write,
            &current->entry,
            {(unsigned)__builtin_ctz(lanes), (unsigned)__builtin_ctz(current->entry.lanes)},
            bytes,
            .lacks_proxy_fence = true};
        current->report(current->context, &conflict);
        return;
    }
}

/* The lanes of an older entry that the current one replaces. */
static uint32_t replaced_lanes(const struct current_access *current, const struct shadow_entry *old,
                               bool asks_clock) {
    const struct shadow_entry *now = &current->entry;
    if (old->by != now->by ||
        (old->slot != now->slot && depends_on_block(current->table, now->usage)))
        return 0;
    uint32_t own = are_of_one_warp(old, now) && old->by == BY_THREAD
                       ? (old->is_joint ? UINT32_MAX : now->lanes)
                       : 0;
    return asks_clock ? own | ~lacking_lanes(current, current->clock, old) : own;
}

static void prune_cell(struct shadow *shadow, const struct current_access *current,
                       struct shadow_cell *cell) {
    uint32_t *link = &cell->newest;
    for (unsigned kept = 0; *link && kept < MAX_PRUNED;) {
        uint32_t at = *link;
        struct shadow_entry *old = &shadow->entries.items[at - 1];
        old->lanes &= ~replaced_lanes(current, old, kept == 0);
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

static bool are_simultaneous(const struct shadow_entry *a, const struct shadow_entry *b) {
    return are_of_one_warp(a, b) && a->clock_index == b->clock_index && a->time == b->time &&
           a->usage == b->usage && a->instruction_lanes == b->instruction_lanes &&
           a->flag_write.flag == b->flag_write.flag;
}

static void add_entry(struct shadow *shadow, const struct current_access *current,
                      struct shadow_cell *cell) {
    if (cell->newest &&
        are_simultaneous(&shadow->entries.items[cell->newest - 1], &current->entry)) {
        struct shadow_entry *newest = &shadow->entries.items[cell->newest - 1];
        newest->lanes |= current->entry.lanes;
        newest->branches |= current->entry.branches;
        return;
    }
    prune_cell(shadow, current, cell);
    if (!shadow->first_free) {
        PUSH(shadow->entries) = (struct shadow_entry){0};
        shadow->first_free = (uint32_t)shadow->entries.count;
    }
    uint32_t at = shadow->first_free;
    struct shadow_entry *entry = &shadow->entries.items[at - 1];
    assert(!entry->lanes && current->entry.lanes);
    shadow->first_free = entry->next;
    *entry = current->entry;
    entry->next = cell->newest;
    cell->newest = at;
}

static struct range hull_of_bytes(uint64_t start, uint32_t bytes) {
    return (struct range){start + (unsigned)__builtin_ctz(bytes),
                          start + 32 - (unsigned)__builtin_clz(bytes)};
}

static void access_granule(struct shadow *shadow, const struct current_access *current,
                           uint64_t start, uint16_t bytes) {
    uint32_t class_id = usage_class(current->table, current->entry.usage);
    uint32_t first = map_get(&shadow->first_cells, start);
    uint32_t own = 0;
    for (uint32_t at = first; at; at = shadow->cells.items[at - 1].next) {
        const struct shadow_cell *cell = &shadow->cells.items[at - 1];
        uint32_t common = cell->bytes & bytes;
        if (common && may_conflict(current, cell->usage, start))
            search_cell(shadow, current, cell, hull_of_bytes(start, common));
        if (common && current->checks_proxy_fences)
            search_unfenced(shadow, current, cell, hull_of_bytes(start, common));
        own = cell->bytes == bytes && cell->class_id == class_id ? at : own;
    }
    if (!own) {
        PUSH(shadow->cells) = (struct shadow_cell){0, first, class_id, current->entry.usage, bytes};
        own = (uint32_t)shadow->cells.count;
        map_put(&shadow->first_cells, start, own);
    }
    add_entry(shadow, current, &shadow->cells.items[own - 1]);
}

void shadow_access(struct shadow *shadow, const struct current_access *current,
                   struct range range) {
    for (uint64_t start = range.start / GRANULE_BYTES * GRANULE_BYTES; start < range.end;
         start += GRANULE_BYTES) {
        struct range part = common_range(range, (struct range){start, start + GRANULE_BYTES});
        access_granule(shadow, current, start,
                       (uint16_t)((1U << (part.end - start)) - (1U << (part.start - start))));
    }
}

void shadow_release(struct shadow *shadow) {
    map_release(&shadow->first_cells);
    RELEASE(shadow->cells);
    RELEASE(shadow->entries);
}
