#include "analyzer/order/stream_states.h"

struct stream_state *stream_of(struct stream_states *states, uint64_t stream) {
    return ITEM_OF(states->streams, states->stream_index, stream);
}

static struct context_state *context_of(struct stream_states *states, uint64_t context) {
    return ITEM_OF(states->contexts, states->context_index, context);
}

static struct chain_clock *event_of(struct stream_states *states, uint64_t event) {
    return ITEM_OF(states->events, states->event_index, event);
}

void reset_stream(struct stream_states *states, struct rt_stream stream) {
    struct stream_state *state = stream_of(states, stream.id);
    state->kind = (enum rt_stream_kind)stream.kind;
    state->clock.of.count = 0;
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

void record_event(struct stream_states *states, struct rt_event_use use) {
    struct rt_sync place = {use.context, use.stream};
    struct chain_clock *event = event_of(states, use.event);
    event->of.count = 0;
    chain_clock_join(event, use.stream ? stream_begin(states, place)
                                       : &context_of(states, use.context)->all);
    if (use.stream)
        stream_end(states, place);
}

void wait_for_event(struct stream_states *states, struct rt_event_use use) {
    struct rt_sync place = {use.context, use.stream};
    const struct chain_clock *event = event_of(states, use.event);
    if (!use.context) {
        chain_clock_join(&states->host, event);
    } else if (!use.stream) {
        chain_clock_join(&context_of(states, use.context)->awaited, event);
        chain_clock_join(&context_of(states, use.context)->all, event);
    } else {
        chain_clock_join(stream_begin(states, place), event);
        stream_end(states, place);
    }
}

void stream_states_release(struct stream_states *states) {
    FOR_EACH (state, states->streams) {
        RELEASE(state->clock.of);
        RELEASE(state->before_kernel.of);
    }
    FOR_EACH (context, states->contexts) {
        RELEASE(context->all.of);
        RELEASE(context->blocking.of);
        RELEASE(context->legacy.of);
        RELEASE(context->awaited.of);
    }
    FOR_EACH (event, states->events)
        RELEASE(event->of);
    RELEASE(states->host.of);
    RELEASE(states->streams);
    RELEASE(states->contexts);
    RELEASE(states->events);
    map_release(&states->stream_index);
    map_release(&states->context_index);
    map_release(&states->event_index);
}
