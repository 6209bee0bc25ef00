#include "recorder/host/outstanding.h"

#include "support/map.h"
#include "support/vector.h"

/* For each stream, the serial of its last work that happens before. If memory runs out, it lacks
 * some, and those stay outstanding. */
struct clock {
    VECTOR(uint64_t) of;
};

struct stream {
    struct clock clock;
    uint32_t index;
    enum rt_stream_kind kind;
};

struct context_clocks {
    struct clock all, blocking, legacy;
};

static struct map streams, events, contexts;
static struct clock host, everything;
static uint64_t last_serial;

static void *item_of(struct map *map, uint64_t key, size_t size) {
    void *item = map_get_item(map, key);
    if (!item && (item = calloc(1, size)) && !map_try_put_item(map, key, item)) {
        free(item);
        return NULL;
    }
    return item;
}

static void raise_entry(struct clock *clock, size_t stream, uint64_t serial) {
    while (clock->of.count <= stream && TRY_PUSH(clock->of, 0))
        continue;
    if (stream < clock->of.count && clock->of.items[stream] < serial)
        clock->of.items[stream] = serial;
}

/* What the host has waited for no longer matters, which keeps most clocks empty. */
static void join(struct clock *clock, const struct clock *more) {
    for (uint32_t i = 0; clock && more && i < more->of.count; i++)
        if (is_outstanding((struct ticket){i, more->of.items[i]}))
            raise_entry(clock, i, more->of.items[i]);
}

/* The clock of a stream's next operation, which adds `more`. Without a stream, its context's. */
static struct clock *advance(struct rt_sync place, const struct clock *more) {
    if (!place.context)
        return &everything;
    struct context_clocks *context = item_of(&contexts, place.context, sizeof *context);
    struct stream *stream = place.stream ? item_of(&streams, place.stream, sizeof *stream) : NULL;
    if (!context || !stream)
        return context && !place.stream ? &context->all : NULL;
    join(&stream->clock, more);
    if (stream->kind != RT_STREAM_NON_BLOCKING) {
        bool is_legacy = stream->kind == RT_STREAM_LEGACY;
        join(&stream->clock, is_legacy ? &context->blocking : &context->legacy);
        join(is_legacy ? &context->legacy : &context->blocking, &stream->clock);
    }
    join(&context->all, &stream->clock);
    return &stream->clock;
}

struct ticket take_ticket(struct rt_sync place) {
    static uint32_t last_index;
    struct stream *stream = item_of(&streams, place.stream, sizeof *stream);
    if (!stream)
        return (struct ticket){0};
    stream->index = stream->index ? stream->index : ++last_index;
    raise_entry(&stream->clock, stream->index, ++last_serial);
    raise_entry(&everything, stream->index, last_serial);
    advance(place, NULL);
    return (struct ticket){stream->index, last_serial};
}

bool is_outstanding(struct ticket ticket) {
    return ticket.serial > (ticket.stream < host.of.count ? host.of.items[ticket.stream] : 0);
}

static void reset_stream(struct rt_stream record) {
    struct stream *stream = item_of(&streams, record.id, sizeof *stream);
    if (stream) /* Its index goes, or its new works would seem to follow the old ones. */
        *stream = (struct stream){{{stream->clock.of.items, 0, stream->clock.of.capacity}},
                                  .kind = (enum rt_stream_kind)record.kind};
}

static void record_event(struct rt_event_use use) {
    struct clock *event = item_of(&events, use.event, sizeof *event);
    if (event)
        event->of.count = 0;
    if (use.context && !use.flags) /* Else it is new, or fires before the work has ended. */
        join(event, advance((struct rt_sync){use.context, use.stream}, NULL));
}

bool follow_order(const struct rt_record *record) {
    const struct rt_event_use *use = &record->event_use;
    if (record->kind == RT_RECORD_STREAM) {
        reset_stream(record->stream);
    } else if (record->kind == RT_RECORD_EVENT_RECORD) {
        record_event(*use);
    } else if (record->kind == RT_RECORD_EVENT_WAIT && use->context) {
        advance((struct rt_sync){use->context, use->stream}, map_get_item(&events, use->event));
    } else if (record->kind == RT_RECORD_EVENT_WAIT || record->kind == RT_RECORD_SYNC) {
        join(&host, record->kind == RT_RECORD_SYNC ? advance(record->sync, NULL)
                                                   : map_get_item(&events, use->event));
        return true;
    }
    return false;
}
