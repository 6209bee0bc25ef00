/* The work that a process gave its GPUs, and what is known to come before what. The works are dealt
 * into chains, within which each follows the one before; a chain is reused wherever it can be, so
 * there are about as many as things ran at once. A work's number is 1 + its index. */
#ifndef RACETAPE_ORDER_TIMELINE_H
#define RACETAPE_ORDER_TIMELINE_H

#include "analyzer/model/recording.h"

enum work_kind {
    WORK_KERNEL,
    WORK_PROLOGUE, /* What a kernel does before it waits for the one before it. */
    WORK_LEFT_OUT, /* A kernel that may have done anything. */
    WORK_COPY,
    WORK_FILL,
    WORK_ALLOCATION,
    WORK_FREE,
    WORK_UNSEEN_WAIT,
    WORK_UNSEEN_WRITES,
    WORK_UNSEEN_WRITER,
};

struct work {
    enum work_kind kind;
    struct launch *launch;
    struct rt_transfer transfer; /* For any call that touches memory. A side may be 0. */
    size_t memory_events;
    bool has_prologue;
    bool may_wait;      /* For something that the trace does not show. */
    bool is_concurrent; /* With any other. */

    uint32_t chain;
    uint32_t last_waiter; /* In its chain, up to itself. */
    size_t known_at, known_count;
};

/* For each chain, the number of the last work that has ended. Empty when zeroed. */
struct knowledge {
    VECTOR(uint32_t) of;
};

/* Empty when zeroed. */
struct timeline {
    VECTOR(struct work) works;
    VECTOR(uint32_t) chain_ends;
    VECTOR(uint32_t) waiting_chains;
    VECTOR(uint32_t) known;
    bool has_hidden_company; /* Work that the trace does not show in full runs beside other work. */
};

static inline struct work *work_numbered(const struct timeline *timeline, uint32_t number) {
    return &timeline->works.items[number - 1];
}

static inline uint32_t number_of_work(const struct timeline *timeline, const struct work *work) {
    return (uint32_t)(work - timeline->works.items) + 1;
}

static inline bool is_hidden(const struct work *work) {
    return work->kind == WORK_LEFT_OUT || (work->launch && is_partly_seen(work->launch));
}

/* From the first to the last byte of one side of a transfer; empty if it has no such side. */
static inline struct range extent_of_side(const struct rt_transfer *transfer, bool is_target) {
    uint64_t start = is_target ? transfer->target : transfer->source;
    uint64_t pitch = is_target ? transfer->target_pitch : transfer->source_pitch;
    return (struct range){start,
                          start ? start + (transfer->height - 1) * pitch + transfer->width : 0};
}

/* The last work of the chain that is `work` or comes before it. */
uint32_t known_to(const struct timeline *timeline, const struct work *work, size_t chain);

void learn(struct knowledge *knowledge, const struct knowledge *more);
void learn_work(struct knowledge *knowledge, const struct timeline *timeline, uint32_t number);
bool knows_work(const struct knowledge *knowledge, const struct timeline *timeline,
                uint32_t number);

/* Adds a work that follows all of `knowledge`, which then holds it too. */
void timeline_add(struct timeline *timeline, struct work work, struct knowledge *knowledge);

/* Once all are added. */
void timeline_mark_concurrent(struct timeline *timeline);
bool is_before(const struct timeline *timeline, const struct work *earlier,
               const struct work *later);

/* Once `may_wait` is final. Two works may be ordered if only one follows a work that may wait. */
void timeline_mark_waiters(struct timeline *timeline);
bool may_be_ordered(const struct timeline *timeline, const struct work *a, const struct work *b);

void timeline_release(struct timeline *timeline);

#endif
