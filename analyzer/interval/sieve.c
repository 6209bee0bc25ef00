/* A cell gathers the bits of its owners' numbers and those of their complements. A bit is in both
 * once two owners have been there. */
#include "analyzer/interval/sieve.h"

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

struct grid {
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

/* False at a conflict. */
static bool mark_range(struct grid grid, uint64_t start, uint32_t width, unsigned mark) {
    uint16_t *last = &grid.cells[((start + width - 1) >> grid.shift) - grid.first];
    for (uint16_t *cell = &grid.cells[(start >> grid.shift) - grid.first]; cell <= last; cell++) {
        unsigned marks = *cell | mark;
        *cell = (uint16_t)marks;
        if ((marks & marks >> OWNER_BITS & ANY_OWNER) * (unsigned)(marks >= CONFLICTS) != 0)
            return false;
    }
    return true;
}

static bool mark_access(struct grid grid, const struct sieve_load *load,
                        const struct access *access) {
    unsigned usage = mark_of_usage(load->table, access->usage);
    int64_t offsets[RT_WARP_LANES];
    find_lane_offsets(&access->shape, offsets);
    uint64_t address = access->address;
    for (uint32_t i = 0; i < (access->stride ? access->count : 1); i++) {
        FOR_EACH_BIT (lane, access->shape.lanes) {
            unsigned owner = load->reach == REACH_WARP ? lane : access->warp;
            if (!mark_range(grid, address + (uint64_t)offsets[lane], access->width,
                            usage | mark_of_owner(owner)))
                return false;
        }
        address += (uint64_t)(int64_t)access->stride;
    }
    return true;
}

/* False if it would not pay. */
static bool lay_grid(struct sieve *sieve, const struct sieve_load *load, struct grid *grid) {
    struct range extent = {UINT64_MAX, 0};
    uint64_t alignments = MAX_CELL_BYTES;
    uint64_t marks = 0;
    uint32_t widest = 0;
    for (size_t i = 0; i < load->count; i++) {
        const struct access *access = &load->accesses[load->indexes[i]];
        struct range own = extent_of_access(access);
        if (own.start >= own.end)
            return false;
        extent = hull(extent, own);
        alignments |= access->width | access->address;
        widest = access->width > widest ? access->width : widest;
        marks += (uint64_t)access->count * RT_WARP_LANES;
    }
    grid->shift = (unsigned)__builtin_ctzll(alignments);
    grid->first = extent.start >> grid->shift;
    uint64_t cells = ((extent.end - 1) >> grid->shift) - grid->first + 1;
    if (widest >> grid->shift > MAX_CELLS_PER_LANE || cells > MAX_CELLS ||
        cells / MAX_CELLS_PER_MARK > marks)
        return false;
    RESERVE(sieve->cells, cells);
    grid->cells = memset(sieve->cells.items, 0, cells * sizeof *grid->cells);
    return true;
}

bool sieve_clears(struct sieve *sieve, const struct sieve_load *load) {
    struct grid grid;
    if (!lay_grid(sieve, load, &grid))
        return false;
    for (size_t i = 0; i < load->count; i++)
        if (!mark_access(grid, load, &load->accesses[load->indexes[i]]))
            return false;
    return true;
}
