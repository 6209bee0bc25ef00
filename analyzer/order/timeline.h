/* Happens-before between the works that a process gave its GPUs: launches, copies, fills and the
 * like. It is kept in vector clocks over chains. A chain is a series of works in which each happens
 * before the next. A chain is reused wherever it can be, so there are about as many as things ran
 * at once, however many streams or graph nodes there are. A work's number is 1 + its index. */
#ifndef RACETAPE_ORDER_TIMELINE_H
#define RACETAPE_ORDER_TIMELINE_H

#include "analyzer/base/ranges.h"
#include "analyzer/model/recording.h"

#include <assert.h>

enum work_kind {
    WORK_KERNEL,
    WORK_PROLOGUE, /* What a dependent launch does before it waits for its predecessor. */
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
    const struct launch *launch;
    struct rt_transfer transfer; /* For any call that touches memory. A side may be 0. */
    size_t memory_events;
    bool has_prologue;
    bool is_hidden;     /* A kernel whose accesses the trace does not show in full. */
    bool waits_unseen;  /* It may wait for something outside the trace, such as the host. */
    bool is_concurrent; /* With any other. */
    uint32_t chain;
    size_t first_entry, entry_count; /* Its clock, among the timeline's entries. */
};

/* For each chain, the number of the last work that happens before. Empty when zeroed. */
struct chain_clock {
    VECTOR(uint32_t) of;
};

struct timeline {
    VECTOR(struct work) works; /* Each comes after all that happen before it. */
    VECTOR(uint32_t) chain_ends;
    VECTOR(uint32_t) clock_entries;
    uint32_t *gaps;              /* For each launch: why its place here is in doubt. */
    bool has_hidden_concurrency; /* A hidden work is concurrent. */
};

static inline const struct work *work_numbered(const struct timeline *timeline, uint32_t number) {
    assert(number >= 1 && number <= timeline->works.count);
    return &timeline->works.items[number - 1];
}

static inline uint32_t number_of_work(const struct timeline *timeline, const struct work *work) {
    return (uint32_t)(work - timeline->works.items) + 1;
}

static inline bool may_come_before_wait(const struct site *site) {
    return site->flags & (RT_SITE_BEFORE_WAIT | RT_SITE_MAYBE_BEFORE_WAIT);
}

/* From the first to the last byte of one side of a transfer; empty if it has no such side. */
static inline struct range extent_of_side(const struct rt_transfer *transfer, bool is_target) {
    uint64_t start = is_target ? transfer->target : transfer->source;
    uint64_t pitch = is_target ? transfer->target_pitch : transfer->source_pitch;
    return (struct range){start,
                          start ? start + (transfer->height - 1) * pitch + transfer->width : 0};
}

/* The last work of the chain that is `work` or comes before it. */
uint32_t clock_entry_of(const struct timeline *timeline, const struct work *work, size_t chain);

void chain_clock_join(struct chain_clock *clock, const struct chain_clock *more);
void chain_clock_join_work(struct chain_clock *clock, const struct timeline *timeline,
                           uint32_t number);
bool chain_clock_covers(const struct chain_clock *clock, const struct timeline *timeline,
                        uint32_t number);

/* Adds a work that follows all of `clock`, which then holds it too. */
void timeline_add(struct timeline *timeline, struct work work, struct chain_clock *clock);

/* The same for a kernel. With `early`, it has a prologue that follows only that clock. */
void timeline_add_kernel(struct timeline *timeline, struct work work, struct chain_clock *early,
                         struct chain_clock *clock);

/* Once all are added. */
void timeline_mark_concurrent(struct timeline *timeline);

bool is_before(const struct timeline *timeline, const struct work *earlier,
               const struct work *later);

void timeline_release(struct timeline *timeline);

#endif
