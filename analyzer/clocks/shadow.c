#include "analyzer/clocks/shadow.h"

enum {
    LINE_GRANULES = 8,
    MAX_PRUNED = 2 * RT_BLOCK_WARPS, /* How deep a warp looks for its own entries. */
};

/* The entries of one class for the same bytes of a granule. */
struct shadow_cell {
    uint32_t newest, next; /* 1 + the index of an entry, and of the granule's next cell; or 0. */
    uint32_t class_id, usage;
    uint32_t granule; /* The low half of its address. */
    uint16_t bytes;
};

/* Neighbouring granules are mostly used together, and so share a look-up. */
struct shadow_line {
    uint32_t first_cells[LINE_GRANULES]; /* 1 + an index, or 0. */
};

static uint32_t first_cell(const struct shadow *shadow, uint64_t start) {
    uint64_t granule = start / GRANULE_BYTES;
    uint32_t place = map_get(&shadow->line_index, granule / LINE_GRANULES);
    return place ? shadow->lines.items[place - 1].first_cells[granule % LINE_GRANULES] : 0;
}

static struct range hull_of_bytes(uint64_t start, uint32_t bytes) {
    return (struct range){start + (unsigned)__builtin_ctz(bytes),
                          start + 32 - (unsigned)__builtin_clz(bytes)};
}

/* The layers that order the entry before any access. */
static unsigned layers_for(const struct current_access *current, const struct shadow_entry *entry) {
    bool writes = usage_mode(entry->usage) != MODE_READ;
    bool is_init = writes && usage_site(current->table, entry->usage)->operation == RT_OP_MBARRIER;
    return (is_init ? 1U << LAYER_INITS : 0) | (current->is_shared ? 1U << LAYER_SHARED : 0) |
           (!writes || entry->by == BY_MBARRIER ? 1U << LAYER_NARROW : 0);
}

/* The entry's lanes that do not happen before the clock's owner, even with some more layers. */
static uint32_t lacking_with(const struct current_access *current, vclock clock,
                             const struct shadow_entry *entry, unsigned layers) {
    assert(entry->lanes);
    const struct launch_clocks *launch = current->threads->launch;
    layers |= launch->layers >= 1U << LAYER_INITS ? layers_for(current, entry) : 0;
    uint32_t lacking =
        lacking_in_layers(launch, clock, layers,
                          (struct clock_part){entry->clock_index, 0, entry->branches}, entry->time);
    if (entry->is_joint)
        lacking = lacking == entry->branches ? entry->lanes : 0;
    return lacking && has_seen_write(launch, clock, layers, entry->flag_write) ? 0 : lacking;
}

static uint32_t lacking_lanes(const struct current_access *current, vclock clock,
                              const struct shadow_entry *entry) {
    return lacking_with(current, clock, entry, 0);
}

/* Those that order an entry before this access, beside the entry's own. */
static unsigned layers_before(const struct shadow_entry *later) {
    return usage_mode(later->usage) == MODE_READ ? 0 : 1U << LAYER_NARROW;
}

