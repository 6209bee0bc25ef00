#include "analyzer/accesses/async_groups.h"

#include "support/message.h"

static const struct group_events {
    enum logical_thread by;
    enum rt_event_kind commit, wait;
} group_events[] = {
    {BY_COPIES, RT_EVENT_COMMIT_COPIES, RT_EVENT_AWAIT_COPIES},
    {BY_MATRICES, RT_EVENT_COMMIT_MATRICES, RT_EVENT_AWAIT_MATRICES},
    {BY_BULK_READS, RT_EVENT_COMMIT_BULK, RT_EVENT_AWAIT_BULK},
    {BY_BULK_WRITES, RT_EVENT_COMMIT_BULK, RT_EVENT_AWAIT_BULK},
};

enum logical_thread logical_thread_of(const struct site_table *table, uint32_t usage) {
    const struct site *site = usage_site(table, usage);
    if (site->flags & RT_SITE_TRANSFER)
        return BY_MBARRIER;
    if (site->flags & RT_SITE_MATRIX)
        return BY_MATRICES;
    if (site->flags & RT_SITE_BULK_GROUP)
        return usage_mode(usage) == MODE_READ ? BY_BULK_READS : BY_BULK_WRITES;
    return site->operation == RT_OP_ASYNC_COPY ? BY_COPIES : BY_THREAD;
}

/* Serves the first of the lanes, and returns all that were in the same groups. A group stands for
 * the older ones too, so only the newest completed one is listed. */
static uint32_t complete_for_first(struct async_groups *groups, enum logical_thread by,
                                   uint32_t lanes, uint64_t left) {
    uint32_t first = lanes & -lanes;
    uint64_t newer = 0;
    for (size_t i = groups->pending[by].count; i-- > 0;) {
        struct async_group *group = &groups->pending[by].items[i];
        if (newer <= left) {
            bool is_member = group->lanes & first;
            lanes &= is_member ? group->lanes : ~group->lanes;
            newer += is_member;
            if (newer > left)
                PUSH(groups->completed) = (struct async_group){lanes, group->before, by};
        }
        group->lanes &= newer > left ? ~lanes : UINT32_MAX;
    }
    return lanes;
}

static void wait_for(struct async_groups *groups, enum logical_thread by,
                     const struct rt_event *event) {
    bool is_bulk = event->kind == RT_EVENT_AWAIT_BULK;
    if (by == BY_BULK_WRITES && rt_unpack(event->argument, RT_BULK_READS_ONLY))
        return;
    uint64_t left = is_bulk ? rt_unpack(event->argument, RT_BULK_GROUPS_LEFT) : event->argument;
    for (uint32_t rest = event->shape.lanes; rest;)
        rest &= ~complete_for_first(groups, by, rest, left);
    KEEP_IF(group, groups->pending[by], group->lanes);
}

bool async_groups_take(struct async_groups *groups, const struct rt_event *event, uint32_t now) {
    groups->completed.count = 0;
    if (event->kind == RT_EVENT_MBARRIER) /* As most of a pipeline's are. */
        return false;
    bool is_known = false;
    for (size_t i = 0; i < COUNT_OF(group_events); i++) {
        const struct group_events *kind = &group_events[i];
        if (event->kind == kind->commit)
            PUSH(groups->pending[kind->by]) =
                (struct async_group){event->shape.lanes, now, kind->by};
        if (event->kind == kind->wait)
            wait_for(groups, kind->by, event);
        is_known |= event->kind == kind->commit || event->kind == kind->wait;
    }
    return is_known;
}

void async_groups_release(struct async_groups *groups) {
    for (size_t by = 0; by < LOGICAL_THREAD_KINDS; by++)
        RELEASE(groups->pending[by]);
    RELEASE(groups->completed);
}
