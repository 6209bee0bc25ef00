#include "analyzer/order/queues.h"

struct queue *queue_of(struct queues *queues, uint64_t stream) {
    return ITEM_OF(queues->streams, queues->stream_index, stream);
}

static struct context_queue *context_of(struct queues *queues, uint64_t context) {
    return ITEM_OF(queues->contexts, queues->context_index, context);
}

static struct knowledge *event_of(struct queues *queues, uint64_t event) {
    return ITEM_OF(queues->events, queues->event_index, event);
}

void queues_reset_stream(struct queues *queues, struct rt_stream stream) {
    struct queue *queue = queue_of(queues, stream.id);
    queue->kind = (enum rt_stream_kind)stream.kind;
    queue->knowledge.of.count = 0;
    queue->ends_in_kernel = false;
    queue->context = 0;
}

struct rt_sync place_of_stream(struct queues *queues, uint64_t stream) {
    uint64_t context = queue_of(queues, stream)->context;
    return (struct rt_sync){context ? context : queues->last_context, stream};
}

void learn_surroundings(struct queues *queues, struct rt_sync place, struct knowledge *knowledge) {
    const struct context_queue *context = context_of(queues, place.context);
    enum rt_stream_kind kind = queue_of(queues, place.stream)->kind;
    learn(knowledge, &queues->host);
    learn(knowledge, &context->awaited);
    if (kind != RT_STREAM_NON_BLOCKING)
        learn(knowledge, kind == RT_STREAM_LEGACY ? &context->blocking : &context->legacy);
}

struct knowledge *queue_begin(struct queues *queues, struct rt_sync place) {
    struct queue *queue = queue_of(queues, place.stream);
    queue->ends_in_kernel = false;
    queue->context = queues->last_context = place.context;
    learn_surroundings(queues, place, &queue->knowledge);
    return &queue->knowledge;
}

void queue_end(struct queues *queues, struct rt_sync place) {
    struct context_queue *context = context_of(queues, place.context);
    const struct queue *queue = queue_of(queues, place.stream);
    learn(&context->all, &queue->knowledge);
    if (queue->kind != RT_STREAM_NON_BLOCKING)
        learn(queue->kind == RT_STREAM_LEGACY ? &context->legacy : &context->blocking,
              &queue->knowledge);
}

void queues_synchronize(struct queues *queues, struct rt_sync place) {
    if (place.stream)
        learn(&queues->host, queue_begin(queues, place));
    else if (place.context)
        learn(&queues->host, &context_of(queues, place.context)->all);
    else
        FOR_EACH (context, queues->contexts)
            learn(&queues->host, &context->all);
}

void queues_record_event(struct queues *queues, struct rt_event_use use) {
    struct rt_sync place = {use.context, use.stream};
    struct knowledge *event = event_of(queues, use.event);
    event->of.count = 0;
    learn(event, use.stream ? queue_begin(queues, place) : &context_of(queues, use.context)->all);
    if (use.stream)
        queue_end(queues, place);
}

void queues_wait_for_event(struct queues *queues, struct rt_event_use use) {
    struct rt_sync place = {use.context, use.stream};
    const struct knowledge *event = event_of(queues, use.event);
    if (!use.context) {
        learn(&queues->host, event);
    } else if (!use.stream) {
        learn(&context_of(queues, use.context)->awaited, event);
        learn(&context_of(queues, use.context)->all, event);
    } else {
        learn(queue_begin(queues, place), event);
        queue_end(queues, place);
    }
}

void queues_release(struct queues *queues) {
    FOR_EACH (queue, queues->streams) {
        RELEASE(queue->knowledge.of);
        RELEASE(queue->before_kernel.of);
    }
    FOR_EACH (context, queues->contexts) {
        RELEASE(context->all.of);
        RELEASE(context->blocking.of);
        RELEASE(context->legacy.of);
        RELEASE(context->awaited.of);
    }
    FOR_EACH (event, queues->events)
        RELEASE(event->of);
    RELEASE(queues->host.of);
    RELEASE(queues->streams);
    RELEASE(queues->contexts);
    RELEASE(queues->events);
    map_release(&queues->stream_index);
    map_release(&queues->context_index);
    map_release(&queues->event_index);
}
