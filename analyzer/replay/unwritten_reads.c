/* Reads of memory that nothing has written. */
#include "analyzer/replay/access_checks.h"

enum {
    VECTOR_BYTES = 16,
};

/* A read that was found to be unwritten. Its block may be another of the cluster. */
struct early_read {
    struct access access;
    const struct checked_block *block;
};

void unwritten_release(struct unwritten_reads *reads) {
    written_release(&reads->written);
    RELEASE(reads->runs);
    RELEASE(reads->early);
}

static bool was_unwritten(const struct unwritten_reads *reads, const struct launch_facts *facts,
                          struct range range) {
    struct range holder = reads->written.shared;
    if (range.start < SHARED_BASE) {
        size_t at = ranges_find(&facts->memory.unwritten, range.start);
        holder = at < facts->memory.unwritten.list.count ? facts->memory.unwritten.list.items[at]
                                                         : (struct range){0};
    }
    return contains(holder, range);
}

/* A vector that is loaded at the end of a row may take in some bytes behind it. */
static bool may_be_padding(const struct ranges *unwritten, uint64_t address) {
    struct range run = unwritten->list.items[ranges_find(unwritten, address)];
    return run.end - run.start < VECTOR_BYTES && run.start % VECTOR_BYTES != 0;
}

/* Libraries load whole tiles and discard what they do not need, which a trace cannot show. But
 * what they load from global memory is mostly their caller's to write. */
static enum severity severity_of(const struct checked_block *block, uint32_t frame,
                                 uint64_t address) {
    const struct launch *launch = block->facts->launch;
    bool is_needed =
        is_users_code(block->locations, frame) ||
        (address < SHARED_BASE &&
         (!is_called_by_library(block->locations, launch->process->program, launch->frame) ||
          !may_be_padding(&block->facts->memory.unwritten, address)));
    return is_needed ? SEVERITY_WARNING : SEVERITY_INFO;
}

static void note(const struct checked_block *block, const struct access *access, unsigned lane,
                 uint64_t address, bool is_certain) {
    struct witness witness = witness_of_lane(block, access, lane, address);
    witness.severity = severity_of(block, witness.sides[0].frame, address);
    witness.kind = "read";
    if (usage_site(block->facts->table, access->usage)->flags & RT_SITE_DISCARDED)
        witness.severity = SEVERITY_INFO;
    /* No race would show that an atomic was replayed before the strong write that it follows. */
    const struct site *site = usage_site(block->facts->table, access->usage);
    struct ranges *candidates = candidates_of(block->facts, block->result);
    if (candidates && address >= SHARED_BASE &&
        (site->scope || feeds_cas(block->facts->table, access->usage)))
        ranges_add(candidates, (struct range){address, address + 1});
    struct finding_key key = {CLASS_UNINIT, (uint8_t)space_of(address), {witness.sides[0].party}};
    struct witness *kept = &findings_note(&block->result->findings, &key)
                                ->witnesses[is_certain ? CERTAIN_READ : REACH_GRID];
    if (witness.severity > kept->severity)
        *kept = witness;
}

/* At the end of the unit, only what no other block may write counts either. */
static bool check_lane(const struct unwritten_reads *reads, const struct checked_block *block,
                       const struct access *access, unsigned lane, struct range range) {
    uint64_t size = range.start < SHARED_BASE ? GLOBAL_WORD_BYTES : SHARED_WORD_BYTES;
    size = access->width < size ? access->width : size;
    for (struct range word = {range.start, range.start + size}; word.end <= range.end;
         word = (struct range){word.end, word.end + size}) {
        if (was_unwritten(reads, block->facts, word) && !is_any_written(&reads->written, word) &&
            !(reads->has_ended &&
              footprint_may_conflict(&block->facts->summary->footprint, FOOTPRINT_READS, word))) {
            note(block, access, lane, word.start, reads->has_ended);
            return false;
        }
    }
    return true;
}

/* False at the first unwritten word. */
static bool check_repetitions(const struct unwritten_reads *reads,
                              const struct checked_block *block, const struct access *access,
                              uint32_t first, uint32_t end) {
    int64_t offsets[RT_WARP_LANES];
    find_lane_offsets(&access->shape, offsets);
    for (uint32_t i = first; i < end; i++) {
        uint64_t address = access->address + (uint64_t)((int64_t)access->stride * i);
        FOR_EACH_BIT (lane, access->shape.lanes) {
            uint64_t start = address + (uint64_t)offsets[lane];
            if (!check_lane(reads, block, access, lane,
                            (struct range){start, start + access->width}))
                return false;
        }
    }
    return true;
}

static void check(struct unwritten_reads *reads, const struct checked_block *block,
                  const struct access *access, uint32_t first, uint32_t end) {
    if (!check_repetitions(reads, block, access, first, end) &&
        !usage_site(block->facts->table, access->usage)->is_foreign)
        PUSH(reads->early) = (struct early_read){*access, block};
}

/* A witness's second side names the write by which its own thread has updated the bytes. */
static void note_update(const struct checked_block *block, const struct access *write) {
    FOR_EACH (finding, block->result->findings.list) {
        struct witness *read = &finding->witnesses[REACH_GRID];
        unsigned lane = read->sides[0].thread % RT_WARP_LANES;
        if (finding->key.class_id == CLASS_UNINIT && !read->sides[1].party.location &&
            finding->key.space == space_of(write->address) &&
            read->sides[0].block == block->index &&
            read->sides[0].thread / RT_WARP_LANES == write->warp &&
            (write->shape.lanes >> lane & 1) &&
            read->address - range_of_lane(write, lane, 0).start % SHARED_BASE < write->width)
            read->sides[1].party = usage_party(block->facts->table, write->usage);
    }
}

static bool is_of_interest(struct unwritten_reads *reads, const struct launch_facts *facts,
                           struct range extent) {
    if (extent.start < SHARED_BASE)
        return ranges_overlap(&facts->memory.unwritten, extent);
    extent = common_range(extent, reads->written.shared);
    return extent.start < extent.end && !is_all_written(&reads->written, extent);
}

void unwritten_take_access(struct unwritten_reads *reads, const struct checked_block *block,
                           const struct access *access) {
    if (!is_of_interest(reads, block->facts, extent_of_access(access)))
        return;
    if (needs_value(block->facts->table, access->usage)) {
        check(reads, block, access, 0, 1);
        if (!is_write(access) && distinct_repetitions(access) > 1)
            PUSH(reads->runs) = *access;
    }
    if (is_write(access)) {
        note_update(block, access);
        add_write(&reads->written, access);
    }
}

void unwritten_end_epoch(struct unwritten_reads *reads, const struct checked_block *block) {
    FOR_EACH (run, reads->runs)
        if (is_of_interest(reads, block->facts, extent_of_access(run)))
            check(reads, block, run, 1, run->count);
    reads->runs.count = 0;
}

void unwritten_end_unit(struct unwritten_reads *reads) {
    reads->has_ended = true;
    FOR_EACH (read, reads->early)
        check_repetitions(reads, read->block, &read->access, 0,
                          distinct_repetitions(&read->access));
    reads->early.count = 0;
    reads->has_ended = false;
}
