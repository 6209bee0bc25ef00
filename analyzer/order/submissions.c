#include "analyzer/order/submissions.h"

#include "analyzer/model/regions.h"
#include "analyzer/order/graphs.h"
#include "analyzer/order/stream_states.h"

struct timeline_builder {
    const struct summaries *summaries;
    struct timeline timeline;
    struct stream_states states;
    struct graphs graphs;
    struct live_regions live;
    struct ranges host_memory;   /* That the GPU can reach. */
    VECTOR(uint32_t) pool_frees; /* Those that may not have happened yet. */
};

static void submit(struct timeline_builder *builder, struct rt_sync place, struct work work) {
    timeline_add(&builder->timeline, work, stream_begin(&builder->states, place));
    stream_end(&builder->states, place);
}

static void submit_unseen(struct timeline_builder *builder, struct rt_unseen unseen) {
    enum work_kind kind = unseen.kind == RT_UNSEEN_WAIT     ? WORK_UNSEEN_WAIT
                          : unseen.kind == RT_UNSEEN_WRITES ? WORK_UNSEEN_WRITES
                                                            : WORK_UNSEEN_WRITER;
    struct work work = {kind, .memory_events = builder->live.events,
                        .waits_unseen = kind == WORK_UNSEEN_WAIT};
    if (unseen.stream)
        submit(builder, (struct rt_sync){unseen.context, unseen.stream}, work);
    else
        timeline_add(&builder->timeline, work, &builder->states.host);
}

static bool has_strong_write(const struct launch *launch, const struct summary *summary) {
    FOR_EACH (site, launch->kernel->sites)
        if (site->scope == RT_SCOPE_SYSTEM && site->operation != RT_OP_LOAD)
            return true;
    return summary->has_fences || (summary->gaps & RT_UNRECORDED_FENCE);
}

static bool may_signal_host(const struct timeline_builder *builder, const struct work *work) {
    const struct launch *launch = work->launch;
    if (!launch)
        return work->is_hidden && builder->host_memory.list.count;
    const struct summary *summary = summary_of(builder->summaries, launch);
    if (work->is_hidden)
        return builder->host_memory.list.count && has_strong_write(launch, summary);
    const struct ranges *parts = summary->footprint.parts;
    return ranges_overlap_any(&builder->host_memory, &parts[FOOTPRINT_ATOMICS]) ||
           (ranges_overlap_any(&builder->host_memory, &parts[FOOTPRINT_WRITES]) &&
            has_strong_write(launch, summary));
}

static void submit_kernel(struct timeline_builder *builder, struct work work) {
    struct rt_sync place = {work.launch->record.context, work.launch->record.stream};
    struct stream_state *state = stream_of(&builder->states, place.stream);
    bool is_early = state->ends_in_kernel && (work.launch->record.flags & RT_LAUNCH_EARLY);
    struct chain_clock early = state->before_kernel;
    if (is_early)
        join_implicit_order(&builder->states, place, &early);
    struct chain_clock *clock = stream_begin(&builder->states, place);
    state->before_kernel = (struct chain_clock){0};
    chain_clock_join(&state->before_kernel, clock);
    state->ends_in_kernel = true;
    timeline_add_kernel(&builder->timeline, work, is_early ? &early : NULL, clock);
    stream_end(&builder->states, place);
    RELEASE(early.of);
}

/* The host may poll for what a kernel writes, and so come after it without any call. */
static void let_host_poll(struct timeline_builder *builder) {
    submit_unseen(builder, (struct rt_unseen){RT_UNSEEN_WAIT});
}

static bool may_wait_unseen(const struct timeline_builder *builder, const struct launch *launch) {
    const struct summary *summary = summary_of(builder->summaries, launch);
    if (!is_partly_seen(launch, summary))
        return ranges_overlap_any(&builder->host_memory, &summary->polled);
    FOR_EACH (site, launch->kernel->sites)
        if (may_poll(site))
            return true;
    return gaps_hide_order(launch->kernel->gaps);
}

static void follow_launch(struct timeline_builder *builder, const struct rt_launch *record) {
    struct work work = {WORK_LEFT_OUT, .memory_events = builder->live.events, .is_hidden = true,
                        .waits_unseen = true};
    if (!record->omission) {
        const struct launch *launch = find_launch(builder->summaries->process, record->id);
        const struct summary *summary = summary_of(builder->summaries, launch);
        if (has_failed(launch, summary))
            return;
        work = (struct work){WORK_KERNEL, launch, .memory_events = work.memory_events,
                             .is_hidden = is_partly_seen(launch, summary),
                             .waits_unseen = may_wait_unseen(builder, launch)};
    }
    if (record->graph.launch) {
        PUSH(builder->graphs.waiting) = (struct node_work){work, record->graph, record->stream};
        return;
    }
    if (work.launch)
        submit_kernel(builder, work);
    else
        submit(builder, (struct rt_sync){record->context, record->stream}, work);
    if (may_signal_host(builder, &work))
        let_host_poll(builder);
}

static void follow_graph(struct timeline_builder *builder, const struct submission *submission) {
    const struct rt_graph_launch *record = &submission->record.graph_launch;
    struct rt_sync place = {record->context, record->stream};
    bool signals = false;
    FOR_EACH (node, builder->graphs.waiting)
        signals |= node->place.launch == record->id && may_signal_host(builder, &node->work);
    graphs_launch(&builder->graphs, &builder->timeline, submission,
                  stream_begin(&builder->states, place));
    stream_end(&builder->states, place);
    if (signals)
        let_host_poll(builder);
}

