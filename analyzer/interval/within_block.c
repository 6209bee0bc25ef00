/* Accesses whose extents overlap form a cluster. Most clusters are harmless at a glance; only the
 * others are expanded into spans. */
#include "analyzer/interval/within_block.h"

#include "analyzer/accesses/races.h"
#include "analyzer/accesses/unordered_overlaps.h"

struct level {
    struct phase *phase;
    enum reach reach;
};

static const struct access *access_at(const struct phase *phase, uint32_t time) {
    return &phase->accesses.list.items[time];
}

static bool is_ordered(void *context, const struct span *earlier, const struct span *later) {
    const struct level *level = context;
    const struct clocks *clocks = &level->phase->clocks;
    const struct access *access = access_at(level->phase, later->time);
    uint32_t clock = level->reach == REACH_WARP
                         ? clock_entry(clocks, access->lane_clocks, later->owner)
                         : access->warp_clock;
    return earlier->time < clock_entry(clocks, clock, earlier->owner);
}

/* Whether the writer's warp had passed the reading line in this phase. */
static bool reads_before_writing(const struct phase *phase, const struct span *write,
                                 struct party reader) {
    const struct site_table *table = phase->facts->table;
    for (uint32_t time = 0; time < write->time; time++) {
        const struct access *access = access_at(phase, time);
        struct party party = usage_party(table, access->usage);
        if (access->warp == access_at(phase, write->time)->warp && is_same_party(party, reader))
            return true;
    }
    return false;
}

static void found(void *context, const struct span *a, const struct span *b, uint64_t address) {
    const struct level *level = context;
    struct phase *phase = level->phase;
    struct race race = {
        .facts = phase->facts,
        .reach = level->reach,
        .spans = {a, b},
        .blocks = {phase->block->index, phase->block->index},
        .address = address,
        .same_lanes =
            access_at(phase, a->time)->shape.lanes == access_at(phase, b->time)->shape.lanes,
        .suspects = phase->suspects,
    };
    struct witness *witness = note_race(&phase->result->findings, &race);
    if (!witness)
        return;
    if (!witness->sides[1].party.writes &&
        reads_before_writing(phase, race.spans[0], witness->sides[1].party))
        turn_into_war(witness);
    const struct heap_allocation *holder = heap_find_alias(&phase->heap, witness->address);
    if (holder) {
        witness->address += holder->address - holder->alias;
        witness->heap_start = holder->address;
        witness->heap_size = holder->size;
        witness->heap_frame = holder->frame;
    }
}

/* Whether memory falls into stripes, of which each lane touches only every 32nd. */
static bool lanes_keep_to_stripes(const struct phase *phase) {
    const struct access *first = access_at(phase, phase->cluster.items[0]);
    int64_t stripe = first->shape.lane_stride;
    int64_t period = stripe * RT_WARP_LANES;
    int64_t lowest = INT64_MAX;
    int64_t highest = INT64_MIN;
    FOR_EACH (time, phase->cluster) {
        const struct access *access = access_at(phase, *time);
        if (stripe <= 0 || access->shape.offsets || access->shape.lane_stride != stripe)
            return false;
        int lanes_apart = __builtin_ctz(access->shape.lanes) - __builtin_ctz(first->shape.lanes);
        int64_t start = (int64_t)(access->address - first->address) - lanes_apart * stripe;
        if (start < -stripe || start > stripe)
            start = ((start + stripe) % period + period) % period - stripe;
        int64_t travel = access->count > 1 && access->stride % period != 0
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

static bool passes_sieve(struct phase *phase, enum reach reach) {
    struct sieve_load load = {phase->facts->table, phase->accesses.list.items, phase->cluster.items,
                              phase->cluster.count, reach};
    return sieve_clears(&phase->sieve, &load);
}

static void check_cluster(struct phase *phase, enum reach reach) {
    uint32_t owners = 0;
    uint32_t modes = 0;
    bool has_order = false;
    FOR_EACH (time, phase->cluster) {
        const struct access *access = access_at(phase, *time);
        owners |= reach == REACH_WARP ? access->shape.lanes : 1U << access->warp;
        modes |= 1U << usage_mode(access->usage);
        has_order |= (reach == REACH_WARP ? access->lane_clocks : access->warp_clock) != 0;
    }
    if (!(owners & (owners - 1)) || modes == 1U << MODE_READ || modes == 1U << MODE_ATOMIC ||
        (reach == REACH_WARP && lanes_keep_to_stripes(phase)) || passes_sieve(phase, reach))
        return;
    if (has_order)
        SORT(phase->cluster, compare_times);
    phase->spans.list.count = 0;
    FOR_EACH (time, phase->cluster) {
        const struct access *access = access_at(phase, *time);
        if (reach == REACH_WARP)
            add_lane_spans(&phase->spans, access, *time, !has_order);
        else
            add_joint_spans(&phase->spans, access, *time, access->warp);
    }
    struct level level = {phase, reach};
    struct overlap_handler handler = {phase->facts->table, &level, found, is_ordered};
    if (has_order)
        find_unordered_overlaps(&phase->search, &phase->spans, &handler);
    else
        find_overlaps(&phase->search, &phase->spans, &handler);
}

/* Leaves out the reads that lie beyond all writes. */
static void gather_extents(struct phase *phase, size_t first) {
    struct range written = {UINT64_MAX, 0};
    for (size_t time = first; time < phase->accesses.list.count; time++) {
        const struct access *access = &phase->accesses.list.items[time];
        if (access->count && usage_mode(access->usage) != MODE_READ)
            written = hull(written, extent_of_access(access));
    }
    phase->extents.list.count = 0;
    for (size_t time = first; written.end && time < phase->accesses.list.count; time++) {
        const struct access *access = &phase->accesses.list.items[time];
        struct range extent = access->count ? extent_of_access(access) : (struct range){0};
        if (overlap(extent, written))
            PUSH(phase->extents.list) =
                (struct span){extent.start, extent.end, .time = (uint32_t)time};
    }
}

void find_races_within_block(struct phase *phase, size_t first, enum reach reach) {
    gather_extents(phase, first);
    sort_spans(&phase->extents, &phase->search.scratch);
    phase->cluster.count = 0;
    uint64_t cluster_end = 0;
    FOR_EACH (extent, phase->extents.list) {
        if (phase->cluster.count && extent->start >= cluster_end) {
            check_cluster(phase, reach);
            phase->cluster.count = 0;
        }
        PUSH(phase->cluster) = extent->time;
        cluster_end = extent->end > cluster_end ? extent->end : cluster_end;
    }
    if (phase->cluster.count)
        check_cluster(phase, reach);
}
