/* Accesses that run from one allocation into its neighbour, where the memory is valid.
 *
 * A site overruns if it accesses one allocation up to their common edge, goes on beyond that, and
 * stops short of the neighbour's far end. But a kernel that takes its buffers from a table may do
 * the same by chance. So it takes one more sign: a single instruction crosses the edge; or
 * outside frameworks, the overrun is one element, or is small in a kernel that loads no pointers.
 */
#include "analyzer/replay/access_checks.h"

enum {
    LOW,
    HIGH,
};

static uint64_t key_of(uint32_t usage, uint32_t allocation) {
    return (uint64_t)usage << 32 | allocation;
}

static void add_use(struct allocation_uses *uses, struct allocation_use more) {
    struct allocation_use *use =
        ITEM_OF(uses->list, uses->index, key_of(more.usage, more.allocation));
    if (!use->accesses) {
        *use = more;
        return;
    }
    const bool extends[] = {more.extent.start < use->extent.start,
                            use->extent.end < more.extent.end};
    for (size_t end = LOW; end <= HIGH; end++) {
        more.ends[end].is_crossed = use->ends[end].is_crossed |= more.ends[end].is_crossed;
        use->ends[end] = extends[end] ? more.ends[end] : use->ends[end];
    }
    use->extent = hull(use->extent, more.extent);
    use->accesses += more.accesses;
}

static void add_pointer_load(struct allocation_uses *uses, uint32_t load) {
    if (load && load != uses->pointer_load)
        uses->pointer_load = uses->pointer_load ? UINT32_MAX : load;
}

void merge_uses(struct allocation_uses *all, const struct allocation_uses *more) {
    FOR_EACH (use, more->list)
        add_use(all, *use);
    add_pointer_load(all, more->pointer_load);
}

/* The bytes through which one instruction walks in one repetition, if it does. */
static struct range walk_of(const struct checked_block *block, const struct access *access,
                            uint32_t repetition) {
    if (usage_site(block->facts->table, access->usage)->flags & RT_SITE_ASYNC_PROXY)
        return access->stride == (int64_t)access->width ? extent_of_access(access)
                                                        : (struct range){0};
    if (access->shape.offsets || llabs(access->shape.lane_stride) > MAX_ELEMENT_GAP)
        return (struct range){0};
    return extent_of(&access->shape,
                     access->address + (uint64_t)((int64_t)access->stride * repetition),
                     access->width, 0, 1);
}

/* Of the allocation with that index. Stores of one value and of several are alike here. */
static struct allocation_use use_of(const struct checked_block *block, const struct access *access,
                                    size_t allocation, struct range extent, unsigned lane) {
    struct use_end end = {block->index, access->warp * RT_WARP_LANES + lane};
    uint32_t usage =
        usage_of(usage_site_index(access->usage), is_write(access) ? MODE_WRITE : MODE_READ);
    return (struct allocation_use){(uint32_t)allocation, usage, extent, 1, {end, end}};
}

static void gather_lane(const struct checked_block *block, const struct access *access,
                        unsigned lane, uint32_t repetition) {
    const struct ranges *all = &block->facts->memory.allocations;
    struct range range = range_of_lane(access, lane, repetition);
    struct range walk = walk_of(block, access, repetition);
    for (size_t at = ranges_find(all, range.start);
         at < all->list.count && all->list.items[at].start < range.end; at++) {
        struct range holder = all->list.items[at];
        struct allocation_use use = use_of(block, access, at, common_range(range, holder), lane);
        use.ends[LOW].is_crossed = walk.end && walk.start < holder.start;
        use.ends[HIGH].is_crossed = walk.end > holder.end;
        add_use(&block->result->uses, use);
    }
}

void gather_uses(const struct checked_block *block, const struct access *access) {
    const struct ranges *all = &block->facts->memory.allocations;
    if (!is_write(access) && access->width == sizeof(uint64_t))
        add_pointer_load(&block->result->uses, access->usage + 1);
    struct range extent = extent_of_access(access);
    size_t at = ranges_find(all, extent.start);
    if (at == all->list.count || !overlap(all->list.items[at], extent))
        return;
    /* Only at an edge does it matter which lane went where. */
    struct range middle = {all->list.items[at].start + MAX_ELEMENT_GAP,
                           all->list.items[at].end - MAX_ELEMENT_GAP};
    if (contains(middle, extent)) {
        add_use(&block->result->uses, use_of(block, access, at, extent, 0));
        return;
    }
    for (uint32_t i = 0; i < distinct_repetitions(access); i++)
        FOR_EACH_BIT (lane, access->shape.lanes)
            gather_lane(block, access, lane, i);
}

