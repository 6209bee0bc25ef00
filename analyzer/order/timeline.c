#include "analyzer/order/timeline.h"

static uint32_t entry(const struct chain_clock *clock, size_t chain) {
    return chain < clock->of.count ? clock->of.items[chain] : 0;
}

static void raise_entry(struct chain_clock *clock, size_t chain, uint32_t number) {
    while (clock->of.count <= chain)
        PUSH(clock->of) = 0;
    if (number > clock->of.items[chain])
        clock->of.items[chain] = number;
}

uint32_t clock_entry_of(const struct timeline *timeline, const struct work *work, size_t chain) {
    if (chain == work->chain)
        return number_of_work(timeline, work);
    return chain < work->entry_count ? timeline->clock_entries.items[work->first_entry + chain] : 0;
}

void chain_clock_join(struct chain_clock *clock, const struct chain_clock *more) {
    for (size_t chain = more->of.count; chain-- > 0;)
        raise_entry(clock, chain, more->of.items[chain]);
}

void chain_clock_join_work(struct chain_clock *clock, const struct timeline *timeline,
                           uint32_t number) {
    for (size_t chain = 0; chain < timeline->chain_ends.count; chain++)
        raise_entry(clock, chain, clock_entry_of(timeline, work_numbered(timeline, number), chain));
}

bool chain_clock_covers(const struct chain_clock *clock, const struct timeline *timeline,
                        uint32_t number) {
    return entry(clock, work_numbered(timeline, number)->chain) >= number;
}

/* Of the chains that have ended, the latest: that tends to be the work's own stream. */
static uint32_t choose_chain(struct timeline *timeline, const struct chain_clock *clock) {
    uint32_t latest = 0;
    for (size_t chain = 0; chain < timeline->chain_ends.count; chain++) {
        uint32_t end = timeline->chain_ends.items[chain];
        if (end > latest && entry(clock, chain) == end)
            latest = end;
    }
    if (latest)
        return work_numbered(timeline, latest)->chain;
    PUSH(timeline->chain_ends) = 0;
    return (uint32_t)timeline->chain_ends.count - 1;
}

/* A work that follows nothing new on other chains shares the entries of the one before. */
static void keep_clock(struct timeline *timeline, struct work *work,
                       const struct chain_clock *clock) {
    uint32_t previous = timeline->chain_ends.items[work->chain];
    bool is_same = previous != 0;
    for (size_t chain = 0; is_same && chain < clock->of.count; chain++)
        is_same = clock_entry_of(timeline, work_numbered(timeline, previous), chain) ==
                  entry(clock, chain);
    work->first_entry =
        is_same ? work_numbered(timeline, previous)->first_entry : timeline->clock_entries.count;
    work->entry_count =
        is_same ? work_numbered(timeline, previous)->entry_count : (uint32_t)clock->of.count;
    for (size_t chain = 0; !is_same && chain < clock->of.count; chain++)
        PUSH_LONG(timeline->clock_entries) = entry(clock, chain);
}

const struct rt_transfer *timeline_keep(struct timeline *timeline, struct rt_transfer transfer) {
    assert(timeline->transfers.count < timeline->transfers.capacity);
    struct rt_transfer *kept = &timeline->transfers.items[timeline->transfers.count++];
    *kept = transfer;
    return kept;
}

void timeline_add(struct timeline *timeline, struct work work, struct chain_clock *clock) {
    work.chain = choose_chain(timeline, clock);
    keep_clock(timeline, &work, clock);
    PUSH_LONG(timeline->works) = work;
    uint32_t number = (uint32_t)timeline->works.count;
    assert(entry(clock, work.chain) == timeline->chain_ends.items[work.chain]);
    timeline->chain_ends.items[work.chain] = number;
    raise_entry(clock, work.chain, number);
}

static bool has_prologue(const struct kernel *kernel) {
    FOR_EACH (site, kernel->sites)
        if (site->space >= RT_SPACE_GLOBAL && may_come_before_wait(site))
            return true;
    return false;
}

void early_clock_join(struct early_clock *early, const struct early_clock *more) {
    chain_clock_join(&early->clock, &more->clock);
    if (more->doubtful_until > early->doubtful_until)
        early->doubtful_until = more->doubtful_until;
    if (more->unread_until > early->unread_until)
        early->unread_until = more->unread_until;
}

static void set_early_clock(struct early_clock *early, const struct early_clock *value) {
    early->clock.of.count = 0;
    early->doubtful_until = early->unread_until = 0;
    early_clock_join(early, value);
}

/* A kernel that triggers before its wait lets the next start beside all that it started beside. So
 * does one that never waits, since the end of a block is a trigger too. */
static void set_trigger(struct early_clock *trigger, const struct timeline *timeline,
                        const struct kernel *kernel, const struct early_clock *start,
                        const struct early_clock *after_wait) {
    uint64_t flags = kernel->flags & RT_KERNEL_HAS_GRID_FLAGS ? kernel->flags : RT_KERNEL_WAITS;
    bool is_sure = !(flags & RT_KERNEL_WAITS) || (flags & RT_KERNEL_TRIGGERS_BEFORE_WAIT);
    bool is_possible = is_sure || (flags & RT_KERNEL_MAY_TRIGGER_BEFORE_WAIT);
    set_early_clock(trigger, is_possible ? start : after_wait);
    if (is_possible && !is_sure)
        trigger->doubtful_until = (uint32_t)timeline->works.count;
}

