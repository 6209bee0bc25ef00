/* The facts of a launch are all that the detectors may know of it beside its events. So launches
 * with equal facts and events have the same findings, at the same places in their buffers, and
 * likewise blocks. The keys here say when that is so, and all reuse of a result goes by them.
 */
#ifndef RACETAPE_SUMMARY_FACTS_H
#define RACETAPE_SUMMARY_FACTS_H

#include "analyzer/summary/summary.h"

/* Of a launch's footprint, at its start. All leave out whatever is in doubt. */
struct memory_state {
    struct ranges unwritten;   /* What holds no value yet. */
    struct ranges unallocated; /* What lies outside all allocations. */
    /* One range for each of the neighbours whose common edge a site crosses. */
    struct ranges allocations;
};

static inline bool is_empty_state(const struct memory_state *state) {
    return !state->unwritten.list.count && !state->unallocated.list.count &&
           !state->allocations.list.count;
}

struct launch_facts {
    const struct launch *launch;
    const struct summary *summary;
    const struct site_table *table;
    struct memory_state memory;
    uint32_t gaps; /* The summary's, and those that follow from other work. */

    /* These follow from the others. */
    bool has_safe_reads; /* All global memory that it reads is allocated, written and unchanged. */
    bool has_safe_sites; /* That holds for what its steady sites read. */
    bool can_trust_classes; /* It has some, and no hazard within a block depends on more. */
    struct digest key;
};

/* Of sorted allocations, which it releases. */
struct ranges crossed_neighbours(const struct summary *summary, struct ranges all);

/* Borrows the memory state. */
struct launch_facts facts_of(const struct summaries *summaries, const struct launch *launch,
                             uint32_t timeline_gaps, struct memory_state memory);

/* Before a launch is summarized: equal for launches with the same summary, given the digest of
 * their packets. */
struct digest key_of_packets(const struct launch *launch, struct digest packets);

/* Equal for launches that make the same accesses within the ranges, at the same places in their
 * buffers. */
struct digest key_of_accesses(const struct launch_facts *facts, const struct ranges *ranges);

/* Equal for blocks of a process that synchronise and use shared memory alike. False if unknown. */
bool find_block_key(const struct launch_facts *facts, uint32_t block, struct digest *key);

/* Only if the summary has areas. */
void find_block_areas(const struct launch_facts *facts, uint32_t block,
                      uint64_t starts[MAX_MOVED_AREAS]);

enum {
    MAX_KEY_EXTRAS = 3,
};

/* For a cache entry with a result of this launch, which may also depend on `extras`. */
struct digest launch_entry_key(const char *kind, const struct launch_facts *facts,
                               const struct digest *extras, size_t count);

/* A library's machine code. What only it could get wrong about the async proxy is not followed. */
static inline bool is_closed_code(const struct launch_facts *facts) {
    return !facts->table->has_own_sites && facts->launch->kernel->engine == RT_ENGINE_BINARY;
}

/* A unit is what is replayed together: a block, or under SYNC_CLOCKS a cluster. */
static inline uint32_t blocks_per_unit(const struct launch_facts *facts) {
    return facts->summary->sync == SYNC_CLOCKS ? facts->launch->layout->cluster_blocks : 1;
}

static inline uint32_t first_block_of_unit(const struct launch_facts *facts, uint32_t block) {
    return blocks_per_unit(facts) > 1 ? first_block_of_cluster(facts->launch->layout, block)
                                      : block;
}

#endif
