#include "analyzer/replay/bounds.h"

/* The first byte of `range` that the access has no right to, or else its end. */
static uint64_t first_stray_byte(const struct phase *phase, const struct access *access,
                                 struct range range) {
    const struct launch_facts *facts = phase->facts;
    if (access->address < SHARED_BASE) {
        size_t at = ranges_find(&facts->memory.unallocated, range.start);
        bool strays = at < facts->memory.unallocated.list.count &&
                      overlap(facts->memory.unallocated.list.items[at], range);
        return strays ? common_range(facts->memory.unallocated.list.items[at], range).start
                      : range.end;
    }
    struct range own = {SHARED_BASE + facts->summary->shared.start,
                        SHARED_BASE + facts->summary->shared.end};
    if (facts->summary->shared.end && range.end > own.end)
        return range.start > own.end ? range.start : own.end;
    /* What lies before is kept for the toolkit, whose code may use it. */
    bool takes_reserved =
        range.start < own.start &&
        is_users_code(phase->locations, usage_site(facts->table, access->usage)->frame);
    return takes_reserved ? range.start : range.end;
}

static void note(const struct phase *phase, const struct access *access, unsigned lane,
                 uint64_t address) {
    struct witness witness = witness_of_lane(phase, access, lane, address);
    witness.sides[0].party.writes = usage_mode(access->usage) != MODE_READ;
    witness.kind = witness.sides[0].party.writes ? "write" : "read";
    findings_note_single(&phase->result->findings, CLASS_BOUNDS, (uint8_t)space_of(address),
                         &witness);
}

void check_bounds(const struct phase *phase, const struct access *access) {
    struct range extent = extent_of_access(access);
    if (first_stray_byte(phase, access, extent) == extent.end)
        return;
    for (uint32_t i = 0; i < (access->stride ? access->count : 1); i++) {
        FOR_EACH_BIT (lane, access->shape.lanes) {
            struct range range = range_of_lane(access, lane, i);
            uint64_t stray = first_stray_byte(phase, access, range);
            if (stray != range.end) {
                note(phase, access, lane, stray);
                return;
            }
        }
    }
}
