/* What the detectors and the other checks of a launch return, and how they add to it. */
#ifndef RACETAPE_ACCESSES_RACES_H
#define RACETAPE_ACCESSES_RACES_H

#include "analyzer/accesses/accesses.h"
#include "analyzer/summary/facts.h"

/* What one site did in one of the allocations that the facts list. */
struct allocation_use {
    uint32_t allocation, usage;
    struct range extent;
    uint64_t accesses; /* By one lane each. */
    struct use_end {
        uint32_t block, thread;
        bool is_crossed; /* One instruction's lanes, or a bulk copy, went on beyond it. */
    } ends[2];           /* The low one and the high one. */
};

struct allocation_uses {
    VECTOR(struct allocation_use) list;
    struct map index;
    /* 1 + the usage that loads what may be pointers, UINT32_MAX if several do, or 0. */
    uint32_t pointer_load;
};

/* Of some blocks, or of a whole launch. Empty when zeroed. */
struct check_result {
    struct findings findings;
    /* The bytes of races that flags may yet order, without ranks. A recheck decides on them. */
    struct ranges candidates;
    struct spans global_spans; /* What blocks did that may race with other blocks. */
    struct allocation_uses uses;
    uint32_t gaps, blocks;
};

void check_result_release(struct check_result *result);

/* NULL in a launch that has only barriers, where each race is certain. */
static inline struct ranges *candidates_of(const struct launch_facts *facts,
                                           struct check_result *result) {
    return facts->summary->sync >= SYNC_FLAGS ? &result->candidates : NULL;
}

struct checked_block {
    const struct launch_facts *facts;
    const struct locations *locations;
    uint32_t index;
    struct check_result *result;
};

/* An error with one side, which is that thread of the block. `site` may be NO_SITE. */
struct witness witness_of_thread(const struct checked_block *block, uint32_t site, uint32_t thread);

/* The same for one lane of an access, at `address` as the access names it. */
struct witness witness_of_lane(const struct checked_block *block, const struct access *access,
                               unsigned lane, uint64_t address);

/* False if the launch's footprint already tells that nothing conflicts with it. */
bool may_race_globally(const struct launch_facts *facts, const struct access *access);

static inline bool may_race(const struct launch_facts *facts, const struct access *access) {
    return !(feeds_cas(facts->table, access->usage) &&
             is_part_of_atomic(facts->table, access->usage)) &&
           (access->address >= SHARED_BASE || may_race_globally(facts, access));
}

/* Two conflicting spans that nothing orders. */
struct race {
    const struct launch_facts *facts;
    enum reach reach;
    const struct span *spans[2];
    uint32_t blocks[2];
    uint64_t address;
    struct ranges *candidates; /* If set, an error or warning only adds its bytes here. */
    bool same_lanes;
    bool is_pending;        /* One side is asynchronous, and so counts as another warp's. */
    enum severity severity; /* If set, it overrides the rules. */
    const char *cause;      /* Likewise. */
};

enum severity severity_of_race(const struct race *race);
const char *cause_of(const struct race *race);

/* Puts a writer first, and returns the witness if this race became one, as WAW or RAW. */
struct witness *note_race(struct findings *findings, struct race *race);

/* Likewise, where the second side is the exit of its block, and has no usage. */
void note_race_with_exit(struct findings *findings, const struct race *race);

/* Makes a RAW witness one in which the read comes first. */
void turn_into_war(struct witness *witness);

/* Does so if the read stands before the write in the code. */
void order_by_code(struct witness *witness, const struct locations *locations);

#endif
