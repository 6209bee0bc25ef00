/* The search of one interval. Accesses whose extents overlap, directly or through others, form a
 * component. Quick tests clear most components, and only the others are expanded into spans. */
#include "analyzer/interval/interval_detector.h"

#include "support/message.h"

enum {
    MANY_EXTENTS = 16,
    MIN_EXTENTS_PER_HULL = 4,
};

struct comparison {
    struct interval_detector *detector;
    enum reach reach;
};

static const struct access *access_at(const struct interval_detector *detector, uint32_t time) {
    return &detector->accesses.list.items[time];
}

static bool is_ordered(void *context, const struct span *earlier, const struct span *later) {
    const struct comparison *comparison = context;
    const struct small_clock *clocks = comparison->detector->clocks.items;
    const struct access *access = access_at(comparison->detector, later->time);
    uint32_t clock = comparison->reach == REACH_WARP ? clocks[access->lane_clocks].of[later->owner]
                                                     : access->warp_clock;
    assert(earlier->time <= later->time);
    return earlier->time < clocks[clock].of[earlier->owner];
}

/* Whether the writer's warp had passed the reading line in this interval. */
static bool reads_before_writing(const struct interval_detector *detector, const struct span *write,
                                 struct party reader) {
    const struct site_table *table = detector->block.facts->table;
    for (uint32_t time = 0; time < write->time; time++) {
        const struct access *access = access_at(detector, time);
        struct party party = usage_party(table, access->usage);
        if (access->warp == access_at(detector, write->time)->warp && is_same_party(party, reader))
            return true;
    }
    return false;
}

static void found(void *context, const struct span *a, const struct span *b, uint64_t address) {
    const struct comparison *comparison = context;
    struct interval_detector *detector = comparison->detector;
    const struct checked_block *block = &detector->block;
    struct race race = {
        .facts = block->facts,
        .reach = comparison->reach,
        .spans = {a, b},
        .blocks = {block->index, block->index},
        .address = address,
        .same_lanes =
            access_at(detector, a->time)->shape.lanes == access_at(detector, b->time)->shape.lanes,
        .candidates = candidates_of(block->facts, block->result),
    };
    struct witness *witness = note_race(&block->result->findings, &race);
    if (!witness)
        return;
    if (!witness->sides[1].party.writes &&
        reads_before_writing(detector, race.spans[0], witness->sides[1].party))
        turn_into_war(witness);
    const struct heap_allocation *holder = heap_find(&detector->heap, witness->address);
    if (holder) {
        witness->address += holder->address - holder->alias;
        witness->heap_start = holder->address;
        witness->heap_size = holder->size;
        witness->heap_frame = holder->frame;
    }
}

static bool has_one_lane(const struct access *access) {
    return !(access->shape.lanes & (access->shape.lanes - 1));
}

/* Never negative. A division is slow, and seldom needed. */
static int64_t modulo(int64_t value, int64_t period) {
    return period & (period - 1) ? (value % period + period) % period : value & (period - 1);
}

/* Whether memory falls into stripes, of which each lane accesses only every 32nd. */
static bool lanes_keep_to_stripes(const struct interval_detector *detector) {
    const struct access *first = access_at(detector, detector->component.items[0]);
    for (size_t i = 1; has_one_lane(first) && i < detector->component.count; i++)
        first = access_at(detector, detector->component.items[i]);
    int64_t stripe = first->shape.lane_stride;
    int64_t period = stripe * RT_WARP_LANES;
    int64_t lowest = INT64_MAX;
    int64_t highest = INT64_MIN;
    FOR_EACH (time, detector->component) {
        const struct access *access = access_at(detector, *time);
        if (stripe <= 0 || (!has_one_lane(access) &&
                            (access->shape.offsets || access->shape.lane_stride != stripe)))
            return false;
        int lanes_apart = __builtin_ctz(access->shape.lanes) - __builtin_ctz(first->shape.lanes);
        int64_t start = (int64_t)(access->address - first->address) - lanes_apart * stripe;
        start = start < -stripe || start > stripe ? modulo(start + stripe, period) - stripe : start;
        int64_t travel = access->count > 1 && modulo(access->stride, period)
                             ? (int64_t)access->stride * (access->count - 1)
                             : 0;
        int64_t end = start + (travel > 0 ? travel : 0) + access->width;
        start += travel < 0 ? travel : 0;
        lowest = start < lowest ? start : lowest;
        highest = end > highest ? end : highest;
    }
    return highest <= lowest + stripe;
}