void timeline_add_kernel(struct timeline *timeline, struct work work,
                         const struct early_clock *early, struct chain_clock *clock,
                         struct kernel_progress *progress) {
    const struct early_clock after_wait = {*clock};
    set_early_clock(&progress->start, early ? early : &after_wait);
    set_trigger(&progress->trigger, timeline, work.launch->kernel, &progress->start, &after_wait);
    work.has_prologue = early && has_prologue(work.launch->kernel);
    if (work.has_prologue) {
        struct work prologue = work;
        struct chain_clock own = {0};
        prologue.kind = WORK_PROLOGUE;
        prologue.doubtful_until = early->doubtful_until;
        prologue.unread_until = early->unread_until;
        chain_clock_join(&own, &early->clock);
        timeline_add(timeline, prologue, &own);
        chain_clock_join(clock, &own);
        RELEASE(own.of);
    }
    timeline_add(timeline, work, clock);
    progress->start.unread_until = (uint32_t)timeline->works.count;
}

void progress_release(struct kernel_progress *progress) {
    RELEASE(progress->start.clock.of);
    RELEASE(progress->trigger.clock.of);
}

static struct chain_clock clock_of_access(const struct timeline *timeline,
                                          const struct host_access *access) {
    return (struct chain_clock){
        {access->entry_count ? timeline->clock_entries.items + access->first_entry : NULL,
         access->entry_count}};
}

/* The host's clock changes only when it waits. */
void timeline_add_host_access(struct timeline *timeline, struct rt_host_access record,
                              const struct chain_clock *host) {
    size_t count = timeline->host_accesses.count;
    struct host_access access =
        count ? timeline->host_accesses.items[count - 1] : (struct host_access){0};
    struct chain_clock before = clock_of_access(timeline, &access);
    bool is_same = true;
    for (size_t chain = 0; is_same && chain < host->of.count; chain++)
        is_same = entry(&before, chain) == entry(host, chain);
    if (!is_same) {
        access.first_entry = timeline->clock_entries.count;
        access.entry_count = (uint32_t)host->of.count;
        FOR_EACH (number, host->of)
            PUSH_LONG(timeline->clock_entries) = *number;
    }
    access.record = record;
    access.submitted = (uint32_t)timeline->works.count;
    PUSH_LONG(timeline->host_accesses) = access;
    timeline->has_host_accesses |= is_host_access(&record);
}

static bool has_awaited(const struct timeline *timeline, const struct host_access *access,
                        uint32_t number) {
    struct chain_clock clock = clock_of_access(timeline, access);
    return chain_clock_covers(&clock, timeline, number);
}

/* The host's clock only rises, so a bisection finds it. */
static size_t first_access_after(const struct timeline *timeline, uint32_t number,
                                 bool is_awaited) {
    size_t low = 0;
    const struct host_access *accesses = timeline->host_accesses.items;
    SKIP_WHILE(low, timeline->host_accesses.count,
               is_awaited ? !has_awaited(timeline, &accesses[low], number)
                          : accesses[low].submitted < number);
    return low;
}

struct range host_accesses_during(const struct timeline *timeline, const struct work *work) {
    uint32_t number = number_of_work(timeline, work);
    return timeline->has_host_accesses ? (struct range){first_access_after(timeline, number, false),
                                                        first_access_after(timeline, number, true)}
                                       : (struct range){0};
}

bool is_behind_host(const struct timeline *timeline, const struct work *work) {
    uint32_t number = number_of_work(timeline, work);
    return chain_clock_covers(&timeline->host, timeline, number) &&
           first_access_after(timeline, number, false) >=
               first_access_after(timeline, number, true);
}

bool is_before(const struct timeline *timeline, const struct work *earlier,
               const struct work *later) {
    return clock_entry_of(timeline, later, earlier->chain) >= number_of_work(timeline, earlier);
}

/* `nearest` has for each chain the work that was visited last. */
static void compare_with_nearest(struct timeline *timeline, struct work *work, uint32_t *nearest) {
    for (size_t chain = 0; chain < timeline->chain_ends.count && !work->is_concurrent; chain++) {
        const struct work *other = nearest[chain] ? work_numbered(timeline, nearest[chain]) : work;
        if (!is_before(timeline, other, work) && !is_before(timeline, work, other))
            work->is_concurrent = true;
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
        timeline->has_hidden_concurrency |= work->is_concurrent && work->is_hidden;
    discard(earlier);
    discard(later);
}

void timeline_release(struct timeline *timeline) {
    RELEASE(timeline->works);
    RELEASE(timeline->transfers);
    RELEASE(timeline->host_accesses);
    RELEASE(timeline->chain_ends);
    RELEASE(timeline->host.of);
    discard(timeline->gaps);
    RELEASE(timeline->clock_entries);
}
