#include "analyzer/replay/unwritten_reads.h"

void unwritten_begin_block(struct unwritten_reads *reads, const struct launch_facts *facts) {
    uint64_t end = facts->summary->shared.end <= MAX_SHARED_BYTES ? facts->summary->shared.end : 0;
    reads->shared = (struct range){SHARED_BASE + facts->summary->shared.start, SHARED_BASE + end};
    written_reset(&reads->written, end);
}

void unwritten_release(struct unwritten_reads *reads) {
    written_release(&reads->written);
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
static enum severity severity_of(const struct phase *phase, uint32_t frame, uint64_t address) {
    const struct launch *launch = phase->block->launch;
    bool is_own =
        is_users_code(phase->locations, frame) ||
        (address < SHARED_BASE &&
         !is_called_by_library(phase->locations, launch->process->program, launch->frame));
    return is_own ? SEVERITY_WARNING : SEVERITY_INFO;
}

static void note(const struct phase *phase, const struct access *access, unsigned lane,
                 uint64_t address) {
    struct witness witness = witness_of_lane(phase, access, lane, address);
    witness.severity = severity_of(phase, witness.sides[0].frame, address);
    witness.kind = "read";
    /* No race would show that an atomic was replayed before the strong write that it follows. */
    const struct site *site = usage_site(phase->facts->table, access->usage);
    if (phase->suspects && address >= SHARED_BASE &&
        (site->scope || feeds_cas(phase->facts->table, access->usage)))
        ranges_add(phase->suspects, (struct range){address, address + 1});
    findings_note_single(&phase->result->findings, CLASS_UNINIT, (uint8_t)space_of(address),
                         &witness);
}

static bool check_lane(const struct unwritten_reads *reads, const struct phase *phase,
                       const struct access *access, unsigned lane, struct range range) {
    uint64_t size = range.start < SHARED_BASE ? GLOBAL_WORD_BYTES : SHARED_WORD_BYTES;
    size = access->width < size ? access->width : size;
    for (struct range word = {range.start, range.start + size}; word.end <= range.end;
         word = (struct range){word.end, word.end + size}) {
        if (was_unwritten(reads, phase->facts, word) && !is_any_written(&reads->written, word)) {
            note(phase, access, lane, word.start);
            return false;
        }
    }
    return true;
}

static void check(const struct unwritten_reads *reads, const struct phase *phase,
                  const struct access *access, uint32_t first, uint32_t end) {
    int64_t offsets[RT_WARP_LANES];
    find_lane_offsets(&access->shape, offsets);
    for (uint32_t i = first; i < end; i++) {
        uint64_t address = access->address + (uint64_t)((int64_t)access->stride * i);
        FOR_EACH_BIT (lane, access->shape.lanes) {
            uint64_t start = address + (uint64_t)offsets[lane];
            if (!check_lane(reads, phase, access, lane,
                            (struct range){start, start + access->width}))
                return;
        }
    }
}

static void add_written(struct unwritten_reads *reads, struct range range) {
    range = range.start < SHARED_BASE ? range : common_range(range, reads->shared);
    if (range.start < range.end)
        written_add(&reads->written, range);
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
        return ranges_touch(&facts->memory.unwritten, extent);
    extent = common_range(extent, reads->shared);
    return extent.start < extent.end && !is_all_written(&reads->written, extent);
}

void unwritten_take_access(struct unwritten_reads *reads, const struct phase *phase,
                           const struct access *access) {
    if (!is_of_interest(reads, phase->facts, extent_of_access(access)))
        return;
    bool writes = usage_mode(access->usage) != MODE_READ;
    if (needs_value(phase->facts->table, access)) {
        check(reads, phase, access, 0, 1);
        if (!writes && access->count > 1 && access->stride)
            PUSH(reads->runs) = *access;
    }
    if (writes)
        add_write(reads, access);
}

void unwritten_end_segment(struct unwritten_reads *reads, const struct phase *phase) {
    FOR_EACH (run, reads->runs)
        if (is_of_interest(reads, phase->facts, extent_of_access(run)))
            check(reads, phase, run, 1, run->count);
    reads->runs.count = 0;
}
