/* What the threads of some clusters did, as moves in an order in which they could have run. All
 * matching of barriers, phases and groups is done: a move only passes knowledge on, or accesses
 * memory. A block outside any cluster counts as a cluster of one. */
#ifndef RACETAPE_CLOCKS_SCRIPT_H
#define RACETAPE_CLOCKS_SCRIPT_H

#include "analyzer/accesses/accesses.h"
#include "analyzer/summary/facts.h"

/* On whose time an access is made. */
enum agent {
    AGENT_THREAD,
    AGENT_COPIES,     /* A thread's cp.async. */
    AGENT_MATRICES,   /* Its wgmma. */
    AGENT_MBARRIER,   /* The transfers that end at one. */
    AGENT_BULK_READS, /* Its bulk groups, whose reads a wait can end before their writes. */
    AGENT_BULK_WRITES,
    AGENT_KINDS,
};

/* A slot holds what some threads leave for others. */
enum {
    FIRST_CLUSTER_SLOT = 0, /* Two, which the meetings take in turn. */
    FIRST_BARRIER_SLOT = 2,
    BARRIER_IDS = 16,
    WARPGROUP_WARPS = 4,
    WARPGROUP_SLOTS = 8, /* Its groups of wgmma take them in turn. */
    FIRST_WARPGROUP_SLOT = FIRST_BARRIER_SLOT + MAX_CLUSTER_BLOCKS * BARRIER_IDS,
    FIRST_MBARRIER_SLOT = FIRST_WARPGROUP_SLOT +
                          MAX_CLUSTER_BLOCKS * RT_BLOCK_WARPS / WARPGROUP_WARPS * WARPGROUP_SLOTS,
    MAX_MBARRIERS = RT_BLOCK_WARPS * RT_WARP_LANES,
};

static inline uint32_t barrier_slot(uint32_t rank, uint32_t id) {
    return FIRST_BARRIER_SLOT + rank * BARRIER_IDS + id;
}

enum move_kind {
    MOVE_ACCESS,
    MOVE_MEET_LANES,
    MOVE_MEET_WARPS, /* `lanes` names warps. They also empty the slot. */
    MOVE_GIVE,
    MOVE_GIVE_COPIES,   /* Not what the lanes know, but the end of their copies so far. */
    MOVE_GIVE_MATRICES, /* Likewise, of their wgmma. */
    MOVE_TAKE,
    MOVE_END_PHASE, /* The slot gets what the mbarrier has been given, and its transfers. */
    MOVE_END_GROUPS,
    MOVE_FENCE,
    MOVE_PROXY_FENCE,
    MOVE_PUBLISH,
    MOVE_OBSERVE,
};

struct place {
    uint8_t rank; /* Of the block in its cluster. */
    uint8_t warp;
};

struct move {
    uint8_t kind;
    struct place place;
    uint32_t lanes;
    uint32_t time; /* It rises with each event that is no access. */
    union {
        struct {
            uint32_t index;
            uint16_t mbarrier;
            uint8_t agent;
            bool is_published;
        } access;
        struct {
            uint32_t slot, open_slot, mbarrier;
            uint32_t frame; /* Where the last came to a meeting. */
        };
        struct {
            uint32_t before; /* The groups hold what was started before this time. */
            uint8_t agent;
        } groups;
        struct {
            uint8_t scope;
            bool releases, acquires, is_uncertain;
        } fence;
        uint32_t spaces; /* That a proxy fence covers. */
        struct {
            uint64_t ticket, address;
            uint8_t scope;
            uint8_t ordering_scope; /* Of its own release or acquire; 0 if it is relaxed. */
        } flag;
    };
};

/* The moves of one cluster. */
struct scene {
    uint32_t first_block;
    size_t first_move, end_move;
};

/* Empty when zeroed. A shared address in it has its block's rank in the place of RT_SHARED_PEER. */
struct script {
    VECTOR(struct move) moves;
    VECTOR(struct access) accesses;
    VECTOR(struct scene) scenes;
    uint32_t now;     /* In the last scene. */
    size_t max_moves; /* Further ones are dropped. 0 means no limit. */
};

/* The same range in the cluster's first block. */
static inline struct range without_rank(struct range range) {
    uint64_t rank_bits =
        range.start >= SHARED_BASE ? range.start & rt_pack(UINT64_MAX, RT_SHARED_PEER) : 0;
    return (struct range){range.start - rank_bits, range.end - rank_bits};
}

/* Empties the script, and starts its one scene. */
void script_begin(struct script *script, uint32_t first_block);

static inline bool is_script_full(const struct script *script) {
    return script->max_moves && script->moves.count >= script->max_moves;
}

static inline const struct access *access_of_move(const struct script *script,
                                                  const struct move *move) {
    return &script->accesses.items[move->access.index];
}

/* These keep the move's time. */
void script_add_scene(struct script *script, uint32_t first_block);
void script_push(struct script *script, struct move move);
void script_push_access(struct script *script, struct move move, struct access access);

/* Both set the move's time. */
void script_add(struct script *script, struct move move);
void script_add_access(struct script *script, struct move move, const struct access *access);

/* Appends the scene of `from`, with only the accesses that touch `wanted`, or all for NULL. The
 * copy does not point into packets. */
void script_append(struct script *script, const struct script *from, const struct ranges *wanted);

void script_release(struct script *script);

#endif