/* A use that may stray into its allocation, over the edge at one end of that. */
struct candidate {
    const struct launch_facts *facts;
    const struct allocation_uses *uses;
    const struct allocation_use *use;
    size_t end;
    uint32_t neighbour;
};

static uint64_t size_of(const struct allocation_use *use) {
    return use->extent.end - use->extent.start;
}

/* From the use to one end of its allocation. */
static uint64_t distance_to(const struct launch_facts *facts, const struct allocation_use *use,
                            size_t end) {
    struct range holder = facts->memory.allocations.list.items[use->allocation];
    return end == LOW ? use->extent.start - holder.start : holder.end - use->extent.end;
}

static bool are_of_one_line(const struct candidate *candidate, const struct allocation_use *other) {
    const struct site_table *table = candidate->facts->table;
    return is_same_party(usage_party(table, candidate->use->usage),
                         usage_party(table, other->usage));
}

/* An unrolled loop goes on with other sites of its line. */
static bool reaches_far_end(const struct candidate *candidate) {
    const struct allocation_use *use = candidate->use;
    size_t far = !candidate->end;
    FOR_EACH (other, candidate->uses->list)
        if (other->allocation == use->allocation && are_of_one_line(candidate, other) &&
            distance_to(candidate->facts, other, far) < MAX_ELEMENT_GAP &&
            (other == use || distance_to(candidate->facts, other, candidate->end) >
                                 distance_to(candidate->facts, use, candidate->end)))
            return true;
    return false;
}

/* The site's use of the neighbour up to the edge; for a single access, any of its line. */
static const struct allocation_use *find_origin(const struct candidate *candidate) {
    const struct allocation_use *use = candidate->use;
    uint32_t place = map_get(&candidate->uses->index, key_of(use->usage, candidate->neighbour));
    const struct allocation_use *own = place ? &candidate->uses->list.items[place - 1] : NULL;
    if (own && distance_to(candidate->facts, own, !candidate->end) < MAX_ELEMENT_GAP)
        return own;
    if (use->accesses != 1 || size_of(use) > MAX_ELEMENT_WIDTH)
        return NULL;
    FOR_EACH (other, candidate->uses->list) {
        if (other->allocation == candidate->neighbour && are_of_one_line(candidate, other) &&
            distance_to(candidate->facts, other, !candidate->end) == 0)
            return other;
    }
    return NULL;
}

static bool overruns(const struct candidate *candidate) {
    const struct allocation_use *use = candidate->use;
    const struct allocation_use *origin = find_origin(candidate);
    if (!origin || size_of(use) >= size_of(origin))
        return false;
    if (use->ends[candidate->end].is_crossed && !reaches_far_end(candidate))
        return true;
    /* A framework's kernel may have a table among its parameters, with tensors that lie anywhere in
     * its allocations. */
    if (usage_site(candidate->facts->table, use->usage)->is_foreign &&
        !candidate->facts->table->is_nvidias)
        return false;
    uint32_t load = candidate->uses->pointer_load;
    bool has_table = load && load != use->usage + 1;
    if (size_of(use) <= MAX_ELEMENT_WIDTH)
        return (!has_table && origin->usage == use->usage) || !reaches_far_end(candidate);
    return !has_table && size_of(use) <= size_of(origin) / 2 && !reaches_far_end(candidate);
}

static void report(const struct candidate *candidate, struct check_result *result) {
    const struct allocation_use *use = candidate->use;
    struct use_end end = use->ends[candidate->end];
    struct witness witness =
        witness_of_thread(&(struct checked_block){candidate->facts, .index = end.block},
                          usage_site_index(use->usage), end.thread);
    witness.address = candidate->end == LOW ? use->extent.start : use->extent.end - 1;
    witness.sides[0].party = usage_party(candidate->facts->table, use->usage);
    witness.kind = witness.sides[0].party.writes ? "write" : "read";
    witness.cause = CAUSE_OVERRUN;
    findings_note_single(&result->findings, CLASS_BOUNDS, RT_SPACE_GLOBAL, &witness);
}

void report_overruns(const struct launch_facts *facts, struct check_result *result) {
    const struct ranges *all = &facts->memory.allocations;
    if (is_partly_seen(facts->launch, facts->summary))
        return; /* What is missing may reach the neighbour's far end. */
    FOR_EACH (use, result->uses.list) {
        for (size_t end = LOW; end <= HIGH; end++) {
            uint32_t high = use->allocation + (uint32_t)end;
            struct candidate candidate = {facts, &result->uses, use, end,
                                          end == LOW ? high - 1 : high};
            if (high > 0 && high < all->list.count &&
                all->list.items[high - 1].end == all->list.items[high].start &&
                distance_to(facts, use, end) < MAX_ELEMENT_GAP && overruns(&candidate))
                report(&candidate, result);
        }
    }
}
