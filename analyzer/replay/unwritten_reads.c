/* Reads of memory that nothing has written. */
#include "analyzer/replay/access_checks.h"

#define FIRST_SHARED_MASK (SHARED_BASE / BYTES_PER_MASK)

#define FOR_EACH_MASK(mask, range)                                                                 \
    for (uint64_t(mask) = (range).start / BYTES_PER_MASK; (mask)*BYTES_PER_MASK < (range).end;     \
         (mask)++)

static uint64_t bits_of(struct range range, uint64_t mask) {
    uint64_t first = mask * BYTES_PER_MASK;
    struct range part = common_range(range, (struct range){first, first + BYTES_PER_MASK});
    return UINT64_MAX << (part.start - first) & UINT64_MAX >> (first + BYTES_PER_MASK - part.end);
}

static uint64_t written_bits(const struct unwritten_reads *reads, uint64_t mask) {
    if (mask >= FIRST_SHARED_MASK)
        return reads->shared_masks[mask - FIRST_SHARED_MASK];
    size_t place = map_get(&reads->global_index, mask);
    return place ? reads->global_masks.items[place - 1] : 0;
}

static void add_written(struct unwritten_reads *reads, struct range range) {
    range = range.start < SHARED_BASE ? range : common_range(range, reads->shared);
    if (range.start >= range.end)
        return;
    FOR_EACH_MASK (mask, range) {
        uint64_t *bits = mask >= FIRST_SHARED_MASK
                             ? &reads->shared_masks[mask - FIRST_SHARED_MASK]
                             : ITEM_OF(reads->global_masks, reads->global_index, mask);
        *bits |= bits_of(range, mask);
    }
}

static bool lacks_bytes(const struct unwritten_reads *reads, struct range range) {
    uint64_t first = range.start / BYTES_PER_MASK;
    uint64_t last = (range.end - 1) / BYTES_PER_MASK;
    for (uint64_t mask = first + 1; mask < last; mask++)
        if (written_bits(reads, mask) != UINT64_MAX)
            return true;
    return (bits_of(range, first) & ~written_bits(reads, first)) ||
           (bits_of(range, last) & ~written_bits(reads, last));
}

static bool is_all_written(struct unwritten_reads *reads, struct range range) {
    struct range *longest = &reads->longest;
    if (contains(*longest, range))
        return true;
    if (lacks_bytes(reads, range))
        return false;
    if (adjoin_or_overlap(range, *longest))
        range = hull(range, *longest);
    if (range.end - range.start > longest->end - longest->start)
        *longest = range;
    return true;
}

static bool is_any_written(const struct unwritten_reads *reads, struct range range) {
    FOR_EACH_MASK (mask, range)
        if (bits_of(range, mask) & written_bits(reads, mask))
            return true;
    return false;
}

void unwritten_begin_block(struct unwritten_reads *reads, const struct launch_facts *facts) {
    uint64_t end = facts->summary->shared.end <= MAX_SHARED_BYTES ? facts->summary->shared.end : 0;
    reads->shared = (struct range){SHARED_BASE + facts->summary->shared.start, SHARED_BASE + end};
    memset(reads->shared_masks, 0, (end + BYTES_PER_MASK - 1) / BYTES_PER_MASK * sizeof(uint64_t));
    reads->longest = (struct range){0};
    reads->global_masks.count = 0;
    map_release(&reads->global_index);
}

void unwritten_release(struct unwritten_reads *reads) {
    RELEASE(reads->global_masks);
    map_release(&reads->global_index);
    RELEASE(reads->runs);
}

static bool was_unwritten(const struct unwritten_reads *reads, const struct launch_facts *facts,
                          struct range range) {
    struct range holder = reads->shared;
    if (range.start < SHARED_BASE) {
        size_t at = ranges_find(&facts->memory.unwritten, range.start);
        holder = at < facts->memory.unwritten.list.count ? facts->memory.unwritten.list.items[at]
                                                         : (struct range){0};
    }
    return contains(holder, range);
}

/* Libraries load whole tiles and discard what they do not need, which a trace cannot show. */
static enum severity severity_of(const struct checked_block *block, uint32_t frame,
                                 uint64_t address) {
    const struct launch *launch = block->facts->launch;
    bool is_own =
        is_users_code(block->locations, frame) ||
        (address < SHARED_BASE &&
         !is_called_by_library(block->locations, launch->process->program, launch->frame));
    return is_own ? SEVERITY_WARNING : SEVERITY_INFO;
}

