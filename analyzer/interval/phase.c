#include "analyzer/interval/phase.h"

#include "analyzer/accesses/compaction.h"
#include "analyzer/interval/within_block.h"
#include "analyzer/model/footprint.h"

void block_result_release(struct block_result *result) {
    findings_release(&result->findings);
    RELEASE(result->exports.list);
    RELEASE(result->suspects.list);
    result->gaps = 0;
}

static void restart(struct phase *phase) {
    phase->accesses.list.count = phase->window = phase->segment = 0;
    phase->lane_clocks = 0;
    phase->warp_clocks = (struct clock){0};
    clocks_reset(&phase->clocks);
}

void phase_begin_block(struct phase *phase, const struct launch_facts *facts,
                       const struct block *block, struct block_result *result) {
    phase->block = block;
    phase->result = result;
    phase->facts = facts;
    phase->suspects = facts->summary->sync >= SYNC_FLAGS ? &result->suspects : NULL;
    phase->number = 0;
    phase->exports.list.count = 0;
    phase->compacted_exports = 0;
    while (phase->last_of_site.count < facts->table->sites.count)
        PUSH(phase->last_of_site) = 0;
    heap_reset(&phase->heap);
    restart(phase);
}

/* Joins again what the recorder had to split, at the end of a page or for lack of entries. */
static bool extend_last(struct phase *phase, uint32_t site, const struct access *run) {
    size_t place = phase->last_of_site.items[site];
    if (place <= phase->segment || place > phase->accesses.list.count)
        return false;
    struct access *last = &phase->accesses.list.items[place - 1];
    return last->usage == run->usage && last->width == run->width &&
           last->shape.lanes == run->shape.lanes && last->shape.offsets == run->shape.offsets &&
           last->shape.lane_stride == run->shape.lane_stride && extend_access(last, run);
}

bool may_race(const struct launch_facts *facts, const struct access *access) {
    const struct site *site = usage_site(facts->table, access->usage);
    unsigned flags = usage_mode(access->usage) == MODE_READ ? RT_ACCESS_READ : RT_ACCESS_WRITE;
    return !is_part_of_atomic(facts->table, access->usage) &&
           (access->address >= SHARED_BASE ||
            footprint_may_conflict(&facts->summary->footprint, footprint_part_of(site, flags),
                                   extent_of_access(access)));
}

void phase_add_access(struct phase *phase, struct access access) {
    if (!may_race(phase->facts, &access))
        return;
    uint32_t site_index = usage_site_index(access.usage);
    access.lane_clocks = phase->lane_clocks;
    access.warp_clock = phase->warp_clocks.of[access.warp];
    if (access.address < SHARED_BASE && heap_may_hold(&phase->heap, extent_of_access(&access))) {
        heap_add_access(&phase->heap, &phase->accesses, &access, phase->number);
    } else if (!extend_last(phase, site_index, &access)) {
        PUSH(phase->accesses.list) = access;
        phase->last_of_site.items[site_index] = phase->accesses.list.count;
    }
}

struct witness witness_of_thread(const struct phase *phase, uint32_t site, uint32_t thread) {
    const struct launch *launch = phase->block->launch;
    struct side side = {.block = phase->block->index, .thread = thread, .launch = launch};
    if (site != NO_SITE) {
        side.party.location = phase->facts->table->sites.items[site].location;
        side.frame = phase->facts->table->sites.items[site].frame;
    }
    return (struct witness){SEVERITY_ERROR, .launch = launch, .sides = {side}};
}

struct witness witness_of_lane(const struct phase *phase, const struct access *access,
                               unsigned lane, uint64_t address) {
    struct witness witness = witness_of_thread(phase, usage_site_index(access->usage),
                                               access->warp * RT_WARP_LANES + lane);
    witness.address = address % SHARED_BASE;
    return witness;
}

void phase_end_segment(struct phase *phase) {
    merge_unrolled(&phase->accesses, phase->segment, phase->facts->table);
    phase->segment = phase->accesses.list.count;
}

void phase_join_lanes(struct phase *phase, uint32_t lanes) {
    size_t now = phase->accesses.list.count;
    if (now > phase->window)
        phase->lane_clocks =
            clocks_join_kept(&phase->clocks, phase->lane_clocks, lanes, (uint32_t)now);
}

void phase_end_window(struct phase *phase) {
    phase_end_segment(phase);
    find_races_within_block(phase, phase->window, REACH_WARP);
    phase->window = phase->accesses.list.count;
    phase->lane_clocks = 0;
}

void phase_join_warps(struct phase *phase, uint32_t warps) {
    clocks_join(&phase->clocks, &phase->warp_clocks, warps, (uint32_t)phase->accesses.list.count);
}

void phase_export(struct phase *phase, const struct access *access) {
    const struct launch *launch = phase->block->launch;
    if (launch->layout.blocks == 1 || !access->count || access->address >= HEAP_BASE)
        return;
    add_joint_spans(&phase->exports, access, 0, phase->block->index);
    compact_grown_spans(&phase->search, &phase->exports, &phase->compacted_exports,
                        phase->facts->table);
}

void phase_end(struct phase *phase) {
    find_races_within_block(phase, 0, REACH_BLOCK);
    FOR_EACH (access, phase->accesses.list)
        phase_export(phase, access);
    phase->number++;
    restart(phase);
}

void phase_end_block(struct phase *phase) {
    phase_end(phase);
    compact_spans(&phase->search, &phase->exports, phase->facts->table);
    struct spans *kept = &phase->result->exports;
    if (phase->exports.list.count)
        RESERVE(kept->list, kept->list.count + phase->exports.list.count);
    FOR_EACH (span, phase->exports.list)
        PUSH(kept->list) = *span;
}

void phase_release(struct phase *phase) {
    RELEASE(phase->accesses.list);
    RELEASE(phase->accesses.tiles);
    RELEASE(phase->clocks.list);
    heap_release(&phase->heap);
    RELEASE(phase->sieve.cells);
    overlap_search_release(&phase->search);
    RELEASE(phase->exports.list);
    RELEASE(phase->extents.list);
    RELEASE(phase->spans.list);
    RELEASE(phase->cluster);
    RELEASE(phase->last_of_site);
}
