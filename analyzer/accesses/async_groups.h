/* The model of cp.async, bulk copies and wgmma, for both detectors. Such an access happens at some
 * time between its issue and its completion, as if another thread made it. A commit closes a group
 * of what each lane has issued, and a wait completes all but the lane's newest groups. */
#ifndef RACETAPE_ACCESSES_ASYNC_GROUPS_H
#define RACETAPE_ACCESSES_ASYNC_GROUPS_H

#include "analyzer/model/rules.h"

/* Who makes an access. Each has its own entry in a vector clock. */
enum logical_thread {
    BY_THREAD,     /* The thread itself. */
    BY_COPIES,     /* Its cp.async. */
    BY_MATRICES,   /* Its wgmma. */
    BY_MBARRIER,   /* The transfers that complete at one mbarrier, and are in no group. */
    BY_BULK_READS, /* Its bulk groups, whose reads can complete before their writes. */
    BY_BULK_WRITES,
    LOGICAL_THREAD_KINDS,
};

/* All that the lanes issued for one kind of logical thread before a time. */
struct async_group {
    uint32_t lanes, before;
    enum logical_thread by;
};

/* Of one warp. Empty when zeroed. */
struct async_groups {
    VECTOR(struct async_group) pending[LOGICAL_THREAD_KINDS]; /* The oldest first. */
    VECTOR(struct async_group) completed;                     /* By the last event. */
};

enum logical_thread logical_thread_of(const struct site_table *table, uint32_t usage);

/* `now` is later than all accesses so far. False unless the event is a commit or a wait. */
bool async_groups_take(struct async_groups *groups, const struct rt_event *event, uint32_t now);
void async_groups_release(struct async_groups *groups);

#endif
