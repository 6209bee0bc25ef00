#include "analyzer/order/stream_states.h"

struct stream_state *stream_of(struct stream_states *states, uint64_t stream) {
    return ITEM_OF(states->streams, states->stream_index, stream);
}

static struct context_state *context_of(struct stream_states *states, uint64_t context) {
    return ITEM_OF(states->contexts, states->context_index, context);
}

static struct event_state *event_of(struct stream_states *states, uint64_t event) {
    return ITEM_OF(states->events, states->event_index, event);
}

void reset_stream(struct stream_states *states, struct rt_stream stream) {
    struct stream_state *state = stream_of(states, stream.id);
    state->kind = (enum rt_stream_kind)stream.kind;
    state->clock.of.count = 0;
    state->at_grid_wait.clock.of.count = 0;
    state->ends_in_kernel = false;
    state->context = 0;
}

struct rt_sync place_of_stream(struct stream_states *states, uint64_t stream) {
    uint64_t context = stream_of(states, stream)->context;
    return (struct rt_sync){context ? context : states->last_context, stream};
}

void join_implicit_order(struct stream_states *states, struct rt_sync place,
                         struct chain_clock *clock) {
    const struct context_state *context = context_of(states, place.context);
    enum rt_stream_kind kind = stream_of(states, place.stream)->kind;
    chain_clock_join(clock, &states->host);
    chain_clock_join(clock, &context->awaited);
    if (kind != RT_STREAM_NON_BLOCKING)
        chain_clock_join(clock, kind == RT_STREAM_LEGACY ? &context->blocking : &context->legacy);
}

struct chain_clock *stream_begin(struct stream_states *states, struct rt_sync place) {
    struct stream_state *state = stream_of(states, place.stream);
    state->ends_in_kernel = false;
    state->context = states->last_context = place.context;
    join_implicit_order(states, place, &state->clock);
    return &state->clock;
}

void stream_end(struct stream_states *states, struct rt_sync place) {
    struct context_state *context = context_of(states, place.context);
    const struct stream_state *state = stream_of(states, place.stream);
    chain_clock_join(&context->all, &state->clock);
    if (state->kind != RT_STREAM_NON_BLOCKING)
        chain_clock_join(state->kind == RT_STREAM_LEGACY ? &context->legacy : &context->blocking,
                         &state->clock);
}

void synchronize_host(struct stream_states *states, struct rt_sync place) {
    if (place.stream)
        chain_clock_join(&states->host, stream_begin(states, place));
    else if (place.context)
        chain_clock_join(&states->host, &context_of(states, place.context)->all);
    else
        FOR_EACH (context, states->contexts)
            chain_clock_join(&states->host, &context->all);
}

void submit_kernel(struct stream_states *states, struct timeline *timeline, struct work work) {
    struct rt_sync place = {work.launch->config->context, work.launch->config->stream};
    struct stream_state *state = stream_of(states, place.stream);
    bool follows_trigger = state->ends_in_kernel && (work.launch->config->flags & RT_LAUNCH_EARLY);
    bool follows_event = state->at_grid_wait.clock.of.count;
    struct chain_clock *clock = stream_begin(states, place);
    struct early_clock early = {0};
    if (follows_trigger) {
        early_clock_join(&early, &state->progress.trigger);
        join_implicit_order(states, place, &early.clock);
    } else if (follows_event) {
        early = (struct early_clock){.doubtful_until = state->at_grid_wait.doubtful_until,
                                     .unread_until = state->at_grid_wait.unread_until};
        chain_clock_join(&early.clock, clock);
    }
    chain_clock_join(clock, &state->at_grid_wait.clock);
    RELEASE(state->at_grid_wait.clock.of);
    state->at_grid_wait = (struct early_clock){0};
    state->ends_in_kernel = true;
    timeline_add_kernel(timeline, work, follows_trigger || follows_event ? &early : NULL, clock,
                        &state->progress);
    stream_end(states, place);
    RELEASE(early.clock.of);
}

void set_event(struct stream_states *states, uint64_t event, const struct chain_clock *clock) {
    struct event_state *state = event_of(states, event);
    state->clock.of.count = state->at_grid_wait.clock.of.count = 0;
    chain_clock_join(&state->clock, clock);
}

void join_event(struct stream_states *states, uint64_t event, struct chain_clock *clock) {
    chain_clock_join(clock, &event_of(states, event)->clock);
}

/* The stream's last kernel records it. */
static void record_launch_event(struct stream_states *states, struct rt_event_use use) {
    const struct stream_state *stream = stream_of(states, use.stream);
    const struct early_clock *point = progress_at(&stream->progress, use.flags);
    set_event(states, use.event, &point->clock);
    if (!(use.flags & RT_EVENT_AT_TRIGGER))
        return;
    struct early_clock *at_wait = &event_of(states, use.event)->at_grid_wait;
    chain_clock_join(&at_wait->clock, &stream->clock);
    at_wait->doubtful_until = point->doubtful_until;
    at_wait->unread_until = point->unread_until;
}

void record_event(struct stream_states *states, struct rt_event_use use) {
    struct rt_sync place = {use.context, use.stream};
    if (!use.stream) {
        set_event(states, use.event, &context_of(states, use.context)->all);
    } else if (use.flags && stream_of(states, use.stream)->ends_in_kernel) {
        record_launch_event(states, use);
    } else {
        set_event(states, use.event, stream_begin(states, place));
        stream_end(states, place);
    }
}

void wait_for_event(struct stream_states *states, struct rt_event_use use) {
    struct rt_sync place = {use.context, use.stream};
    if (!use.context) {
        join_event(states, use.event, &states->host);
    } else if (!use.stream) {
        join_event(states, use.event, &context_of(states, use.context)->awaited);
        join_event(states, use.event, &context_of(states, use.context)->all);
    } else {
        const struct early_clock *at_wait = &event_of(states, use.event)->at_grid_wait;
        join_event(states, use.event, stream_begin(states, place));
        if (at_wait->clock.of.count)
            early_clock_join(&stream_of(states, use.stream)->at_grid_wait, at_wait);
        stream_end(states, place);
    }
}

void stream_states_release(struct stream_states *states) {
    FOR_EACH (state, states->streams) {
        RELEASE(state->clock.of);
        RELEASE(state->at_grid_wait.clock.of);
        progress_release(&state->progress);
    }
    FOR_EACH (context, states->contexts) {
        RELEASE(context->all.of);
        RELEASE(context->blocking.of);
        RELEASE(context->legacy.of);
        RELEASE(context->awaited.of);
    }
    FOR_EACH (event, states->events) {
        RELEASE(event->clock.of);
        RELEASE(event->at_grid_wait.clock.of);
    }
    RELEASE(states->host.of);
    RELEASE(states->streams);
    RELEASE(states->contexts);
    RELEASE(states->events);
    map_release(&states->stream_index);
    map_release(&states->context_index);
    map_release(&states->event_index);
}