static int compare_times(const void *left, const void *right) {
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

/* Whether each lane's address lies beyond the bytes of the one before it. */
static bool lanes_ascend(const struct access *access) {
    int64_t offsets[RT_WARP_LANES];
    find_lane_offsets(&access->shape, offsets);
    int64_t end = INT64_MIN;
    FOR_EACH_BIT (lane, access->shape.lanes) {
        if (offsets[lane] < end)
            return false;
        end = offsets[lane] + access->width;
    }
    return distinct_repetitions(access) == 1;
}

static bool lanes_keep_apart(const struct interval_detector *detector) {
    return lanes_keep_to_stripes(detector) ||
           (detector->component.count == 1 &&
            lanes_ascend(access_at(detector, detector->component.items[0])));
}

static void check_component(struct interval_detector *detector, enum reach reach) {
    uint32_t owners = 0;
    uint32_t modes = 0;
    FOR_EACH (time, detector->component) {
        const struct access *access = access_at(detector, *time);
        owners |= reach == REACH_WARP ? access->shape.lanes : 1U << access->warp;
        modes |= 1U << usage_mode(access->usage);
    }
    if (!(owners & (owners - 1)) || modes == 1U << MODE_READ ||
        (reach == REACH_WARP && lanes_keep_apart(detector)))
        return;
    uint32_t scalars = 0;
    bool has_order = false;
    const struct site_table *table = detector->block.facts->table;
    FOR_EACH (time, detector->component) {
        const struct access *access = access_at(detector, *time);
        scalars |= 1U << scalar_of(usage_site(table, access->usage)) >> 1;
        has_order |= (reach == REACH_WARP ? access->lane_clocks : access->warp_clock) != 0;
    }
    /* Both of these take it that atomics cannot race with each other. */
    if (!(scalars & (scalars - 1)) &&
        (modes == 1U << MODE_ATOMIC ||
         prefilter_clears(&detector->prefilter, table, detector->accesses.list.items,
                          detector->component.items, detector->component.count, reach)))
        return;
    if (has_order)
        SORT(detector->component, compare_times);
    detector->spans.list.count = 0;
    FOR_EACH (time, detector->component) {
        const struct access *access = access_at(detector, *time);
        if (reach == REACH_WARP)
            add_lane_spans(&detector->spans, access, *time, !has_order);
        else
            add_joint_spans(&detector->spans, access, *time, access->warp);
    }
    struct comparison comparison = {detector, reach};
    struct overlap_handler handler = {table, &comparison, found, is_ordered};
    if (has_order)
        find_unordered_overlaps(&detector->search, &detector->spans, 0, &handler);
    else
        find_overlaps(&detector->search, &detector->spans, &handler);
}

static void note_conflict(void *context, const struct span *a, const struct span *b,
                          uint64_t address) {
    (void)a, (void)b, (void)address;
    *(bool *)context = true;
}

/* By the hull of what each warp does at each site. Those are far fewer than the extents. */
static bool warps_keep_apart(struct interval_detector *detector) {
    const struct site_table *table = detector->block.facts->table;
    struct spans *hulls = &detector->spans;
    hulls->list.count = 0;
    FOR_EACH (extent, detector->extents.list) {
        size_t *place = &detector->hull_of_site.items[usage_site_index(extent->usage)];
        struct span *last = *place < hulls->list.count ? &hulls->list.items[*place] : NULL;
        if (last && last->usage == extent->usage && last->owner == extent->owner) {
            last->start = extent->start < last->start ? extent->start : last->start;
            last->end = extent->end > last->end ? extent->end : last->end;
            continue;
        }
        *place = hulls->list.count;
        PUSH(hulls->list) = *extent;
    }
    bool has_conflict = hulls->list.count > detector->extents.list.count / MIN_EXTENTS_PER_HULL;
    if (!has_conflict)
        find_overlaps(&detector->search, hulls,
                      &(struct overlap_handler){table, &has_conflict, note_conflict});
    return !has_conflict;
}

/* Quick tests of all the extents at once, which spare sorting them. */
static bool owners_keep_apart(struct interval_detector *detector, enum reach reach) {
    if (detector->extents.list.count < MANY_EXTENTS)
        return false;
    if (reach != REACH_WARP)
        return warps_keep_apart(detector);
    detector->component.count = 0;
    FOR_EACH (extent, detector->extents.list)
        PUSH(detector->component) = extent->time;
    return lanes_keep_to_stripes(detector);
}

/* Leaves out the reads that lie beyond all writes. */
static void gather_extents(struct interval_detector *detector, size_t first, struct range written) {
    const struct accesses *accesses = &detector->accesses;
    RESERVE(detector->extents.list, accesses->list.count - first);
    struct span *next = detector->extents.list.items;
    for (size_t time = first; time < accesses->list.count; time++) {
        const struct access *access = &accesses->list.items[time];
        if (space_of(access->address) != space_of(written.start) || !access->count)
            continue;
        struct range extent = extent_of_access(access);
        if (overlap(extent, written))
            *next++ = (struct span){extent.start, extent.end, access->warp, access->usage,
                                    (uint32_t)time};
    }
    detector->extents.list.count = (size_t)(next - detector->extents.list.items);
}

static void check_components(struct interval_detector *detector, enum reach reach) {
    sort_spans(&detector->search, &detector->extents);
    detector->component.count = 0;
    uint64_t component_end = 0;
    FOR_EACH (extent, detector->extents.list) {
        if (detector->component.count && extent->start >= component_end) {
            check_component(detector, reach);
            detector->component.count = 0;
        }
        PUSH(detector->component) = extent->time;
        component_end = extent->end > component_end ? extent->end : component_end;
    }
    if (detector->component.count)
        check_component(detector, reach);
}

void find_races_within_block(struct interval_detector *detector, size_t first, enum reach reach) {
    struct range written[] = {{UINT64_MAX, 0}, {UINT64_MAX, 0}}; /* Global, and shared. */
    for (size_t time = first; time < detector->accesses.list.count; time++) {
        const struct access *access = &detector->accesses.list.items[time];
        struct range *own = &written[access->address >= SHARED_BASE];
        if (is_write(access) && access->count)
            *own = hull(*own, extent_of_access(access));
    }
    for (size_t space = 0; space < COUNT_OF(written); space++) {
        if (!written[space].end)
            continue;
        gather_extents(detector, first, written[space]);
        if (!owners_keep_apart(detector, reach))
            check_components(detector, reach);
    }
}
