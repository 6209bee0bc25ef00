/* Happens-before between the works that a process gave its GPUs: launches, copies, fills and the
 * like. It is kept in vector clocks over chains. A chain is a series of works in which each happens
 * before the next. A chain is reused wherever it can be, so there are about as many as things ran
 * at once, however many streams or graph nodes there are. A work's number is 1 + its index. */
#ifndef RACETAPE_ORDER_TIMELINE_H
#define RACETAPE_ORDER_TIMELINE_H

#include "analyzer/model/boxes.h"
#include "analyzer/model/recording.h"

#include <assert.h>

enum work_kind {
    WORK_KERNEL,
    WORK_PROLOGUE, /* What a dependent launch does before it waits for its predecessor. */
    WORK_LEFT_OUT, /* A kernel that may have done anything. */
    WORK_COPY,
    WORK_FILL,
    WORK_SIGNAL, /* A stream's write of one value. */
    WORK_ALLOCATION,
    WORK_FREE,
    WORK_UNSEEN_WAIT,
    WORK_UNSEEN_WRITES,
    WORK_UNSEEN_WRITER,
};

struct work {
    enum work_kind kind;
    bool has_prologue : 1;
    bool is_on_host : 1;    /* A free that takes place at its call. */
    bool is_staged : 1;     /* A copy that may not have arrived when its call returns. */
    bool is_hidden : 1;     /* A kernel whose accesses the trace does not show in full. */
    bool waits_unseen : 1;  /* It may wait for something outside the trace, such as the host. */
    bool is_concurrent : 1; /* With any other. */
    const struct launch *launch;
    /* NULL, except for a call that touches memory. A side may be 0. An unseen writer's value is its
     * address. */
    const struct rt_transfer *transfer;
    size_t first_entry; /* Its clock, among the timeline's entries. */
    uint32_t entry_count;
    uint32_t chain;
    uint32_t memory_events;
    uint32_t doubtful_until, unread_until; /* Of a prologue, as in struct early_clock. */
};

/* For each chain, the number of the last work that happens before. Empty when zeroed. */
struct chain_clock {
    VECTOR(uint32_t) of;
};

/* What happens before a kernel that may start before the kernels that it depends on have ended. */
struct early_clock {
    struct chain_clock clock;
    uint32_t doubtful_until; /* The works up to this number may happen before it all the same. */
    uint32_t unread_until;   /* Those up to this one may not have reached their trigger. */
};

/* What a dependent launch can follow of a kernel, short of its end. */
struct kernel_progress {
    struct early_clock start, trigger;
};

/* It is no work: nothing but the host waits for it, and the host is past it at once. */
struct host_access {
    struct rt_host_access record;
    uint32_t submitted; /* The works before it in the trace. */
    uint32_t entry_count;
    size_t first_entry; /* The host's clock, among the timeline's entries. */
};

static inline bool is_host_access(const struct rt_host_access *record) {
    return !(record->flags & (RT_HOST_CLOSED | RT_HOST_OPENED | RT_HOST_UNSEEN));
}

struct timeline {
    VECTOR(struct work) works; /* Each comes after all that happen before it. */
    VECTOR(struct host_access) host_accesses;
    VECTOR(struct rt_transfer) transfers; /* Of the works. It has room for one of each call. */
    VECTOR(uint32_t) chain_ends;
    VECTOR(uint32_t) clock_entries;
    struct chain_clock host;     /* At the end. */
    uint32_t *gaps;              /* For each launch: why its place here is in doubt. */
    bool has_host_accesses;      /* That are more than notes on what was watched. */
    bool has_hidden_concurrency; /* A hidden work is concurrent. */
};

static inline const struct work *work_numbered(const struct timeline *timeline, uint32_t number) {
    assert(number >= 1 && number <= timeline->works.count);
    return &timeline->works.items[number - 1];
}

static inline uint32_t number_of_work(const struct timeline *timeline, const struct work *work) {
    return (uint32_t)(work - timeline->works.items) + 1;
}

static inline const struct rt_transfer *transfer_of(const struct work *work) {
    static const struct rt_transfer none;
    return work->transfer ? work->transfer : &none;
}

static inline uint64_t section_of_work(const struct work *work) {
    return work->launch ? work->launch->section : transfer_of(work)->section;
}

static inline uint64_t graph_launch_of(const struct work *work) {
    return work->launch ? work->launch->graph_launch : transfer_of(work)->graph.launch;
}

static inline bool may_come_before_wait(const struct site *site) {
    return site->flags & (RT_SITE_BEFORE_WAIT | RT_SITE_MAYBE_BEFORE_WAIT);
}

/* From the first to the last byte of one side of a transfer; empty if it has no such side. */
static inline struct range extent_of_side(const struct rt_transfer *transfer, bool is_target) {
    struct box box = box_of_side(transfer, is_target);
    return extent_of_box(&box);
}

/* The last work of the chain that is `work` or comes before it. */
uint32_t clock_entry_of(const struct timeline *timeline, const struct work *work, size_t chain);

void chain_clock_join(struct chain_clock *clock, const struct chain_clock *more);
void chain_clock_join_work(struct chain_clock *clock, const struct timeline *timeline,
                           uint32_t number);
bool chain_clock_covers(const struct chain_clock *clock, const struct timeline *timeline,
                        uint32_t number);

/* A copy that lasts as long as the timeline. */
const struct rt_transfer *timeline_keep(struct timeline *timeline, struct rt_transfer transfer);

/* Adds a work that follows all of `clock`, which then holds it too. */
void timeline_add(struct timeline *timeline, struct work work, struct chain_clock *clock);

/* The same for a kernel. With `early`, it has a prologue that follows only that clock, and `clock`
 * is what it follows after its wait. Replaces `progress`. */
void timeline_add_kernel(struct timeline *timeline, struct work work,
                         const struct early_clock *early, struct chain_clock *clock,
                         struct kernel_progress *progress);

void early_clock_join(struct early_clock *early, const struct early_clock *more);

/* `flags` are enum rt_event_use_flag, and not 0. */
static inline const struct early_clock *progress_at(const struct kernel_progress *progress,
                                                    uint64_t flags) {
    return flags & RT_EVENT_AT_START ? &progress->start : &progress->trigger;
}

void progress_release(struct kernel_progress *progress);

void timeline_add_host_access(struct timeline *timeline, struct rt_host_access record,
                              const struct chain_clock *host);

/* The indexes of the host's accesses between a work's submission and the wait for it. */
struct range host_accesses_during(const struct timeline *timeline, const struct work *work);

/* Whether the host has waited for the work, and had no dealings with its memory until then. All
 * that it does from now on comes after. */
bool is_behind_host(const struct timeline *timeline, const struct work *work);

/* Once all are added. */
void timeline_mark_concurrent(struct timeline *timeline);

bool is_before(const struct timeline *timeline, const struct work *earlier,
               const struct work *later);

void timeline_release(struct timeline *timeline);

#endif
