/* A witness's two accesses, found again in the linear traces of their units. A common barrier is a
 * barrier or __syncwarp in which both of their threads take part. */
#ifndef RACETAPE_EXPLAIN_RACING_PAIR_H
#define RACETAPE_EXPLAIN_RACING_PAIR_H

#include "analyzer/clocks/clock_detector.h"
#include "analyzer/explain/explanation.h"

struct racing_side {
    const struct linear_trace *trace; /* Of its unit, which may be the other's too. */
    const struct op *begin, *end;     /* Of that trace. */
    struct party party;
    uint32_t block, thread;
    struct warp_id issuer;
    unsigned lane;

    const struct op *op;
    struct access piece; /* The lane's one repetition that races. */
    /* The last common barrier before both accesses, and the first after both. Or NULL. */
    const struct op *barrier_before, *barrier_after;
};

struct racing_pair {
    const struct launch_facts *facts;
    const struct locations *locations;
    struct clock_pool *pool;
    enum reach reach;
    uint64_t address; /* As accesses name it, without a rank. */
    struct racing_side sides[2];
    unsigned earlier; /* The side that the detector runs first. */
};

/* Sets the sides, of which the caller has set the traces. False if those do not show the race. */
bool find_racing_pair(struct racing_pair *pair, const struct witness *witness);

static inline bool share_unit(const struct racing_pair *pair) {
    return pair->sides[0].trace == pair->sides[1].trace;
}

static inline const struct site *site_of(const struct racing_pair *pair, const struct op *op) {
    assert(op->kind == OP_ACCESS);
    return usage_site(pair->facts->table, op->access.usage);
}

static inline bool is_access_of(const struct racing_pair *pair, const struct op *op,
                                struct party party) {
    return op->kind == OP_ACCESS &&
           is_same_party(usage_party(pair->facts->table, op->access.usage), party);
}

static inline bool is_cluster_wait(const struct op *op) {
    return op->kind == OP_ACQUIRE && op->object < FIRST_BARRIER_OBJECT;
}

static inline bool is_block_barrier(const struct racing_pair *pair, const struct op *op) {
    return op->kind == OP_SYNC_WARPS && op->lanes == all_warps(pair->facts->launch);
}

/* A trace that keeps few accesses has long runs of barriers, most of which order nothing more.
 * This follows such a trace. It is zeroed at its start, and after each access. */
struct barrier_run {
    const struct op *first;
    bool is_settled;
};

/* For the next operation that is no access. */
bool adds_no_order(const struct racing_pair *pair, struct barrier_run *run, const struct op *op);

bool takes_part_in(const struct racing_side *side, const struct op *op);
bool accesses_address(const struct racing_pair *pair, const struct racing_side *side,
                      const struct op *op);
bool is_common_barrier(const struct racing_pair *pair, const struct racing_side *side,
                       const struct op *op);

/* Hints, from what the two threads did around their accesses, at which remedies fit and where. */
struct direction {
    unsigned first;        /* The side that the program means to come first. */
    bool is_in_next_round; /* The other one. */
};

struct direction intended_direction(const struct racing_pair *pair);

/* Whether the side is a non-coherent load that stands below the next barrier in the source, and the
 * other side above it. The compiler has then moved the load up. */
bool is_hoisted_load(const struct racing_pair *pair, unsigned side);

/* Whether both threads update the address, one of them by a load and a store. Sets those two. */
bool find_lost_update(const struct racing_pair *pair, uint32_t related[RELATED_COUNT]);

/* Whether another thread of the second side's block reads a flag, above that side in the code. */
bool is_poll_left_to_another(const struct racing_pair *pair, unsigned second);

enum {
    NEARBY_EVENTS = 4, /* How many a timeline keeps on each side of a conflict. */
};

/* Whether a timeline would show the two frames alike. */
bool is_same_place(const struct locations *locations, uint32_t a, uint32_t b);

/* These need the explanation's first side. One sets the other related frames. The other lists what
 * the two threads did from the common barrier before the race to the one after it. */
void find_related_frames(const struct racing_pair *pair, struct explanation *explanation);
void fill_timeline(const struct racing_pair *pair, struct explanation *explanation);

#endif
