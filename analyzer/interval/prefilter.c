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

/* Not 0 at a conflict. */
static inline unsigned is_conflict(unsigned marks) {
    return marks >= CONFLICTS ? marks & marks >> OWNER_BITS & ANY_OWNER : 0;
}

static inline unsigned mark_cell(uint16_t *cell, unsigned mark) {
    unsigned marks = *cell | mark;
    *cell = (uint16_t)marks;
    return is_conflict(marks);
}

/* What the lanes of one repetition mark. */
struct marking {
    int64_t offsets[RT_WARP_LANES];
    unsigned mark;
    unsigned mark_of_lanes; /* All ones if they are the owners, and otherwise 0. */
    uint32_t lanes, width;
};

/* These four are false at a conflict. */
static bool mark_ranges(struct cell_map map, uint64_t address, const struct marking *marking) {
    unsigned conflicts = 0;
    FOR_EACH_BIT (lane, marking->lanes) {
        uint64_t start = address + (uint64_t)marking->offsets[lane];
        unsigned mark = marking->mark | (mark_of_owner(lane) & marking->mark_of_lanes);
        uint16_t *cell = &map.cells[(start >> map.shift) - map.first];
        uint16_t *last = &map.cells[((start + marking->width - 1) >> map.shift) - map.first];
        do
            conflicts |= mark_cell(cell, mark);
        while (cell++ < last);
    }
    return !conflicts;
}

/* For the usual access, in which each lane of the warp fills one cell. */
static ALWAYS_INLINE bool mark_cells(uint16_t *first, const int64_t offsets[RT_WARP_LANES],
                                     unsigned shift, unsigned mark, unsigned mark_of_lanes) {
    unsigned conflicts = 0;
#pragma GCC unroll 32
    for (unsigned lane = 0; lane < RT_WARP_LANES; lane++)
        conflicts |= mark_cell(first + (offsets[lane] >> shift),
                               mark | (mark_of_owner(lane) & mark_of_lanes));
    return !conflicts;
}

/* Likewise, if those follow each other. */
static bool mark_row(uint16_t *first, unsigned mark, unsigned mark_of_lanes) {
    uint16_t conflicts = 0;
    for (uint16_t lane = 0; lane < (uint16_t)RT_WARP_LANES; lane++) {
        uint16_t marks = first[lane] |= (uint16_t)(mark | (mark_of_owner(lane) & mark_of_lanes));
        conflicts |= (uint16_t)(marks & marks >> OWNER_BITS & ANY_OWNER & -(marks >= CONFLICTS));
    }
    return !conflicts;
}

static bool fills_cells(const struct access *access, const struct marking *marking,
                        unsigned shift) {
    if (marking->lanes != UINT32_MAX || access->width != 1U << shift)
        return false;
    int64_t bits = access->stride;
    FOR_ALL_LANES (lane)
        bits |= marking->offsets[lane];
    return !((uint64_t)bits & (access->width - 1));
}

static bool mark_access(struct cell_map map, const struct access *access, unsigned usage,
                        enum reach reach) {
    struct marking marking;
    marking.mark = usage | (reach == REACH_WARP ? 0 : mark_of_owner(access->warp));
    marking.mark_of_lanes = reach == REACH_WARP ? UINT_MAX : 0;
    marking.lanes = lanes_that_stand_for_all(&access->shape);
    marking.width = access->width;
    bool is_row = is_coalesced(access) && access->width == 1U << map.shift &&
                  !((uint32_t)access->stride & (access->width - 1));
    if (!is_row)
        find_lane_offsets(&access->shape, marking.offsets);
    bool is_usual = !is_row && fills_cells(access, &marking, map.shift);
    bool is_clear = true;
    uint64_t address = access->address;
    for (uint32_t i = 0; is_clear && i < distinct_repetitions(access); i++) {
        uint16_t *first = &map.cells[(address >> map.shift) - map.first];
        if (is_row)
            is_clear = mark_row(first, marking.mark, marking.mark_of_lanes);
        else if (!is_usual)
            is_clear = mark_ranges(map, address, &marking);
        else if (reach == REACH_WARP)
            is_clear = mark_cells(first, marking.offsets, map.shift, marking.mark, UINT_MAX);
        else
            is_clear = mark_cells(first, marking.offsets, map.shift, marking.mark, 0);
        address += (uint64_t)(int64_t)access->stride;
    }
    return is_clear;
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
