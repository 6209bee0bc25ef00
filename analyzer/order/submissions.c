#include "analyzer/order/submissions.h"

#include "analyzer/model/regions.h"
#include "analyzer/order/graphs.h"
#include "analyzer/order/prologues.h"
#include "analyzer/order/queues.h"

struct follower {
    struct process *process;
    struct timeline timeline;
    struct queues queues;
    struct graphs graphs;
    struct live_regions live;
    struct ranges host_memory;   /* That the GPU can reach. */
    VECTOR(uint32_t) pool_frees; /* Those that may not have happened yet. */
};

static void submit(struct follower *follower, struct rt_sync place, struct work work) {
    timeline_add(&follower->timeline, work, queue_begin(&follower->queues, place));
    queue_end(&follower->queues, place);
}

static void submit_unseen(struct follower *follower, struct rt_unseen unseen) {
    enum work_kind kind = unseen.kind == RT_UNSEEN_WAIT     ? WORK_UNSEEN_WAIT
                          : unseen.kind == RT_UNSEEN_WRITES ? WORK_UNSEEN_WRITES
                                                            : WORK_UNSEEN_WRITER;
    struct work work = {kind, .memory_events = follower->live.events,
                        .may_wait = kind == WORK_UNSEEN_WAIT};
    if (unseen.stream)
        submit(follower, (struct rt_sync){unseen.context, unseen.stream}, work);
    else
        timeline_add(&follower->timeline, work, &follower->queues.host);
}

static bool has_strong_write(const struct launch *launch) {
    FOR_EACH (site, launch->kernel->sites)
        if (site->scope == RT_SCOPE_SYSTEM && site->operation != RT_OP_LOAD)
            return true;
    return launch->has_fences || (launch->gaps & RT_UNRECORDED_FENCE);
}

static bool may_signal_host(const struct follower *follower, const struct work *work) {
    const struct launch *launch = work->launch;
    if (is_hidden(work))
        return follower->host_memory.list.count && (!launch || has_strong_write(launch));
    if (!launch)
        return false;
    const struct ranges *parts = launch->footprint.parts;
    return ranges_touch_any(&follower->host_memory, &parts[FOOTPRINT_ATOMICS]) ||
           (ranges_touch_any(&follower->host_memory, &parts[FOOTPRINT_WRITES]) &&
            has_strong_write(launch));
}

static void submit_kernel(struct follower *follower, struct work work) {
    struct rt_sync place = {work.launch->record.context, work.launch->record.stream};
    struct queue *queue = queue_of(&follower->queues, place.stream);
    bool is_early = queue->ends_in_kernel && (work.launch->record.flags & RT_LAUNCH_EARLY);
    struct knowledge early = queue->before_kernel;
    if (is_early)
        learn_surroundings(&follower->queues, place, &early);
    struct knowledge *knowledge = queue_begin(&follower->queues, place);
    queue->before_kernel = (struct knowledge){0};
    learn(&queue->before_kernel, knowledge);
    queue->ends_in_kernel = true;
    add_kernel_work(&follower->timeline, work, is_early ? &early : NULL, knowledge);
    queue_end(&follower->queues, place);
    RELEASE(early.of);
}

/* The host may poll for what a kernel writes, and so come after it without any call. */
static void let_host_poll(struct follower *follower) {
    submit_unseen(follower, (struct rt_unseen){RT_UNSEEN_WAIT});
}

static bool may_wait_unseen(const struct follower *follower, const struct launch *launch) {
    if (!is_partly_seen(launch))
        return ranges_touch_any(&follower->host_memory, &launch->polled);
    FOR_EACH (site, launch->kernel->sites)
        if (may_poll(site))
            return true;
    return gaps_hide_order(launch->kernel->gaps);
}

static void follow_launch(struct follower *follower, const struct rt_launch *record) {
    struct launch *launch = find_launch(follower->process, record->id);
    if (!record->omission && (!launch || launch->failed))
        return;
    struct work work = {WORK_LEFT_OUT, .memory_events = follower->live.events, .may_wait = true};
    if (!record->omission)
        work = (struct work){WORK_KERNEL, launch, .memory_events = work.memory_events,
                             .may_wait = may_wait_unseen(follower, launch)};
    if (record->graph.launch) {
        PUSH(follower->graphs.waiting) = (struct node_work){work, record->graph, record->stream};
        return;
    }
    if (work.launch)
        submit_kernel(follower, work);
    else
        submit(follower, (struct rt_sync){record->context, record->stream}, work);
    if (may_signal_host(follower, &work))
        let_host_poll(follower);
}

static void follow_graph(struct follower *follower, const struct submission *submission) {
    const struct rt_graph_launch *record = &submission->record.graph_launch;
    struct rt_sync place = {record->context, record->stream};
    bool signals = false;
    FOR_EACH (node, follower->graphs.waiting)
        signals |= node->place.launch == record->id && may_signal_host(follower, &node->work);
    graphs_launch(&follower->graphs, &follower->timeline, submission,
                  queue_begin(&follower->queues, place));
    queue_end(&follower->queues, place);
    if (signals)
        let_host_poll(follower);
}

