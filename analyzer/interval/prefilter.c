/* A cell gathers the bits of its owners' numbers and those of their complements. A bit is in both
 * once two owners have been there. */
#include "analyzer/interval/prefilter.h"

#include <limits.h>

enum {
    OWNER_BITS = 5,
    ANY_OWNER = (1 << OWNER_BITS) - 1,
    READS = 1 << 2 * OWNER_BITS,
    ATOMICS = READS << 1,
    CONFLICTS = READS | ATOMICS, /* A plain write is both. */

    /* Beyond these, spans are cheaper. */
    MAX_CELL_BYTES = 16,
    MAX_CELLS_PER_LANE = 8,
    MAX_CELLS_PER_MARK = 256,
    MAX_CELLS = 1 << 18,
};

struct cell_map {
    uint16_t *cells;
    uint64_t first; /* The address of the first cell, without its low bits. */
    unsigned shift;
};

static unsigned mark_of_usage(const struct site_table *table, uint32_t usage) {
    if (usage_mode(usage) == MODE_READ)
        return READS;
    bool is_strong = usage_site(table, usage)->scope >= RT_SCOPE_BLOCK;
    return usage_mode(usage) == MODE_ATOMIC && is_strong ? ATOMICS : CONFLICTS;
}

static unsigned mark_of_owner(unsigned owner) {
    return owner << OWNER_BITS | (owner ^ ANY_OWNER);
}

static unsigned is_conflict(unsigned marks) {
    return (marks & marks >> OWNER_BITS & ANY_OWNER) * (unsigned)(marks >= CONFLICTS);
}

/* These three are false at a conflict. */
static bool mark_range(struct cell_map map, uint64_t start, uint32_t width, unsigned mark) {
    uint16_t *last = &map.cells[((start + width - 1) >> map.shift) - map.first];
    for (uint16_t *cell = &map.cells[(start >> map.shift) - map.first]; cell <= last; cell++) {
        unsigned marks = *cell | mark;
        *cell = (uint16_t)marks;
        if (is_conflict(marks))
            return false;
    }
    return true;
}

/* For the usual access, in which each lane of the warp fills one cell. */
static bool mark_cells(uint16_t *first, const int64_t offsets[RT_WARP_LANES], unsigned shift,
                       unsigned mark, unsigned mark_of_lanes) {
    unsigned conflicts = 0;
#pragma GCC unroll 32
    for (unsigned lane = 0; lane < RT_WARP_LANES; lane++) {
        uint16_t *cell = first + (offsets[lane] >> shift);
        unsigned marks = *cell | mark | (mark_of_owner(lane) & mark_of_lanes);
        *cell = (uint16_t)marks;
        conflicts |= is_conflict(marks);
    }
    return !conflicts;
}

static bool fills_cells(const struct access *access, const int64_t offsets[RT_WARP_LANES],
                        unsigned shift) {
    if (access->shape.lanes != UINT32_MAX || access->width != 1U << shift)
        return false;
    int64_t bits = access->stride;
    for (unsigned lane = 0; lane < RT_WARP_LANES; lane++)
        bits |= offsets[lane];
    return !((uint64_t)bits & (access->width - 1));
}

static bool mark_access(struct cell_map map, const struct access *access, unsigned usage,
                        enum reach reach) {
    int64_t offsets[RT_WARP_LANES];
    find_lane_offsets(&access->shape, offsets);
    uint64_t address = access->address;
    bool is_usual = fills_cells(access, offsets, map.shift);
    for (uint32_t i = 0; i < distinct_repetitions(access); i++) {
        if (is_usual &&
            !mark_cells(&map.cells[(address >> map.shift) - map.first], offsets, map.shift,
                        usage | (reach == REACH_WARP ? 0 : mark_of_owner(access->warp)),
                        reach == REACH_WARP ? UINT_MAX : 0))
            return false;
        FOR_EACH_BIT (lane, is_usual ? 0 : access->shape.lanes) {
            unsigned owner = reach == REACH_WARP ? lane : access->warp;
            if (!mark_range(map, address + (uint64_t)offsets[lane], access->width,
                            usage | mark_of_owner(owner)))
                return false;
        }
        address += (uint64_t)(int64_t)access->stride;
    }
    return true;
}

bool prefilter_clears(struct prefilter *prefilter, const struct site_table *table,
                      const struct access *accesses, const uint32_t *indexes, size_t count,
                      enum reach reach) {
    struct range extent = {UINT64_MAX, 0};
    uint64_t alignments = MAX_CELL_BYTES;
    uint64_t marks = 0;
    uint32_t widest = 0;
    for (size_t i = 0; i < count; i++) {
        const struct access *access = &accesses[indexes[i]];
        struct range own = extent_of_access(access);
        if (own.start >= own.end)
            return false;
        extent = hull(extent, own);
        alignments |= access->width | access->address;
        widest = access->width > widest ? access->width : widest;
        marks += (uint64_t)access->count * RT_WARP_LANES;
    }
    struct cell_map map = {.shift = (unsigned)__builtin_ctzll(alignments)};
    map.first = extent.start >> map.shift;
    uint64_t cells = ((extent.end - 1) >> map.shift) - map.first + 1;
    if (widest >> map.shift > MAX_CELLS_PER_LANE || cells > MAX_CELLS ||
        cells / MAX_CELLS_PER_MARK > marks)
        return false;
    RESERVE(prefilter->cells, cells);
    map.cells = memset(prefilter->cells.items, 0, cells * sizeof *map.cells);
    for (size_t i = 0; i < count; i++) {
        const struct access *access = &accesses[indexes[i]];
        if (!mark_access(map, access, mark_of_usage(table, access->usage), reach))
            return false;
    }
    return true;
}
