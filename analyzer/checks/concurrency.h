/* A first look at the works that nothing orders, by their footprints alone: where they overlap, and
 * which kernels may be waiting for another through memory. */
#ifndef RACETAPE_CHECKS_CONCURRENCY_H
#define RACETAPE_CHECKS_CONCURRENCY_H

#include "analyzer/order/timeline.h"
#include "analyzer/summary/summary.h"

struct launch_concurrency {
    bool is_concurrent;
    bool may_wait; /* For something outside the launch that the timeline does not show. */
};

struct concurrency {
    const struct timeline *timeline;
    struct ranges contested;             /* Covers all memory on which two works may race. */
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

/* Two concurrent works may be ordered after all if only one follows a work that may wait. */
bool may_be_ordered(const struct concurrency *concurrency, const struct work *a,
                    const struct work *b);

#endif