static bool is_on_device(const struct region *region) {
    return region && region->memory == RT_MEMORY_DEVICE;
}

/* Pageable memory is read or written before the call returns, so it races with nothing. */
static void follow_transfer(struct follower *follower, struct rt_transfer transfer) {
    const struct region *source = live_region_at(&follower->live, transfer.source);
    const struct region *target = live_region_at(&follower->live, transfer.target);
    bool stays_on_device = is_on_device(target) && (!transfer.source || is_on_device(source));
    bool host_waits =
        transfer.flags & RT_TRANSFER_SYNCHRONOUS ? !stays_on_device : transfer.target && !target;
    struct work work = {transfer.source ? WORK_COPY : WORK_FILL, .transfer = transfer,
                        .memory_events = follower->live.events};
    work.transfer.source = source ? transfer.source : 0;
    work.transfer.target = target ? transfer.target : 0;
    struct rt_sync place = {transfer.context, transfer.stream};
    if (transfer.graph.launch) {
        PUSH(follower->graphs.waiting) = (struct node_work){work, transfer.graph, transfer.stream};
        return;
    }
    submit(follower, place, work);
    if (host_waits)
        queues_synchronize(&follower->queues, place);
}

/* A pool reuses memory only once its free has happened, or else it makes the stream wait. */
static void follow_reuse(struct follower *follower, struct range range,
                         struct knowledge *knowledge) {
    size_t kept = 0;
    FOR_EACH (number, follower->pool_frees) {
        struct range freed =
            extent_of_side(&work_numbered(&follower->timeline, *number)->transfer, true);
        if (overlap(range, freed))
            learn_work(knowledge, &follower->timeline, *number);
        if (!contains(range, freed) &&
            !knows_work(&follower->queues.host, &follower->timeline, *number))
            follower->pool_frees.items[kept++] = *number;
    }
    follower->pool_frees.count = kept;
}

/* `region` is what the record began or ended. */
static void follow_memory(struct follower *follower, const struct rt_record *record,
                          const struct region *region) {
    bool frees = record->kind == RT_RECORD_FREE;
    uint64_t stream = frees ? record->free.stream : record->allocation.stream;
    if (frees && !stream)
        queues_synchronize(&follower->queues, (struct rt_sync){0});
    if (!region)
        return;
    if (!is_on_device(region))
        (frees ? ranges_remove : ranges_insert)(&follower->host_memory, range_of_region(region));
    if (!stream)
        return;
    struct rt_sync place = place_of_stream(&follower->queues, stream);
    struct work work = {frees ? WORK_FREE : WORK_ALLOCATION, .memory_events = follower->live.events,
                        .transfer = {.stack = frees ? record->free.stack : record->allocation.stack,
                                     .width = region->size,
                                     .height = 1,
                                     .target = region->address}};
    if (!frees)
        follow_reuse(follower, range_of_region(region), queue_begin(&follower->queues, place));
    submit(follower, place, work);
    if (frees)
        PUSH(follower->pool_frees) = (uint32_t)follower->timeline.works.count;
}

static void follow(struct follower *follower, const struct submission *submission) {
    const struct rt_record *record = &submission->record;
    const struct region *region = NULL;
    while (follower->live.events < submission->memory_events)
        region = live_regions_step(&follower->live, follower->process);
    switch (record->kind) {
    case RT_RECORD_LAUNCH:
        follow_launch(follower, &record->launch);
        break;
    case RT_RECORD_TRANSFER:
        follow_transfer(follower, record->transfer);
        break;
    case RT_RECORD_ALLOCATION:
    case RT_RECORD_FREE:
        follow_memory(follower, record, region);
        break;
    case RT_RECORD_SYNC:
        queues_synchronize(&follower->queues, record->sync);
        break;
    case RT_RECORD_STREAM:
        queues_reset_stream(&follower->queues, record->stream);
        break;
    case RT_RECORD_EVENT_RECORD:
        queues_record_event(&follower->queues, record->event_use);
        break;
    case RT_RECORD_EVENT_WAIT:
        queues_wait_for_event(&follower->queues, record->event_use);
        break;
    case RT_RECORD_GRAPH_EDGE:
        graphs_add_edge(&follower->graphs, &record->graph_edge);
        break;
    case RT_RECORD_GRAPH_LAUNCH:
        follow_graph(follower, submission);
        break;
    case RT_RECORD_UNSEEN:
        submit_unseen(follower, record->unseen);
        break;
    default:
        break;
    }
}

struct timeline timeline_of(struct process *process) {
    struct follower follower = {.process = process, .queues.last_context = process->first_context};
    FOR_EACH (submission, process->submissions)
        follow(&follower, submission);
    /* Their graph's launch is not in the trace, which must have been cut short. */
    FOR_EACH (node, follower.graphs.waiting)
        if (node->work.launch)
            node->work.launch->gaps |= GAP_INCOMPLETE;
    timeline_mark_concurrent(&follower.timeline);
    queues_release(&follower.queues);
    graphs_release(&follower.graphs);
    RELEASE(follower.live.list);
    RELEASE(follower.host_memory.list);
    RELEASE(follower.pool_frees);
    return follower.timeline;
}
