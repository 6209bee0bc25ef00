#include "analyzer/order/submissions.h"

#include "analyzer/model/owners.h"
#include "analyzer/order/builder.h"
#include "format/host_waits.h"

static void wait_for_value(struct timeline_builder *builder, const struct operation *operation,
                           struct chain_clock *clock) {
    uint32_t signal = find_awaited_signal(builder, &operation->record->value_wait);
    if (signal)
        chain_clock_join_work(clock, &builder->timeline, signal);
    else
        timeline_add(&builder->timeline,
                     (struct work){WORK_UNSEEN_WAIT, .memory_events = operation->work.memory_events,
                                   .waits_unseen = true},
                     clock);
}

/* The copies of a batch are unordered. To save chains, they follow one another unless they overlap.
 */
static void add_batched_copy(struct timeline_builder *builder, struct work work,
                             struct chain_clock *clock) {
    struct copy_batch *batch = &builder->batch;
    const struct rt_transfer *transfer = transfer_of(&work);
    struct range read = extent_of_side(transfer, false);
    struct range written = extent_of_side(transfer, true);
    if (!(transfer->flags & RT_TRANSFER_CONTINUES_BATCH) || batch->stream != transfer->stream) {
        batch->stream = transfer->stream;
        batch->before.of.count = batch->read.list.count = batch->written.list.count = 0;
        chain_clock_join(&batch->before, clock);
    }
    bool overlaps = ranges_overlap(&batch->written, read) ||
                    ranges_overlap(&batch->written, written) ||
                    ranges_overlap(&batch->read, written);
    struct chain_clock own = {0};
    chain_clock_join(&own, overlaps ? &batch->before : clock);
    timeline_add(&builder->timeline, work, &own);
    chain_clock_join(clock, &own);
    RELEASE(own.of);
    ranges_insert(&batch->read, read);
    ranges_insert(&batch->written, written);
}

void apply_operation(struct timeline_builder *builder, const struct operation *operation,
                     struct chain_clock *clock) {
    if (operation->kind == OPERATION_EVENT_RECORD)
        set_event(&builder->states, operation->record->event_use.event, clock);
    else if (operation->kind == OPERATION_EVENT_WAIT)
        join_event(&builder->states, operation->record->event_use.event, clock);
    else if (operation->kind == OPERATION_VALUE_WAIT)
        wait_for_value(builder, operation, clock);
    else if (transfer_of(&operation->work)->flags & RT_TRANSFER_BATCHED)
        add_batched_copy(builder, operation->work, clock);
    else if (operation->kind == OPERATION_WORK)
        timeline_add(&builder->timeline, operation->work, clock);
}

/* To a graph's node if it has a place there, else to a stream, or without one to the host. */
static void submit(struct timeline_builder *builder, struct rt_sync place,
                   struct operation operation) {
    operation.work.memory_events = (uint32_t)builder->live.events;
    operation.stream = place.stream;
    if (operation.place.launch) {
        PUSH(builder->graphs.waiting) = operation;
    } else if (operation.work.launch) {
        submit_kernel(&builder->states, &builder->timeline, operation.work);
    } else if (place.stream) {
        apply_operation(builder, &operation, stream_begin(&builder->states, place));
        stream_end(&builder->states, place);
    } else {
        apply_operation(builder, &operation, &builder->states.host);
    }
}

static void follow_unseen(struct timeline_builder *builder, struct rt_unseen unseen) {
    enum work_kind kind = unseen.kind == RT_UNSEEN_WAIT     ? WORK_UNSEEN_WAIT
                          : unseen.kind == RT_UNSEEN_WRITES ? WORK_UNSEEN_WRITES
                                                            : WORK_UNSEEN_WRITER;
    struct work work = {kind, .waits_unseen = kind == WORK_UNSEEN_WAIT};
    if (unseen.address)
        work.transfer =
            timeline_keep(&builder->timeline, (struct rt_transfer){.value = unseen.address});
    submit(builder, (struct rt_sync){unseen.context, unseen.stream},
           (struct operation){.work = work, .place = unseen.graph});
}

static bool has_strong_write(const struct launch *launch, const struct summary *summary) {
    FOR_EACH (site, launch->kernel->sites)
        if (site->scope == RT_SCOPE_SYSTEM && site->operation != RT_OP_LOAD)
            return true;
    return summary->has_fences || (summary->gaps & RT_UNRECORDED_FENCE);
}

