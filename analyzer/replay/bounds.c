#include "analyzer/replay/access_checks.h"

/* The first byte of `range` that the access may not use, or else its end. */
static uint64_t first_invalid_byte(const struct checked_block *block, const struct access *access,
                                   struct range range) {
    const struct launch_facts *facts = block->facts;
    if (access->address < SHARED_BASE) {
        size_t at = ranges_find(&facts->memory.unallocated, range.start);
        bool is_invalid = at < facts->memory.unallocated.list.count &&
                          overlap(facts->memory.unallocated.list.items[at], range);
        return is_invalid ? common_range(facts->memory.unallocated.list.items[at], range).start
                          : range.end;
    }
    struct range own = {SHARED_BASE + facts->summary->shared.start,
                        SHARED_BASE + facts->summary->shared.end};
    if (facts->summary->shared.end && range.end > own.end)
        return range.start > own.end ? range.start : own.end;
    /* What lies before is kept for the toolkit, whose code may use it. */
    bool takes_reserved =
        range.start < own.start &&
        is_users_code(block->locations, usage_site(facts->table, access->usage)->frame);
    return takes_reserved ? range.start : range.end;
}

static void note(const struct checked_block *block, const struct access *access, unsigned lane,
                 uint64_t address) {
    struct witness witness = witness_of_lane(block, access, lane, address);
    witness.sides[0].party.writes = is_write(access);
    witness.kind = witness.sides[0].party.writes ? "write" : "read";
    findings_note_single(&block->result->findings, CLASS_BOUNDS, (uint8_t)space_of(address),
                         &witness);
}

void check_bounds(const struct checked_block *block, const struct access *access) {
    if (block->facts->memory.allocations.list.count && access->address < SHARED_BASE)
        gather_uses(block, access);
    struct range extent = extent_of_access(access);
    if (first_invalid_byte(block, access, extent) == extent.end)
        return;
    for (uint32_t i = 0; i < distinct_repetitions(access); i++) {
        FOR_EACH_BIT (lane, access->shape.lanes) {
            struct range range = range_of_lane(access, lane, i);
            uint64_t invalid = first_invalid_byte(block, access, range);
            if (invalid != range.end) {
                note(block, access, lane, invalid);
                return;
            }
        }
    }
}