static bool is_on_device(const struct region *region) {
    return region && region->memory == RT_MEMORY_DEVICE;
}

/* Pageable memory is read or written before the call returns, so it races with nothing. */
static void follow_transfer(struct timeline_builder *builder, struct rt_transfer transfer) {
    const struct region *source = live_region_at(&builder->live, transfer.source);
    const struct region *target = live_region_at(&builder->live, transfer.target);
    bool stays_on_device = is_on_device(target) && (!transfer.source || is_on_device(source));
    bool host_waits =
        transfer.flags & RT_TRANSFER_SYNCHRONOUS ? !stays_on_device : transfer.target && !target;
    struct work work = {transfer.source ? WORK_COPY : WORK_FILL, .transfer = transfer,
                        .memory_events = builder->live.events};
    work.transfer.source = source ? transfer.source : 0;
    work.transfer.target = target ? transfer.target : 0;
    struct rt_sync place = {transfer.context, transfer.stream};
    if (transfer.graph.launch) {
        PUSH(builder->graphs.waiting) = (struct node_work){work, transfer.graph, transfer.stream};
        return;
    }
    submit(builder, place, work);
    if (host_waits)
        synchronize_host(&builder->states, place);
}

/* A pool reuses memory only once its free has happened, or else it makes the stream wait. */
static void follow_reuse(struct timeline_builder *builder, struct range range,
                         struct chain_clock *clock) {
    size_t kept = 0;
    FOR_EACH (number, builder->pool_frees) {
        struct range freed =
            extent_of_side(&work_numbered(&builder->timeline, *number)->transfer, true);
        if (overlap(range, freed))
            chain_clock_join_work(clock, &builder->timeline, *number);
        if (!contains(range, freed) &&
            !chain_clock_covers(&builder->states.host, &builder->timeline, *number))
            builder->pool_frees.items[kept++] = *number;
    }
    builder->pool_frees.count = kept;
}

/* `region` is what the record began or ended. */
static void follow_memory(struct timeline_builder *builder, const struct rt_record *record,
                          const struct region *region) {
    bool frees = record->kind == RT_RECORD_FREE;
    uint64_t stream = frees ? record->free.stream : record->allocation.stream;
    if (frees && !stream)
        synchronize_host(&builder->states, (struct rt_sync){0});
    if (!region)
        return;
    if (!is_on_device(region))
        (frees ? ranges_remove : ranges_insert)(&builder->host_memory, range_of_region(region));
    if (!stream)
        return;
    struct rt_sync place = place_of_stream(&builder->states, stream);
    struct work work = {frees ? WORK_FREE : WORK_ALLOCATION, .memory_events = builder->live.events,
                        .transfer = {.stack = frees ? record->free.stack : record->allocation.stack,
                                     .width = region->size,
                                     .height = 1,
                                     .target = region->address}};
    if (!frees)
        follow_reuse(builder, range_of_region(region), stream_begin(&builder->states, place));
    submit(builder, place, work);
    if (frees)
        PUSH(builder->pool_frees) = (uint32_t)builder->timeline.works.count;
}

static void follow(struct timeline_builder *builder, const struct submission *submission) {
    const struct rt_record *record = &submission->record;
    const struct region *region = NULL;
    while (builder->live.events < submission->memory_events)
        region = live_regions_step(&builder->live, builder->summaries->process);
    switch (record->kind) {
    case RT_RECORD_LAUNCH:
        follow_launch(builder, &record->launch);
        break;
    case RT_RECORD_TRANSFER:
        follow_transfer(builder, record->transfer);
        break;
    case RT_RECORD_ALLOCATION:
    case RT_RECORD_FREE:
        follow_memory(builder, record, region);
        break;
    case RT_RECORD_SYNC:
        synchronize_host(&builder->states, record->sync);
        break;
    case RT_RECORD_STREAM:
        reset_stream(&builder->states, record->stream);
        break;
    case RT_RECORD_EVENT_RECORD:
        record_event(&builder->states, record->event_use);
        break;
    case RT_RECORD_EVENT_WAIT:
        wait_for_event(&builder->states, record->event_use);
        break;
    case RT_RECORD_GRAPH_EDGE:
        graphs_add_edge(&builder->graphs, &record->graph_edge);
        break;
    case RT_RECORD_GRAPH_LAUNCH:
        follow_graph(builder, submission);
        break;
    case RT_RECORD_UNSEEN:
        submit_unseen(builder, record->unseen);
        break;
    default:
        break;
    }
}

struct timeline build_timeline(const struct summaries *summaries) {
    const struct process *process = summaries->process;
    struct timeline_builder builder = {summaries,
                                       {.gaps = zeroed(process->launches.count, sizeof(uint32_t))},
                                       .states.last_context = process->first_context};
    FOR_EACH (submission, process->submissions)
        follow(&builder, submission);
    /* Their graph's launch is not in the trace, which must have been cut short. */
    FOR_EACH (node, builder.graphs.waiting)
        if (node->work.launch)
            builder.timeline.gaps[node->work.launch->index] |= GAP_INCOMPLETE;
    timeline_mark_concurrent(&builder.timeline);
    stream_states_release(&builder.states);
    graphs_release(&builder.graphs);
    RELEASE(builder.live.list);
    RELEASE(builder.host_memory.list);
    RELEASE(builder.pool_frees);
    return builder.timeline;
}