static void note(const struct checked_block *block, const struct access *access, unsigned lane,
                 uint64_t address) {
    struct witness witness = witness_of_lane(block, access, lane, address);
    witness.severity = severity_of(block, witness.sides[0].frame, address);
    witness.kind = "read";
    /* No race would show that an atomic was replayed before the strong write that it follows. */
    const struct site *site = usage_site(block->facts->table, access->usage);
    struct ranges *candidates = candidates_of(block->facts, block->result);
    if (candidates && address >= SHARED_BASE &&
        (site->scope || feeds_cas(block->facts->table, access->usage)))
        ranges_add(candidates, (struct range){address, address + 1});
    findings_note_single(&block->result->findings, CLASS_UNINIT, (uint8_t)space_of(address),
                         &witness);
}

static bool check_lane(const struct unwritten_reads *reads, const struct checked_block *block,
                       const struct access *access, unsigned lane, struct range range) {
    uint64_t size = range.start < SHARED_BASE ? GLOBAL_WORD_BYTES : SHARED_WORD_BYTES;
    size = access->width < size ? access->width : size;
    for (struct range word = {range.start, range.start + size}; word.end <= range.end;
         word = (struct range){word.end, word.end + size}) {
        if (was_unwritten(reads, block->facts, word) && !is_any_written(reads, word)) {
            note(block, access, lane, word.start);
            return false;
        }
    }
    return true;
}

static void check(const struct unwritten_reads *reads, const struct checked_block *block,
                  const struct access *access, uint32_t first, uint32_t end) {
    int64_t offsets[RT_WARP_LANES];
    find_lane_offsets(&access->shape, offsets);
    for (uint32_t i = first; i < end; i++) {
        uint64_t address = access->address + (uint64_t)((int64_t)access->stride * i);
        FOR_EACH_BIT (lane, access->shape.lanes) {
            uint64_t start = address + (uint64_t)offsets[lane];
            if (!check_lane(reads, block, access, lane,
                            (struct range){start, start + access->width}))
                return;
        }
    }
}

static void add_repeated_write(struct unwritten_reads *reads, const struct access *access,
                               uint64_t start, uint32_t width) {
    if ((uint64_t)llabs(access->stride) <= width) {
        add_written(reads,
                    extent_of(&(struct rt_shape){0}, start, width, access->stride, access->count));
        return;
    }
    for (uint32_t i = 0; i < access->count; i++, start += (uint64_t)(int64_t)access->stride)
        add_written(reads, (struct range){start, start + width});
}

static void add_write(struct unwritten_reads *reads, const struct access *access) {
    if (is_coalesced(access) && access->width <= UINT32_MAX / RT_WARP_LANES) {
        add_repeated_write(reads, access, access->address, access->width * RT_WARP_LANES);
        return;
    }
    int64_t offsets[RT_WARP_LANES];
    find_lane_offsets(&access->shape, offsets);
    FOR_EACH_BIT (lane, access->shape.lanes)
        add_repeated_write(reads, access, access->address + (uint64_t)offsets[lane], access->width);
}

/* A strong load may rightly look at a flag before anything has set it, and the bytes of a wgmma's
 * operand may include its padding. */
static bool needs_value(const struct site_table *table, const struct access *access) {
    const struct site *site = usage_site(table, access->usage);
    if (site->flags & RT_SITE_MATRIX)
        return false;
    if (is_atomic(site))
        return !(site->flags & RT_SITE_EXCHANGE);
    return usage_mode(access->usage) == MODE_READ &&
           (site->scope == RT_SCOPE_WEAK || feeds_cas(table, access->usage));
}

static bool is_of_interest(struct unwritten_reads *reads, const struct launch_facts *facts,
                           struct range extent) {
    if (extent.start < SHARED_BASE)
        return ranges_overlap(&facts->memory.unwritten, extent);
    extent = common_range(extent, reads->shared);
    return extent.start < extent.end && !is_all_written(reads, extent);
}

void unwritten_take_access(struct unwritten_reads *reads, const struct checked_block *block,
                           const struct access *access) {
    if (!is_of_interest(reads, block->facts, extent_of_access(access)))
        return;
    if (needs_value(block->facts->table, access)) {
        check(reads, block, access, 0, 1);
        if (!is_write(access) && distinct_repetitions(access) > 1)
            PUSH(reads->runs) = *access;
    }
    if (is_write(access))
        add_write(reads, access);
}

void unwritten_end_epoch(struct unwritten_reads *reads, const struct checked_block *block) {
    FOR_EACH (run, reads->runs)
        if (is_of_interest(reads, block->facts, extent_of_access(run)))
            check(reads, block, run, 1, run->count);
    reads->runs.count = 0;
}
