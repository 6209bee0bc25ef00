/* The precise detector, for all that barriers alone cannot order: flags, arrivals, mbarriers,
 * clusters and the async proxy. It works like ThreadSanitizer, on a linear trace.
 *
 * Each thread has a vector clock (thread_clocks.h). A release joins it into a sync object or a
 * flag, and an acquire joins that into the acquiring thread's. Shadow memory (shadow.h) holds
 * earlier accesses with their logical thread and time. A new access races with each conflicting
 * entry that its clock does not cover. An asynchronous access belongs to a logical thread of its
 * own, which its issuer acquires only at the wait.
 *
 * Invariants: each unit's operations run in order, and those on flags in the order of their tickets
 * across units, so a release always runs before an acquire that may have seen it. A thread's clock
 * only grows. The result depends on the trace alone, and the pool is unused before and after. */
#ifndef RACETAPE_CLOCKS_CLOCK_DETECTOR_H
#define RACETAPE_CLOCKS_CLOCK_DETECTOR_H

#include "analyzer/accesses/races.h"
#include "analyzer/clocks/conflict_graph.h"
#include "analyzer/clocks/vector_clocks.h"

/* The earlier access is in front. Each span has the common bytes without ranks, the operation's
 * time, and its block's rank as the owner. The severity is set. Returns whether to go on. */
typedef bool race_listener(void *context, const struct race *race);

struct findings_of_block {
    uint32_t block;
    struct findings findings[2]; /* The second has the races that are set apart. */
};

/* Empty when zeroed. */
struct block_findings {
    VECTOR(struct findings_of_block) list;
    struct map index; /* For the user. */
};

void block_findings_release(struct block_findings *blocks);

struct clock_check {
    const struct launch_facts *facts;
    const struct locations *locations;
    struct clock_pool *pool;
    const struct linear_trace *trace;
    const struct ranges *wanted; /* As for is_wanted. */
    bool always_acquires;  /* Each read of a flag and each wait does. Only races count then. */
    bool counters_acquire; /* Those that is_counter names. */
    bool skips_uncertain_fences;
    bool sets_volatile_races_apart;
    bool may_widen,
        has_wide_entries; /* See wide_entries.h. The second only adds to `candidates`. */

    /* With `candidates`, errors and warnings only add their bytes there, and the findings are the
     * infos. Without, they are all but the infos, unless `keeps_infos`. With a listener there are
     * none. */
    struct ranges *candidates;
    bool keeps_infos;
    bool finds_unwritten;            /* In global memory. It needs all units of the launch. */
    struct block_findings *by_block; /* If set, it takes the races within blocks. */
    race_listener *listener;
    void *context;
    /* For a trace of access sets. It learns which need shadow memory, and there are no findings. */
    struct conflict_graph *graph;
};

struct clock_result {
    struct findings findings;
    struct findings volatile_races; /* If they are set apart. */
    bool has_uncertain_fences;
    bool has_counters; /* Without them, counters_acquire changes nothing. */
    /* A read or wait left an acquire to a later fence. Otherwise always_acquires adds no order. */
    bool has_deferred_acquires;
    bool has_unordered_sets;
};

enum {
    SYNC_COST = 8, /* That of one lane's access is 1. */
    LINE_BYTES =
        128, /* Wanted bytes are divided only at its multiples, and so no lane's access is. */
};

/* What an operation costs whichever bytes are wanted, and what an access costs on top if all are.
 */
static inline uint64_t fixed_cost_of(const struct op *op) {
    return op->kind == OP_ACCESS ? 1 : SYNC_COST;
}

static inline uint64_t shadow_cost_of(const struct access *access) {
    return (uint64_t)distinct_repetitions(access) *
           (unsigned)__builtin_popcount(access->shape.lanes);
}

struct clock_result detect_with_clocks(const struct clock_check *check);
void clock_result_release(struct clock_result *result);

/* As findings_merge, but it releases both. The second has the races that are set apart. */
void move_findings(struct clock_result *result, struct findings findings[2], bool adding);

/* Of a write that the access at this site follows without a proxy fence. */
enum severity severity_of_missing_fence(const struct locations *locations, const struct site *site);

#endif
