/* Tells the scattered accesses that would add nothing to a trace, so that they are not logged.
 * recorder/code/rewrite/redundant_accesses.h says which instructions ask, and why no race is lost.
 *
 * A group is the copies of one access in the code. An access to global memory is redundant once
 * two different blocks have logged its word for its group, and one to shared memory once its own
 * block has.
 *
 * The table is a cache, and is changed without atomics. An entry is written whole, and only by a
 * thread that logs its access. So whatever a thread reads there is true, and an entry that is
 * lost or stale only has an access logged once more. */
#ifndef RACETAPE_DEVICE_REDUNDANCY_H
#define RACETAPE_DEVICE_REDUNDANCY_H

#include "recorder/device/intrinsics.h"

enum {
    FEW_LANES = 4,
    PERMIT_WAITS = 64,
    PERMIT_WAIT_NS = 400,
};

/* The launch's SEEN_LAUNCH, or 0 if it must log everything. Only its first block asks the host. */
DEVICE uint32_t permit_of_launch(struct seen_table *table, const uint64_t *host_permits,
                                 uint32_t lanes) {
    struct thread_place place = this_thread();
    uint64_t launch = place.launch + 1;
    uint64_t *copy = &table->permits[launch % PERMIT_COUNT];
    uint64_t permit = read_cached(copy);
    if (block_number(&place) == 0 && ballot(lanes, permit / 2 != launch)) {
        permit = 2 * launch + (read_fresh(&host_permits[launch % PERMIT_COUNT]) == launch);
        write_if(is_first(lanes), copy, permit);
    }
    ROLLED
    for (uint32_t round = 0; round < PERMIT_WAITS && ballot(lanes, permit / 2 != launch); round++) {
        if (round)
            pause_for(PERMIT_WAIT_NS);
        permit = read_fresh(copy);
    }
    return ballot(lanes, permit != 2 * launch + 1) ? 0 : (uint32_t)launch;
}

/* A row with few breaks in its stride is short, and may be folded or predicted. Gaps would spoil
 * that. But the rounds of a search fold only without their rows, however short those are. */
DEVICE bool is_worth_lookup(uint32_t lanes, uint32_t address) {
    if (lane_count(lanes) <= FEW_LANES ||
        !ballot(lanes, address != word_from_lane(lanes, address, first_lane(lanes))))
        return true;
    unsigned before = (this_lane() - 1) % RT_WARP_LANES;
    uint32_t stride = address - word_from_lane(lanes, address, before);
    uint32_t breaks = ballot(lanes, stride != word_from_lane(lanes, stride, before));
    return 4 * lane_count(breaks | (lanes & ~(lanes << 1))) > lane_count(lanes) + 6;
}

struct seen_word {
    uint32_t launch, group;
    uint64_t window; /* Of SEEN_ENTRIES words. In shared memory it is the block. */
    uint32_t offset; /* In words, within that. */
};

/* `own` is what the first to log the word leaves in its entry. */
DEVICE bool was_seen(struct seen_table *table, uint32_t lanes, struct seen_word word,
                     uint64_t own) {
    uint32_t hash =
        ((uint32_t)word.window + 0x3779b1U * word.group + 0x85ebcbU * word.launch) * 0x9e3779b1U;
    uint64_t *entry =
        &table->entries[(word.offset + (hash >> (32 - SEEN_INDEX_BITS))) % SEEN_ENTRIES];
    uint64_t tag = rt_pack(word.launch, SEEN_LAUNCH) | rt_pack(word.window, SEEN_WINDOW) |
                   rt_pack(word.group, SEEN_GROUP);
    uint64_t enough = tag | rt_pack(1, SEEN_ENOUGH);
    bool fits = word.window <= rt_field_max(SEEN_WINDOW);
    uint64_t old = read_cached(entry);
    if (ballot(lanes, old != enough)) {
        old = read_fresh(entry);
        bool is_second = (old ^ tag) <= rt_field_max(SEEN_BLOCK) && old != (tag | own);
        write_if(fits && old != enough, entry, is_second ? enough : tag | own);
    }
    return fits && old == enough;
}

/* In these two, the group's words have 1 << `shift` bytes. `launch` is from permit_of_launch. */
DEVICE bool is_redundant_in_global(struct seen_table *table, uint32_t lanes, uint32_t launch,
                                   uint32_t group, uint32_t shift, uint64_t address) {
    if (ballot(lanes, !launch) || !is_worth_lookup(lanes, (uint32_t)address))
        return false;
    struct thread_place place = this_thread();
    struct seen_word word = {launch, group, address >> shift >> SEEN_INDEX_BITS,
                             (uint32_t)(address >> shift) % SEEN_ENTRIES};
    return was_seen(table, lanes, word, rt_pack(block_number(&place), SEEN_BLOCK));
}

/* A word has at least 4 bytes, so all of shared memory lies in one window. */
DEVICE bool is_redundant_in_shared(struct seen_table *table, uint32_t lanes, uint32_t launch,
                                   uint32_t group, uint32_t shift, uint32_t address) {
    if (ballot(lanes, !launch) || !is_worth_lookup(lanes, address))
        return false;
    struct thread_place place = this_thread();
    struct seen_word word = {launch, group, block_number(&place),
                             (uint32_t)rt_unpack(address, RT_SHARED_OFFSET) >> shift};
    ASSERT_ON_CPU(word.offset < SEEN_ENTRIES);
    return was_seen(table, lanes, word, rt_pack(1, SEEN_ENOUGH));
}

#endif
