/* A linear trace lists what the threads of some units (facts.h) did, each unit in an order in which
 * it could have run. Barriers, mbarrier phases and waits for groups are already matched, so an
 * operation only accesses memory or passes a vector clock on, mostly through a sync object, which
 * threads release to and acquire from. Between units, only tickets give an order. */
#ifndef RACETAPE_CLOCKS_LINEAR_TRACE_H
#define RACETAPE_CLOCKS_LINEAR_TRACE_H

#include "analyzer/accesses/accesses.h"
#include "analyzer/accesses/async_groups.h"
#include "analyzer/summary/facts.h"

/* The numbers of a unit's sync objects. */
enum {
    FIRST_CLUSTER_OBJECT = 0, /* Two, which the phases of the cluster's barrier take in turn. */
    FIRST_BARRIER_OBJECT = 2,
    BARRIER_IDS = 16,
    WARPGROUP_WARPS = 4,
    WARPGROUP_OBJECTS = 8, /* A warpgroup's groups of wgmma take them in turn. */
    FIRST_WARPGROUP_OBJECT = FIRST_BARRIER_OBJECT + MAX_CLUSTER_BLOCKS * BARRIER_IDS,
    FIRST_MBARRIER_OBJECT = FIRST_WARPGROUP_OBJECT + MAX_CLUSTER_BLOCKS * RT_BLOCK_WARPS /
                                                         WARPGROUP_WARPS * WARPGROUP_OBJECTS,
    OBJECTS_PER_MBARRIER = 3,
    MAX_MBARRIERS = RT_BLOCK_WARPS * RT_WARP_LANES,
    OBJECT_COUNT = FIRST_MBARRIER_OBJECT + MAX_MBARRIERS * OBJECTS_PER_MBARRIER,
};

static inline uint32_t barrier_object(uint32_t rank, uint32_t id) {
    return FIRST_BARRIER_OBJECT + rank * BARRIER_IDS + id;
}

enum op_kind {
    OP_ACCESS, /* One without lanes announces another of its time, which stands further on. */
    OP_SYNC_LANES,
    OP_SYNC_WARPS,    /* `lanes` names warps. They also acquire the object, and empty it. */
    OP_RELEASE,       /* To the object. */
    OP_RELEASE_ASYNC, /* Not the lanes' clocks, but what they have issued for `by` so far. */
    OP_ACQUIRE,
    OP_END_PHASE, /* The object gets all of `arrivals`, and the mbarrier's transfers. */
    OP_COMPLETE_GROUP,
    OP_FENCE,
    OP_PROXY_FENCE,
    OP_PUBLISH, /* A strong write of a flag, and a strong read. */
    OP_OBSERVE,
};

/* How much an OP_RELEASE or OP_ACQUIRE passes on. */
enum ordering {
    ORDERING_FULL,
    ORDERING_BLOCK,   /* In full only within the block that has the mbarrier. */
    ORDERING_RELAXED, /* In full only what fences release and acquire. */
    ORDERING_ISSUE,   /* A transfer, which orders only its own bytes. */
};

struct warp_id {
    uint8_t rank; /* Of the block in its unit. */
    uint8_t warp;
};

static inline bool is_same_warp(struct warp_id a, struct warp_id b) {
    return a.rank == b.rank && a.warp == b.warp;
}

struct op {
    uint8_t kind;
    struct warp_id issuer;
    uint8_t by; /* enum logical_thread */
    uint32_t lanes;
    uint32_t time; /* Within the unit. It rises with each event that is no access. */
    union {
        struct {
            uint32_t index, usage;
            uint32_t set; /* If the trace has access sets. */
            uint16_t mbarrier;
            bool is_published;
            bool is_to_mbarrier; /* To its own bytes, by the thread and in the generic proxy. */
        } access;
        struct {
            uint32_t object, arrivals, mbarrier;
            uint32_t frame;   /* Where the last thread came to a barrier or __syncwarp. */
            uint32_t counted; /* The warps that a block's barrier counts with this operation. */
            uint8_t ordering;
            bool is_remote;   /* From another block than the mbarrier's. */
            bool lacks_bytes; /* The phase has expected fewer than its transfers have. */
        };
        uint32_t before; /* As in struct async_group. */
        struct {
            uint8_t scope;
            bool releases, acquires, is_uncertain;
            uint8_t restriction; /* enum rt_fence_restriction */
            uint8_t spaces;      /* That a proxy fence covers. */
        } fence;
        struct {
            uint64_t ticket, address;
            uint8_t scope;
            uint8_t ordering_scope;  /* Of its own release or acquire; 0 if it is relaxed. */
            bool is_counter;         /* As in rules.h. */
            bool is_only_for_others; /* A write that brings no order within its unit. */
        } flag;
    };
};

