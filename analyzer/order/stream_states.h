/* The vector clocks of streams, events, contexts and the host, while a timeline is built. Each
 * holds what happens before its next operation. All host threads count as one. */
#ifndef RACETAPE_ORDER_STREAM_STATES_H
#define RACETAPE_ORDER_STREAM_STATES_H

#include "analyzer/order/timeline.h"

struct context_state {
    struct chain_clock all, blocking, legacy;
    struct chain_clock awaited; /* By the whole context. */
};

struct stream_state {
    enum rt_stream_kind kind;
    uint64_t context;
    struct chain_clock clock;
    bool ends_in_kernel;
    struct kernel_progress progress; /* Of that kernel. */
    struct early_clock at_grid_wait; /* What events have promised to the next kernel's wait. */
};

struct event_state {
    struct chain_clock clock;
    struct early_clock at_grid_wait; /* Of a programmatic event. */
};

/* Ready when zeroed. The maps lead from handles to 1 + an index. */
struct stream_states {
    struct chain_clock host;
    uint64_t last_context;
    VECTOR(struct stream_state) streams;
    VECTOR(struct context_state) contexts;
    VECTOR(struct event_state) events;
    struct map stream_index, context_index, event_index;
};

/* Valid until another stream is named. */
struct stream_state *stream_of(struct stream_states *states, uint64_t stream);
void reset_stream(struct stream_states *states, struct rt_stream stream);

/* For records that name no context. A stream that has had no work is taken to be in the last. */
struct rt_sync place_of_stream(struct stream_states *states, uint64_t stream);

/* Adds to `clock` what the stream's next work must wait for outside the stream itself. */
void join_implicit_order(struct stream_states *states, struct rt_sync place,
                         struct chain_clock *clock);

/* Each operation on a stream begins, advances the clock that it is given, and ends. */
struct chain_clock *stream_begin(struct stream_states *states, struct rt_sync place);
void stream_end(struct stream_states *states, struct rt_sync place);

/* A stream of 0 stands for the whole context, and a context of 0 for all. */
void synchronize_host(struct stream_states *states, struct rt_sync place);
void record_event(struct stream_states *states, struct rt_event_use use);
void wait_for_event(struct stream_states *states, struct rt_event_use use);

/* The same for a graph's node. */
void set_event(struct stream_states *states, uint64_t event, const struct chain_clock *clock);
void join_event(struct stream_states *states, uint64_t event, struct chain_clock *clock);

void submit_kernel(struct stream_states *states, struct timeline *timeline, struct work work);

void stream_states_release(struct stream_states *states);

#endif
