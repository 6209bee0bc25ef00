/* What follows from the timeline and the footprints alone: where unordered work overlaps, which
 * kernels may be waiting for another through memory, and the state of memory at each launch. */
#ifndef RACETAPE_CHECKS_CONCURRENCY_H
#define RACETAPE_CHECKS_CONCURRENCY_H

#include "analyzer/accesses/spans.h"
#include "analyzer/order/timeline.h"
#include "analyzer/summary/facts.h"

struct launch_concurrency {
    bool is_concurrent; /* With other work, or with an access of the host's. */
    bool may_wait;      /* For something outside the launch that the timeline does not show. */
};

struct concurrency {
    const struct timeline *timeline;
    struct ranges overlaps;              /* Covers all memory on which unordered work may race. */
    struct launch_concurrency *launches; /* By the launch's index. */
    uint32_t *last_waiters; /* For each work: the last in its chain, up to itself, that may wait. */
    VECTOR(uint32_t) waiting_chains;
};

struct concurrency find_concurrency(const struct timeline *timeline,
                                    const struct summaries *summaries);
void concurrency_release(struct concurrency *concurrency);

static inline bool may_wait(const struct concurrency *concurrency, const struct work *work) {
    uint32_t number = number_of_work(concurrency->timeline, work);
    return concurrency->last_waiters[number - 1] == number;
}

/* Two concurrent pieces of work may be ordered after all if only one follows work that may wait. */
bool may_be_ordered(const struct concurrency *concurrency, const struct work *a,
                    const struct work *b);

/* Of all launches. The rounds of a loop have the same few. */
struct memory_states {
    VECTOR(struct memory_state) distinct; /* The first is the empty one. */
    uint32_t *launches;                   /* By the launch's index: the index of its state. */
};

/* Follows along the timeline which global memory is allocated, and which of it nothing has written.
 * What that shows of whole tensors, which have no events, is added to `tensor_findings`, and what
 * it cannot show to each launch's `gaps`. */
struct memory_states find_memory_states(const struct summaries *summaries,
                                        const struct concurrency *concurrency,
                                        struct locations *locations,
                                        struct findings *tensor_findings, uint32_t *gaps);
void memory_states_release(struct memory_states *states);

static inline const struct memory_state *memory_state_of(const struct memory_states *states,
                                                         const struct launch *launch) {
    return &states->distinct.items[states->launches[launch->index]];
}

/* The spans of all concurrent work. They are made a work at a time, and twice, so that they need
 * not all be in memory. A span's time is the number of its work, and its owner that work's chain.
 * Ready when given its first three. */
struct work_spans {
    const struct timeline *timeline;
    void (*add)(void *context, const struct work *work, struct spans *spans);
    void *context;
    struct ranges written;
    struct upcoming *chains;
};

/* The second is find_unordered_overlaps for a whole run, in about linear time, and is due after the
 * first. The handler may find more order than the timeline has, but no less. */
void preview_work_spans(struct work_spans *spans);
void find_unordered_work(struct work_spans *spans, const struct overlap_handler *handler);

#endif
