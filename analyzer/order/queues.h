/* What streams, events and the host know to have ended. All host threads count as one. */
#ifndef RACETAPE_ORDER_QUEUES_H
#define RACETAPE_ORDER_QUEUES_H

#include "analyzer/order/timeline.h"

struct context_queue {
    struct knowledge all, blocking, legacy;
    struct knowledge awaited; /* By the whole context. */
};

struct queue {
    enum rt_stream_kind kind;
    uint64_t context;
    struct knowledge knowledge;
    bool ends_in_kernel;
    struct knowledge before_kernel; /* What the next kernel's prologue may then take for granted. */
};

/* Ready when zeroed. The maps lead from handles to 1 + an index. */
struct queues {
    struct knowledge host;
    uint64_t last_context;
    VECTOR(struct queue) streams;
    VECTOR(struct context_queue) contexts;
    VECTOR(struct knowledge) events;
    struct map stream_index, context_index, event_index;
};

/* Valid until another stream is named. */
struct queue *queue_of(struct queues *queues, uint64_t stream);
void queues_reset_stream(struct queues *queues, struct rt_stream stream);

/* For records that name no context. A stream that has had no work is taken to be in the last. */
struct rt_sync place_of_stream(struct queues *queues, uint64_t stream);

/* Adds to `knowledge` what the stream's next work must wait for outside the stream itself. */
void learn_surroundings(struct queues *queues, struct rt_sync place, struct knowledge *knowledge);

/* Each operation on a stream begins, adds to the knowledge that it is given, and ends. */
struct knowledge *queue_begin(struct queues *queues, struct rt_sync place);
void queue_end(struct queues *queues, struct rt_sync place);

/* A stream of 0 stands for the whole context, and a context of 0 for all. */
void queues_synchronize(struct queues *queues, struct rt_sync place);
void queues_record_event(struct queues *queues, struct rt_event_use use);
void queues_wait_for_event(struct queues *queues, struct rt_event_use use);

void queues_release(struct queues *queues);

#endif