bool happens_before(const struct shadow_entry *entry, const struct current_access *current) {
    return !lacking_with(current, current->clock, entry, layers_before(&current->entry));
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

/* False if the two are ordered, or are those of one thread. The first of the later lanes stands for
 * all, so that a witness does not depend on which lanes share a clock. */
static bool find_lanes(struct current_access *current, struct conflict *conflict, unsigned layers) {
    layers |= layers_before(conflict->later);
    uint32_t earlier = lacking_with(current, current->clock, conflict->earlier, layers);
    uint32_t later = conflict->later->lanes;
    bool is_own = earlier && are_of_one_warp(conflict->earlier, conflict->later);
    if (is_own && conflict->later->layout) {
        conflict->is_pending = conflict->earlier->by != BY_THREAD;
        earlier = conflict->earlier->layout == conflict->later->layout ? 0 : earlier;
    } else if (is_own) {
        uint32_t pending = pending_lanes(current, conflict->earlier, earlier);
        conflict->is_pending = pending;
        earlier = pending ? pending : earlier & ~(later & -later);
        current->meets_first_lane |= !earlier;
    }
    if (!earlier)
        return false;
    conflict->lanes[0] = (unsigned)__builtin_ctz(earlier);
    conflict->lanes[1] = (unsigned)__builtin_ctz(later);
    return true;
}

bool may_conflict(const struct site_table *table, uint32_t a, uint32_t b, uint64_t address,
                  uint32_t blocks) {
    enum rt_scope widest = address < SHARED_BASE ? RT_SCOPE_DEVICE
                           : blocks > 1          ? scope_between_peers(table)
                                                 : RT_SCOPE_BLOCK;
    return (usage_mode(a) != MODE_READ || usage_mode(b) != MODE_READ) &&
           judge_race(table, a, b, REACH_GRID, widest, false) != SEVERITY_NONE;
}

/* A transfer follows what was issued before it, and so orders that on its own bytes. */
static bool has_later_transfer(const struct shadow *shadow, const struct current_access *current,
                               const struct conflict *conflict) {
    uint64_t start = conflict->bytes.start / GRANULE_BYTES * GRANULE_BYTES;
    uint32_t blocks = current->threads->blocks;
    if (!(current->threads->launch->layers >> LAYER_ISSUED & 1))
        return false;
    for (uint32_t at = first_cell(shadow, start); at;) {
        const struct shadow_cell *cell = &shadow->cells.items[at - 1];
        const struct shadow_entry *newest = &shadow->entries.items[cell->newest - 1];
        if (newest->by == BY_MBARRIER && newest->time > conflict->earlier->time &&
            newest->slot / blocks == conflict->earlier->slot / blocks &&
            contains(hull_of_bytes(start, cell->bytes), conflict->bytes))
            return true;
        at = cell->next;
    }
    return false;
}

/* One severe race stands for the rest of the cell, which keeps a racy program's cost linear. */
static void search_cell(const struct shadow *shadow, struct current_access *current,
                        const struct shadow_cell *cell, struct range bytes) {
    for (uint32_t at = cell->newest; at; at = shadow->entries.items[at - 1].next) {
        struct conflict conflict = {&shadow->entries.items[at - 1], &current->entry,
                                    .bytes = bytes};
        if (!find_lanes(current, &conflict, 0) ||
            (has_later_transfer(shadow, current, &conflict) &&
             !find_lanes(current, &conflict, 1U << LAYER_ISSUED)))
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

/* The write's lanes that the access would not see even if it followed them. */
static uint32_t unseen_lanes(const struct current_access *current,
                             const struct shadow_entry *write) {
    if (current->checks_coherence && write->by != BY_THREAD)
        return write->lanes & ~lacking_lanes(current, current->clock, write);
    if (current->checks_coherence)
        return write->is_repetition && write->time == current->entry.time &&
                       are_of_one_warp(write, &current->entry)
                   ? 0
                   : write->lanes;
    /* Only a thread's own writes count: CUTLASS and Triton feed wgmma by cp.async without a fence,
     * and an mbarrier's bytes are no data. */
    const struct site *site = usage_site(current->table, write->usage);
    return write->by == BY_THREAD && !(site->flags & RT_SITE_ASYNC_PROXY) &&
                   site->operation != RT_OP_MBARRIER
               ? lacking_lanes(current, current->proxy_clock, write)
               : 0;
}

bool sees(const struct current_access *current, const struct shadow_entry *entry) {
    if (usage_mode(entry->usage) == MODE_READ)
        return true;
    return !current->checks_coherence &&
           !(current->checks_proxy_fences && unseen_lanes(current, entry));
}

static void search_ordered_writes(const struct shadow *shadow, const struct current_access *current,
                                  const struct shadow_cell *cell, struct range bytes) {
    if (usage_mode(cell->usage) == MODE_READ)
        return;
    for (uint32_t at = cell->newest; at; at = shadow->entries.items[at - 1].next) {
        const struct shadow_entry *write = &shadow->entries.items[at - 1];
        uint32_t lanes = unseen_lanes(current, write);
        lanes = lanes ? lanes & preceding_lanes(current, write) : 0;
        if (!lanes)
            continue;
        struct conflict conflict = {
            write,
            &current->entry,
            {(unsigned)__builtin_ctz(lanes), (unsigned)__builtin_ctz(current->entry.lanes)},
            bytes,
            .lacks_proxy_fence = !current->checks_coherence,
            .is_non_coherent = current->checks_coherence};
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
    uint32_t own = are_of_one_warp(old, now) && old->by == BY_THREAD && old->layout == now->layout
                       ? (old->is_joint ? UINT32_MAX : now->lanes)
                       : 0;
    return asks_clock ? own | ~lacking_lanes(current, current->clock, old) : own;
}

static uint32_t class_bit(const struct current_access *current) {
    return 1U << usage_class(current->table, current->entry.usage) % 32;
}

static void prune_cell(struct shadow *shadow, const struct current_access *current,
                       struct shadow_cell *cell) {
    uint32_t *link = &cell->newest;
    unsigned depth = current->warp->classes & class_bit(current) ? MAX_PRUNED : 1;
    for (unsigned kept = 0; *link && kept < depth;) {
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
           a->flag_write.flag == b->flag_write.flag && a->layout == b->layout;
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

static void access_granule(struct shadow *shadow, struct current_access *current, uint64_t start,
                           uint16_t bytes) {
    uint32_t class_id = usage_class(current->table, current->entry.usage);
    uint32_t first = first_cell(shadow, start);
    uint32_t own = 0;
    for (uint32_t at = first; at; at = shadow->cells.items[at - 1].next) {
        const struct shadow_cell *cell = &shadow->cells.items[at - 1];
        uint32_t common = cell->bytes & bytes;
        if (common && may_conflict(current->table, cell->usage, current->entry.usage, start,
                                   current->threads->blocks))
            search_cell(shadow, current, cell, hull_of_bytes(start, common));
        if (common && (current->checks_proxy_fences || current->checks_coherence))
            search_ordered_writes(shadow, current, cell, hull_of_bytes(start, common));
        own = cell->bytes == bytes && cell->class_id == class_id ? at : own;
    }
    if (!own) {
        PUSH(shadow->cells) =
            (struct shadow_cell){0, first, class_id, current->entry.usage, (uint32_t)start, bytes};
        own = (uint32_t)shadow->cells.count;
        uint64_t granule = start / GRANULE_BYTES;
        struct shadow_line *line =
            ITEM_OF(shadow->lines, shadow->line_index, granule / LINE_GRANULES);
        line->first_cells[granule % LINE_GRANULES] = own;
    }
    add_entry(shadow, current, &shadow->cells.items[own - 1]);
}

void shadow_access(struct shadow *shadow, struct current_access *current, struct range range) {
    for (uint64_t start = range.start / GRANULE_BYTES * GRANULE_BYTES; start < range.end;
         start += GRANULE_BYTES) {
        struct range part = common_range(range, (struct range){start, start + GRANULE_BYTES});
        access_granule(shadow, current, start,
                       (uint16_t)((1U << (part.end - start)) - (1U << (part.start - start))));
    }
    current->warp->classes |= class_bit(current);
}

bool shadow_has_write(const struct shadow *shadow, struct range range) {
    for (uint64_t start = range.start / GRANULE_BYTES * GRANULE_BYTES; start < range.end;
         start += GRANULE_BYTES) {
        for (uint32_t at = first_cell(shadow, start); at;) {
            const struct shadow_cell *cell = &shadow->cells.items[at - 1];
            if (usage_mode(cell->usage) != MODE_READ &&
                overlap(hull_of_bytes(start, cell->bytes), range))
                return true;
            at = cell->next;
        }
    }
    return false;
}

uint32_t lanes_outlasting(const struct current_access *current, const struct shadow_entry *entry) {
    return may_outlast_exit(entry->slot != current->entry.slot, entry->by, entry->usage)
               ? lacking_with(current, current->clock, entry, PROGRESS_LAYERS)
               : 0;
}

void shadow_exit(const struct shadow *shadow, const struct current_access *current, unsigned rank) {
    FOR_EACH (cell, shadow->cells) {
        if (rank_of(cell->granule) != rank)
            continue;
        for (uint32_t at = cell->newest; at; at = shadow->entries.items[at - 1].next) {
            const struct shadow_entry *entry = &shadow->entries.items[at - 1];
            uint32_t lanes = lanes_outlasting(current, entry);
            if (lanes)
                current->report(
                    current->context,
                    &(struct conflict){entry,
                                       &current->entry,
                                       {(unsigned)__builtin_ctz(lanes)},
                                       hull_of_bytes(SHARED_BASE + cell->granule, cell->bytes)});
        }
    }
}

void shadow_release(struct shadow *shadow) {
    RELEASE(shadow->lines);
    map_release(&shadow->line_index);
    RELEASE(shadow->cells);
    RELEASE(shadow->entries);
}