static bool may_signal_host(const struct timeline_builder *builder, const struct work *work) {
    const struct launch *launch = work->launch;
    if (work->kind == WORK_SIGNAL)
        return ranges_overlap(&builder->host_memory, extent_of_side(transfer_of(work), true));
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

/* The host may poll for what the GPU writes, and so come after it without any call. */
static void let_host_poll(struct timeline_builder *builder) {
    follow_unseen(builder, (struct rt_unseen){RT_UNSEEN_WAIT});
}

static void submit_work(struct timeline_builder *builder, struct rt_sync place,
                        struct rt_graph_place node, struct work work) {
    submit(builder, place, (struct operation){.work = work, .place = node});
    if (!node.launch && may_signal_host(builder, &work))
        let_host_poll(builder);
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

struct work work_of_launch(const struct timeline_builder *builder, const struct launch *launch) {
    return (struct work){WORK_KERNEL, .launch = launch,
                         .is_hidden =
                             is_partly_seen(launch, summary_of(builder->summaries, launch)),
                         .waits_unseen = may_wait_unseen(builder, launch)};
}

static void follow_left_out(struct timeline_builder *builder, struct rt_sync place,
                            struct rt_graph_place node) {
    submit_work(builder, place, node,
                (struct work){WORK_LEFT_OUT, .is_hidden = true, .waits_unseen = true});
}

static void follow_launch(struct timeline_builder *builder, const struct launch *launch) {
    struct rt_sync place = {launch->config->context, launch->config->stream};
    struct rt_graph_place node = {launch->graph_launch, launch->config->graph_node};
    if (launch->id <= launch->process->coverage.last_dropped)
        follow_left_out(builder, place, node);
    else if (!has_failed(launch, summary_of(builder->summaries, launch)))
        submit_work(builder, place, node, work_of_launch(builder, launch));
    else if (node.launch && (launch->config->flags & RT_LAUNCH_CONDITIONAL))
        submit(builder, place, (struct operation){OPERATION_CONDITIONAL_KERNEL, .place = node});
}

static int compare_runs(const void *left, const void *right) {
    const struct launch *a = *(const struct launch *const *)left;
    const struct launch *b = *(const struct launch *const *)right;
    int order = COMPARE(a->graph_launch, b->graph_launch);
    return order ? order : COMPARE(a->index, b->index);
}

/* Each has a gap until it has found its place. */
static void gather_runs(struct timeline_builder *builder) {
    FOR_EACH (launch, builder->summaries->process->launches) {
        if ((launch->config->flags & RT_LAUNCH_CONDITIONAL_RUN) &&
            !has_failed(launch, summary_of(builder->summaries, launch))) {
            PUSH(builder->runs) = launch;
            builder->timeline.gaps[launch->index] |= GAP_CONDITIONAL_GRAPH;
        }
    }
    SORT(builder->runs, compare_runs);
}

static size_t runs_before(const struct timeline_builder *builder, uint64_t graph_launch) {
    size_t low = 0;
    SKIP_WHILE(low, builder->runs.count, builder->runs.items[low]->graph_launch < graph_launch);
    return low;
}

static void follow_graph(struct timeline_builder *builder, const struct rt_graph_launch *record) {
    struct rt_sync place = {record->context, record->stream};
    size_t first_work = builder->timeline.works.count;
    size_t first = runs_before(builder, record->id);
    size_t end = record->id < UINT64_MAX ? runs_before(builder, record->id + 1) : first;
    graphs_launch(builder, record, end > first ? builder->runs.items + first : NULL, end - first,
                  stream_begin(&builder->states, place));
    stream_end(&builder->states, place);
    bool signals = false;
    for (size_t i = first_work; !signals && i < builder->timeline.works.count; i++)
        signals = may_signal_host(builder, &builder->timeline.works.items[i]);
    if (signals)
        let_host_poll(builder);
}

static unsigned memory_at(const struct timeline_builder *builder, uint64_t address) {
    const struct region *region = live_region_at(&builder->live, address);
    return region ? region->memory : PAGEABLE_MEMORY;
}

/* Outside a batch or a graph, pageable memory is read or written before the call returns, so it
 * races with nothing. */
static void follow_transfer(struct timeline_builder *builder, struct rt_transfer transfer) {
    unsigned source = memory_at(builder, transfer.source);
    unsigned target = memory_at(builder, transfer.target);
    enum host_wait wait = host_wait_of_transfer(&transfer, source, target);
    /* NVIDIA's libraries know what their own driver does. */
    if (wait == WAITS_FOR_EARLIER_WORK &&
        is_nvidia_call(builder->locations, (uint32_t)transfer.stack))
        wait = WAITS_FOR_TRANSFER;
    struct work work = {transfer.flags & RT_TRANSFER_SIGNAL ? WORK_SIGNAL
                        : transfer.source                   ? WORK_COPY
                                                            : WORK_FILL,
                        .is_staged = wait == WAITS_FOR_EARLIER_WORK};
    if ((!source && !(transfer.flags & RT_TRANSFER_FROM_DEVICE)) ||
        (transfer.flags & RT_TRANSFER_READS_IN_CALL))
        transfer.source = 0;
    if (!target && !(transfer.flags & RT_TRANSFER_TO_DEVICE))
        transfer.target = 0;
    work.transfer = timeline_keep(&builder->timeline, transfer);
    struct rt_sync place = {transfer.context, transfer.stream};
    if (wait == WAITS_FOR_EARLIER_WORK)
        synchronize_host(&builder->states, place);
    submit_work(builder, place, transfer.graph, work);
    if (wait == WAITS_FOR_TRANSFER)
        synchronize_host(&builder->states, place);
}

/* A pool reuses memory only once its free has happened, or else it makes the stream wait. */
static void follow_reuse(struct timeline_builder *builder, struct range range,
                         struct chain_clock *clock) {
    size_t kept = 0;
    FOR_EACH (number, builder->pool_frees) {
        struct range freed =
            extent_of_side(work_numbered(&builder->timeline, *number)->transfer, true);
        if (overlap(range, freed))
            chain_clock_join_work(clock, &builder->timeline, *number);
        if (!contains(range, freed) &&
            !chain_clock_covers(&builder->states.host, &builder->timeline, *number))
            builder->pool_frees.items[kept++] = *number;
    }
    builder->pool_frees.count = kept;
}

/* An allocation or a free counts as a write of all its bytes. */
static struct work work_on_region(struct timeline_builder *builder, enum work_kind kind,
                                  const struct region *region, struct rt_transfer call) {
    call.width = region->size;
    call.height = 1;
    call.target = region->address;
    return (struct work){kind, .transfer = timeline_keep(&builder->timeline, call)};
}

static void follow_allocation(struct timeline_builder *builder, const struct rt_allocation *record,
                              const struct region *region) {
    if (region && region->memory != RT_MEMORY_DEVICE)
        ranges_insert(&builder->host_memory, range_of_region(region));
    if (!region || !region->is_pooled)
        return;
    struct rt_sync place = place_of_stream(&builder->states, record->stream);
    if (!record->graph.launch)
        follow_reuse(builder, range_of_region(region), stream_begin(&builder->states, place));
    struct rt_transfer call = {.stream = record->stream,
                               record->stack,
                               .graph = record->graph,
                               .section = record->section};
    submit_work(builder, place, call.graph, work_on_region(builder, WORK_ALLOCATION, region, call));
}

/* Of the frees outside a stream, those of a pool's memory and of a mapping do not wait. */
static void follow_free(struct timeline_builder *builder, const struct rt_free *record,
                        const struct region *region) {
    bool is_on_host = !record->stream && !record->graph.launch;
    bool waits =
        is_on_host && !(record->flags & RT_FREE_WITHOUT_WAIT) && !(region && region->is_pooled);
    if (waits)
        synchronize_host(&builder->states, (struct rt_sync){0});
    if (region && region->memory != RT_MEMORY_DEVICE)
        ranges_remove(&builder->host_memory, range_of_region(region));
    if (!region || waits || (is_on_host && !record->stack))
        return;
    struct rt_transfer call = {.stream = record->stream,
                               record->stack,
                               .graph = record->graph,
                               .section = record->section};
    struct work work = work_on_region(builder, WORK_FREE, region, call);
    work.is_on_host = is_on_host;
    submit_work(builder,
                is_on_host ? (struct rt_sync){0}
                           : place_of_stream(&builder->states, record->stream),
                record->graph, work);
    if (!is_on_host && !record->graph.launch)
        PUSH(builder->pool_frees) = (uint32_t)builder->timeline.works.count;
}

static void follow_event(struct timeline_builder *builder, const struct rt_record *record) {
    const struct rt_event_use *use = &record->event_use;
    bool records = record->kind == RT_RECORD_EVENT_RECORD;
    if (use->graph.launch)
        submit(builder, (struct rt_sync){use->context, use->stream},
               (struct operation){records ? OPERATION_EVENT_RECORD : OPERATION_EVENT_WAIT,
                                  .record = record, .place = use->graph});
    else
        (records ? record_event : wait_for_event)(&builder->states, *use);
}

static void follow(struct timeline_builder *builder, const struct submission *submission) {
    const struct process *process = builder->summaries->process;
    const struct region *region = NULL; /* That the record began or ended. */
    while (builder->live.events < submission->memory_events)
        region = live_regions_step(&builder->live, process);
    if (submission->is_launch) {
        follow_launch(builder, &process->launches.items[submission->index]);
        return;
    }
    const struct rt_record *record = &process->calls.items[submission->index];
    switch (record->kind) {
    case RT_RECORD_LAUNCH:
        follow_left_out(builder, (struct rt_sync){record->launch.context, record->launch.stream},
                        record->launch.graph);
        break;
    case RT_RECORD_TRANSFER:
        follow_transfer(builder, record->transfer);
        break;
    case RT_RECORD_ALLOCATION:
        follow_allocation(builder, &record->allocation, region);
        break;
    case RT_RECORD_FREE:
        follow_free(builder, &record->free, region);
        break;
    case RT_RECORD_SYNC:
        synchronize_host(&builder->states, record->sync);
        break;
    case RT_RECORD_STREAM:
        reset_stream(&builder->states, record->stream);
        break;
    case RT_RECORD_EVENT_RECORD:
    case RT_RECORD_EVENT_WAIT:
        follow_event(builder, record);
        break;
    case RT_RECORD_VALUE_WAIT:
        submit(builder, (struct rt_sync){record->value_wait.context, record->value_wait.stream},
               (struct operation){OPERATION_VALUE_WAIT, .record = record,
                                  .place = record->value_wait.graph});
        break;
    case RT_RECORD_GRAPH_EDGE:
        graphs_add_edge(&builder->graphs, &record->graph_edge);
        break;
    case RT_RECORD_GRAPH_LAUNCH:
        follow_graph(builder, &record->graph_launch);
        break;
    case RT_RECORD_HOST_ACCESS:
        timeline_add_host_access(&builder->timeline, record->host_access, &builder->states.host);
        break;
    case RT_RECORD_UNSEEN:
        follow_unseen(builder, record->unseen);
        break;
    default:
        break;
    }
}

static bool is_under_way(const struct summaries *summaries, const struct launch *launch) {
    return launch->process->first_sending && launch->id >= launch->process->first_sending &&
           (summary_of(summaries, launch)->gaps & GAP_INCOMPLETE);
}

/* In a growing trace, the timeline ends before a launch that is under way. As hidden work, that
 * would change the facts of its neighbours, which a later round would then check again. */
static void follow_submissions(struct timeline_builder *builder) {
    const struct process *process = builder->summaries->process;
    bool has_ended = false;
    FOR_EACH (submission, process->submissions) {
        has_ended = has_ended ||
                    (submission->is_launch &&
                     is_under_way(builder->summaries, &process->launches.items[submission->index]));
        if (!has_ended)
            follow(builder, submission);
        else if (submission->is_launch)
            builder->timeline.gaps[submission->index] |= GAP_INCOMPLETE;
    }
}

struct timeline build_timeline(const struct summaries *summaries,
                               const struct locations *locations) {
    const struct process *process = summaries->process;
    struct timeline_builder builder = {
        summaries,
        locations,
        {.gaps = zeroed_long(process->launches.count, sizeof(uint32_t))},
        .states.last_context = process->first_context};
    builder.timeline.transfers.items =
        zeroed_long(process->calls.count, sizeof(struct rt_transfer));
    builder.timeline.transfers.capacity = process->calls.count;
    gather_runs(&builder);
    follow_submissions(&builder);
    /* Their graph's launch is not in the trace, which must have been cut short. */
    FOR_EACH (operation, builder.graphs.waiting)
        if (operation->work.launch)
            builder.timeline.gaps[operation->work.launch->index] |= GAP_INCOMPLETE;
    timeline_mark_concurrent(&builder.timeline);
    chain_clock_join(&builder.timeline.host, &builder.states.host);
    stream_states_release(&builder.states);
    graphs_release(&builder.graphs);
    signals_release(&builder.signals);
    RELEASE(builder.batch.before.of);
    RELEASE(builder.batch.read.list);
    RELEASE(builder.batch.written.list);
    RELEASE(builder.live.list);
    RELEASE(builder.host_memory.list);
    RELEASE(builder.pool_frees);
    RELEASE(builder.runs);
    return builder.timeline;
}
