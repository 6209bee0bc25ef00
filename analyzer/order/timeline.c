#include "analyzer/order/timeline.h"

static uint32_t entry(const struct knowledge *knowledge, size_t chain) {
    return chain < knowledge->of.count ? knowledge->of.items[chain] : 0;
}

static void raise_entry(struct knowledge *knowledge, size_t chain, uint32_t number) {
    while (knowledge->of.count <= chain)
        PUSH(knowledge->of) = 0;
    if (number > knowledge->of.items[chain])
        knowledge->of.items[chain] = number;
}

uint32_t known_to(const struct timeline *timeline, const struct work *work, size_t chain) {
    if (chain == work->chain)
        return number_of_work(timeline, work);
    return chain < work->known_count ? timeline->known.items[work->known_at + chain] : 0;
}

void learn(struct knowledge *knowledge, const struct knowledge *more) {
    for (size_t chain = more->of.count; chain-- > 0;)
        raise_entry(knowledge, chain, more->of.items[chain]);
}

void learn_work(struct knowledge *knowledge, const struct timeline *timeline, uint32_t number) {
    for (size_t chain = 0; chain < timeline->chain_ends.count; chain++)
        raise_entry(knowledge, chain, known_to(timeline, work_numbered(timeline, number), chain));
}

bool knows_work(const struct knowledge *knowledge, const struct timeline *timeline,
                uint32_t number) {
    return entry(knowledge, work_numbered(timeline, number)->chain) >= number;
}

/* Of the chains that have ended, the latest: that tends to be the work's own stream. */
static uint32_t choose_chain(struct timeline *timeline, const struct knowledge *knowledge) {
    uint32_t latest = 0;
    for (size_t chain = 0; chain < timeline->chain_ends.count; chain++) {
        uint32_t end = timeline->chain_ends.items[chain];
        if (end > latest && entry(knowledge, chain) == end)
            latest = end;
    }
    if (latest)
        return work_numbered(timeline, latest)->chain;
    PUSH(timeline->chain_ends) = 0;
    return (uint32_t)timeline->chain_ends.count - 1;
}

/* A work that has learnt nothing about other chains shares the entries of the one before. */
static void keep_knowledge(struct timeline *timeline, struct work *work,
                           const struct knowledge *knowledge) {
    uint32_t previous = timeline->chain_ends.items[work->chain];
    bool is_same = previous != 0;
    for (size_t chain = 0; is_same && chain < knowledge->of.count; chain++)
        is_same =
            known_to(timeline, work_numbered(timeline, previous), chain) == entry(knowledge, chain);
    work->known_at = is_same ? work_numbered(timeline, previous)->known_at : timeline->known.count;
    work->known_count =
        is_same ? work_numbered(timeline, previous)->known_count : knowledge->of.count;
    for (size_t chain = 0; !is_same && chain < knowledge->of.count; chain++)
        PUSH(timeline->known) = entry(knowledge, chain);
}

void timeline_add(struct timeline *timeline, struct work work, struct knowledge *knowledge) {
    work.chain = choose_chain(timeline, knowledge);
    keep_knowledge(timeline, &work, knowledge);
    PUSH(timeline->works) = work;
    uint32_t number = (uint32_t)timeline->works.count;
    timeline->chain_ends.items[work.chain] = number;
    raise_entry(knowledge, work.chain, number);
}

bool is_before(const struct timeline *timeline, const struct work *earlier,
               const struct work *later) {
    return known_to(timeline, later, earlier->chain) >= number_of_work(timeline, earlier);
}

/* `nearest` has for each chain the work that was visited last. */
static void compare_with_nearest(struct timeline *timeline, struct work *work, uint32_t *nearest) {
    for (size_t chain = 0; chain < timeline->chain_ends.count && !work->is_concurrent; chain++) {
        const struct work *other = nearest[chain] ? work_numbered(timeline, nearest[chain]) : work;
        work->is_concurrent =
            !is_before(timeline, other, work) && !is_before(timeline, work, other);
    }
    nearest[work->chain] = number_of_work(timeline, work);
}

/* A work is ordered with all of another chain if it is so with its two neighbours there. */
void timeline_mark_concurrent(struct timeline *timeline) {
    uint32_t *earlier = zeroed(timeline->chain_ends.count, sizeof *earlier);
    uint32_t *later = zeroed(timeline->chain_ends.count, sizeof *later);
    FOR_EACH (work, timeline->works)
        compare_with_nearest(timeline, work, earlier);
    for (size_t i = timeline->works.count; i-- > 0;)
        compare_with_nearest(timeline, &timeline->works.items[i], later);
    FOR_EACH (work, timeline->works)
        timeline->has_hidden_company |= work->is_concurrent && is_hidden(work);
    discard(earlier);
    discard(later);
}

void timeline_mark_waiters(struct timeline *timeline) {
    uint32_t *last = zeroed(timeline->chain_ends.count, sizeof *last);
    FOR_EACH (work, timeline->works) {
        if (work->may_wait && !last[work->chain])
            PUSH(timeline->waiting_chains) = work->chain;
        if (work->may_wait)
            last[work->chain] = number_of_work(timeline, work);
        work->last_waiter = last[work->chain];
    }
    discard(last);
}

bool may_be_ordered(const struct timeline *timeline, const struct work *a, const struct work *b) {
    FOR_EACH (chain, timeline->waiting_chains) {
        uint32_t first = known_to(timeline, a, *chain);
        uint32_t second = known_to(timeline, b, *chain);
        if (first != second &&
            work_numbered(timeline, first > second ? first : second)->last_waiter >
                (first > second ? second : first))
            return true;
    }
    return false;
}

void timeline_release(struct timeline *timeline) {
    RELEASE(timeline->works);
    RELEASE(timeline->chain_ends);
    RELEASE(timeline->waiting_chains);
    RELEASE(timeline->known);
}