struct lane_set {
    struct warp_id id;
    uint32_t lanes;
};

/* What a unit does with the order that flags bring it from others. */
enum unit_role {
    ROLE_RECEIVER,  /* Or it is not known. */
    ROLE_FORWARDER, /* It reads no global memory afterwards, as one that only draws a ticket. */
    ROLE_SENDER,    /* It acquires none, as all but the last at a counter. */
};

struct unit_trace {
    uint32_t first_block;
    size_t first_op, end_op;
    /* If it has lanes, no clock is ever asked about the unit's other threads. */
    struct lane_set accessors;
    enum unit_role role;
    const struct linear_trace *holder; /* If set, it has the unit's operations and accesses. */
};

/* Empty when zeroed. A shared address in it has its block's rank in the place of RT_SHARED_PEER. */
struct linear_trace {
    VECTOR(struct op) ops;
    VECTOR(struct access) accesses;
    VECTOR(struct unit_trace) units;
    uint32_t now;   /* In the last unit. */
    size_t max_ops; /* Further ones are dropped. 0 means no limit. */
};

static inline unsigned rank_of(uint64_t shared_address) {
    return (unsigned)rt_unpack(shared_address, RT_SHARED_PEER);
}

/* The same range in the unit's first block. */
static inline struct range without_rank(struct range range) {
    uint64_t rank_bits =
        range.start >= SHARED_BASE ? range.start & rt_pack(UINT64_MAX, RT_SHARED_PEER) : 0;
    return (struct range){range.start - rank_bits, range.end - rank_bits};
}

/* `wanted` has no ranks. NULL stands for all memory. */
static inline bool is_wanted(const struct ranges *wanted, struct range range) {
    return !wanted || ranges_overlap(wanted, without_rank(range));
}

static inline bool is_full(const struct linear_trace *trace) {
    return trace->max_ops && trace->ops.count >= trace->max_ops;
}

static inline bool is_flag_op(const struct op *op) {
    return op->kind == OP_PUBLISH || op->kind == OP_OBSERVE;
}

static inline bool is_counted(const struct op *op) {
    return (op->kind == OP_SYNC_WARPS || op->kind == OP_RELEASE) && op->counted;
}

static inline bool is_uncertain_fence(const struct op *op) {
    return (op->kind == OP_FENCE || op->kind == OP_PROXY_FENCE) && op->fence.is_uncertain;
}

static inline const struct access *access_of(const struct linear_trace *trace,
                                             const struct op *op) {
    assert(op->kind == OP_ACCESS && op->access.index < trace->accesses.count);
    return &trace->accesses.items[op->access.index];
}

/* Whether it reads one in global memory that none of its threads publishes. */
bool reads_foreign_flag(const struct linear_trace *trace);

static inline const struct linear_trace *holder_of(const struct linear_trace *trace,
                                                   const struct unit_trace *unit) {
    return unit->holder ? unit->holder : trace;
}

#define FOR_EACH_OP(op, trace, unit)                                                               \
    for (const struct op *op##_all = holder_of(trace, unit)->ops.items,                            \
                         *(op) = op##_all ? op##_all + (unit)->first_op : NULL;                    \
         (op) && (op) < op##_all + (unit)->end_op; (op)++)

/* Operations go to the last unit. Only push_next_op sets their time. */
void push_unit(struct linear_trace *trace, uint32_t first_block);
void push_op(struct linear_trace *trace, struct op op);
void push_access(struct linear_trace *trace, struct op op, struct access access);
void push_next_op(struct linear_trace *trace, struct op op);

/* For a trace of one unit. */
void drop_unwanted_accesses(struct linear_trace *trace, const struct ranges *wanted);

/* Appends the only unit of `from`, without the accesses that are not wanted. The copy does not
 * point into packets. */
void append_unit(struct linear_trace *trace, const struct linear_trace *from,
                 const struct ranges *wanted);
void linear_trace_release(struct linear_trace *trace);

/* A priority queue of the warps or units that wait for their turn. Empty when zeroed. */
struct ticket_queue {
    VECTOR(struct ticket) heap;
};

struct ticket {
    uint64_t number;
    uint32_t holder;
};

void ticket_queue_add(struct ticket_queue *queue, struct ticket ticket);
struct ticket take_lowest_ticket(struct ticket_queue *queue);

#endif
