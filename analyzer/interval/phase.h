/* Gathers what one block does between two barriers of the whole block, and finds the races in it:
 * between the lanes of a warp whenever the whole warp has met, and between warps at the end. */
#ifndef RACETAPE_INTERVAL_PHASE_H
#define RACETAPE_INTERVAL_PHASE_H

#include "analyzer/accesses/overlaps.h"
#include "analyzer/interval/clocks.h"
#include "analyzer/interval/heap.h"
#include "analyzer/interval/sieve.h"
#include "analyzer/summary/facts.h"

struct block_result {
    struct findings findings;
    struct spans exports; /* What may race with other blocks. */
    struct ranges suspects;
    uint32_t gaps;
};

void block_result_release(struct block_result *result);

/* A worker keeps one for all its blocks. Ready when zeroed and given `locations`. One warp at a
 * time adds to it. */
struct phase {
    const struct locations *locations;
    const struct launch_facts *facts;
    const struct block *block;
    struct block_result *result;
    struct ranges *suspects; /* The result's, if flags may order what seems to race. */
    uint32_t number;
    struct accesses accesses;
    struct clocks clocks;
    struct clock warp_clocks;
    struct heap heap;
    struct spans exports;
    size_t compacted_exports;

    size_t window;  /* The first access since the running warp last met as a whole. */
    size_t segment; /* The first since its last synchronising event of any kind. */
    uint32_t lane_clocks;
    VECTOR(size_t) last_of_site; /* 1 + an index; may be stale. */

    struct sieve sieve;
    struct overlap_search search;
    struct spans extents, spans;
    VECTOR(uint32_t) cluster;
};

void phase_begin_block(struct phase *phase, const struct launch_facts *facts,
                       const struct block *block, struct block_result *result);

/* False if the launch's footprint already tells that nothing conflicts with it. */
bool may_race(const struct launch_facts *facts, const struct access *access);
void phase_add_access(struct phase *phase, struct access access);

/* Leaves the other accesses folded as they would be with this one. */
static inline void phase_skip_access(struct phase *phase, uint32_t site) {
    phase->last_of_site.items[site] = 0;
}

/* An error with one side, which is that thread of the block. `site` may be NO_SITE. */
struct witness witness_of_thread(const struct phase *phase, uint32_t site, uint32_t thread);

/* The same for one lane of an access, at `address` as the access names it. */
struct witness witness_of_lane(const struct phase *phase, const struct access *access,
                               unsigned lane, uint64_t address);

/* Must come before each synchronising event of the running warp. */
void phase_end_segment(struct phase *phase);

void phase_join_lanes(struct phase *phase, uint32_t lanes);

/* The running warp has met as a whole, or stops. */
void phase_end_window(struct phase *phase);

void phase_join_warps(struct phase *phase, uint32_t warps);

/* Keeps what of the access may race with other blocks. */
void phase_export(struct phase *phase, const struct access *access);
void phase_end(struct phase *phase);
void phase_end_block(struct phase *phase);
void phase_release(struct phase *phase);

#endif
