/* Why nothing orders the two sides of a race's witness, and what would, as data. Shards hold the
 * numbers of these enums, so new values go last. */
#ifndef RACETAPE_EXPLAIN_EXPLANATION_H
#define RACETAPE_EXPLAIN_EXPLANATION_H

#include "analyzer/accesses/async_groups.h"
#include "analyzer/cache/codecs.h"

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
    REMEDY_HOST_WAIT,
    REMEDY_UPLOAD_WAIT,
    REMEDY_COHERENT_LOAD,
    REMEDY_ONE_SIZE,
    REMEDY_BARRIER_ID,
    REMEDY_EXPECT_BYTES,
    REMEDY_FULL_FENCE,
    REMEDY_ORDERED_ARRIVAL,
    REMEDY_MBARRIER_SCOPE,
    REMEDY_EXIT_BARRIER,
    REMEDY_EXIT_WAIT,
    REMEDY_RECORD_STREAM,
    REMEDY_COUNT,
};

enum trial_outcome {
    OUTCOME_UNTRIED,
    OUTCOME_REMOVED,
    OUTCOME_REMAINS,
};

enum qualifier {
    IS_IN_NEXT_ROUND = 1 << 0,   /* The second side belongs to a later round of a loop. */
    NEEDS_BOTH_WAYS = 1 << 1,    /* The second side must also precede the next first. */
    MAY_NEED_BOTH_WAYS = 1 << 2, /* Both repeat, but folding hides whether they take turns. */
    NEEDS_BARRIER_TOO = 1 << 3,  /* After a wait. */
    IS_TRIED_IN_PART = 1 << 4,
    IS_GUESS = 1 << 5, /* The two accesses were not found again, so the remedy is a guess. */
    NEEDS_COHERENT_LOAD = 1 << 6,
};

/* The frames that the wording names, besides the two sides. Each may be 0. */
enum related_frame {
    RELATED_BEFORE,  /* The last barrier of both threads before both sides. */
    RELATED_BETWEEN, /* The first between them. */
    RELATED_SIGNAL,  /* The flag that is set after the first side. */
    RELATED_POLL,    /* The flag that is read before the second. */
    RELATED_LOAD,    /* These two should be one atomic. */
    RELATED_STORE,
    RELATED_NARROW, /* A side whose own scope is too narrow. */
    RELATED_COUNT,
};

enum timeline_kind {
    TIMELINE_GAP,
    TIMELINE_CONFLICT, /* The witness has its frame. */
    TIMELINE_READ,
    TIMELINE_WRITE,
    TIMELINE_ATOMIC,
    TIMELINE_FLAG_READ,
    TIMELINE_FLAG_WRITE,
    TIMELINE_START, /* From here on they synchronise. */
    TIMELINE_END,
    TIMELINE_SYNCWARP,
    TIMELINE_SYNCTHREADS,
    TIMELINE_NAMED_BARRIER,
    TIMELINE_BARRIER_ARRIVAL,
    TIMELINE_CLUSTER_ARRIVAL,
    TIMELINE_CLUSTER_BARRIER,
    TIMELINE_MBARRIER_ARRIVAL,
    TIMELINE_MBARRIER_WAIT,
    TIMELINE_COPY_WAIT,
    TIMELINE_MATRIX_WAIT,
    TIMELINE_FENCE,
    TIMELINE_RELEASE,
    TIMELINE_ACQUIRE,
    TIMELINE_PROXY_FENCE,
    TIMELINE_GRID_WAIT,
    TIMELINE_LAUNCH,
    TIMELINE_COPY,
    TIMELINE_FILL,
    TIMELINE_CALL,
    TIMELINE_KINDS,
};

enum {
    BOTH_SIDES = 2,
    MAX_TIMELINE_EVENTS = 24,
    MAX_CONFLICTS = 64,
};

struct timeline_event {
    uint8_t kind, side;
    uint8_t scope; /* Of a fence or a strong access. */
    uint32_t frame;
};

/* One of two launches or calls that race. For an access of the host, the next work's number. */
struct racing_work {
    uint32_t number;
    uint64_t stream; /* 0 if it has none. */
};

struct explanation {
    uint8_t remedy, outcome;
    uint8_t first; /* The witness's side that the remedy puts first. */
    uint8_t by;    /* The logical thread that makes that one. */
    uint32_t qualifiers;
    uint32_t related[RELATED_COUNT];
    uint32_t timeline_count, conflict_count;
    struct timeline_event timeline[MAX_TIMELINE_EVENTS];
    struct range conflicts[MAX_CONFLICTS]; /* Where the two locations race. */
    /* Only between launches, and so in no shard. The earlier work comes first. */
    const struct process *process;
    struct racing_work works[2];
};

/* Zeroed, and owned by the pool. */
struct explanation *explanation_create(struct pool *pool);

void add_to_timeline(struct explanation *explanation, struct timeline_event event);

/* Keeps the lowest of the normalized ranges, without the mark of shared memory. */
void set_conflicts(struct explanation *explanation, const struct ranges *bytes);

void serialize_explanation(struct cache_entry *entry, const struct process *process,
                           struct explanation *explanation);

#endif
