/* Why nothing orders the two sides of a race's witness, and what would, as data. */
#ifndef RACETAPE_EXPLAIN_EXPLANATION_H
#define RACETAPE_EXPLAIN_EXPLANATION_H

#include "analyzer/cache/codecs.h"
#include "analyzer/model/results.h"

enum remedy {
    REMEDY_NEEDLESS,
    REMEDY_PROXY_FENCE,
    REMEDY_WAIT,
    REMEDY_SCOPE,
    REMEDY_ACQUIRE,
    REMEDY_RELEASE,
    REMEDY_FENCES,
    REMEDY_SYNCWARP_BEFORE_SIGNAL,
    REMEDY_BARRIER_BEFORE_SIGNAL,
    REMEDY_BARRIER_AFTER_POLL,
    REMEDY_MOVE_UP,
    REMEDY_MOVE_DOWN,
    REMEDY_ATOMIC,
    REMEDY_SYNCWARP,
    REMEDY_SYNCTHREADS,
    REMEDY_CLUSTER_BARRIER,
    REMEDY_ONE_WRITER,
    REMEDY_NO_BARRIER,
    REMEDY_EVENT,
    REMEDY_GRAPH_EDGE,
    REMEDY_GRID_WAIT,
    REMEDY_COUNT,
};

enum effect {
    EFFECT_UNTRIED,
    EFFECT_REMOVED,
    EFFECT_REMAINS,
};

enum circumstance {
    IS_IN_NEXT_ROUND = 1 << 0,   /* The second side belongs to a later round of a loop. */
    NEEDS_BOTH_WAYS = 1 << 1,    /* The second side must also precede the next first. */
    MAY_NEED_BOTH_WAYS = 1 << 2, /* Both repeat, but folding hides whether they take turns. */
    NEEDS_BARRIER_TOO = 1 << 3,  /* After a wait. */
    IS_TRIED_IN_PART = 1 << 4,
    IS_UNSEEN = 1 << 5, /* The two accesses were not found again, so the remedy is a guess. */
};

/* The frames that the words name, besides the two sides. Each may be 0. */
enum landmark {
    LANDMARK_OPENER,  /* The last meeting before both sides. */
    LANDMARK_BETWEEN, /* The first between them. */
    LANDMARK_SIGNAL,  /* The flag that is set after the first side. */
    LANDMARK_POLL,    /* The flag that is read before the second. */
    LANDMARK_LOAD,    /* These two should be one atomic. */
    LANDMARK_STORE,
    LANDMARK_NARROW, /* A side whose own scope is too narrow. */
    LANDMARK_COUNT,
};

enum moment_kind {
    MOMENT_GAP,
    MOMENT_CONFLICT, /* The witness has its frame. */
    MOMENT_READ,
    MOMENT_WRITE,
    MOMENT_ATOMIC,
    MOMENT_FLAG_READ,
    MOMENT_FLAG_WRITE,
    MOMENT_START, /* From here on they synchronise. */
    MOMENT_END,
    MOMENT_SYNCWARP,
    MOMENT_SYNCTHREADS,
    MOMENT_NAMED_BARRIER,
    MOMENT_BARRIER_ARRIVAL,
    MOMENT_CLUSTER_ARRIVAL,
    MOMENT_CLUSTER_BARRIER,
    MOMENT_MBARRIER_ARRIVAL,
    MOMENT_MBARRIER_WAIT,
    MOMENT_COPY_WAIT,
    MOMENT_MATRIX_WAIT,
    MOMENT_FENCE,
    MOMENT_RELEASE,
    MOMENT_ACQUIRE,
    MOMENT_PROXY_FENCE,
    MOMENT_GRID_WAIT,
    MOMENT_LAUNCH,
    MOMENT_COPY,
    MOMENT_FILL,
    MOMENT_CALL,
    MOMENT_KINDS,
};

enum {
    BOTH_SIDES = 2,
    MAX_MOMENTS = 24,
    MAX_CONTESTED = 64,
};

struct moment {
    uint8_t kind, side;
    uint8_t scope; /* Of a fence or a strong access. */
    uint32_t frame;
};

struct explanation {
    uint8_t remedy, effect;
    uint8_t first; /* The witness's side that the remedy puts first. */
    uint8_t agent; /* On whose time that one runs. */
    uint32_t circumstances;
    uint32_t landmarks[LANDMARK_COUNT];
    uint32_t moment_count, contested_count;
    struct moment moments[MAX_MOMENTS];
    struct range contested[MAX_CONTESTED];
};

/* Zeroed, and owned by the pool. */
struct explanation *explanation_create(struct pool *pool);

void add_moment(struct explanation *explanation, struct moment moment);

/* Keeps the lowest of the settled ranges, without the mark of shared memory. */
void set_contested(struct explanation *explanation, const struct ranges *bytes);

void serialize_explanation(struct cache_entry *entry, const struct process *process,
                           struct explanation *explanation);

#endif
