#include "format/survivors.h"

#include "format/record_codec.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum {
    KEY_WAIT = 0, /* No kind of record. */
};

bool rt_encoded_add(struct encoded *encoded, const struct rt_record *record) {
    size_t size = encoded->size + rt_encoded_record_size(record);
    if (size > encoded->capacity) {
        uint8_t *grown = realloc(encoded->bytes, size + encoded->size);
        if (!grown)
            return false;
        encoded->bytes = grown;
        encoded->capacity = size + encoded->size;
    }
    rt_encode_record(record, encoded->bytes + encoded->size);
    encoded->size = size;
    return true;
}

static int compare_keys(const void *left, const void *right) {
    return memcmp(left, right, 2 * sizeof(uint64_t));
}

static struct survivor *find(const struct survivors *survivors, uint64_t kind, uint64_t name) {
    struct survivor **found = tfind((uint64_t[]){kind, name}, &survivors->by_key, compare_keys);
    return found ? *found : NULL;
}

static void forget(struct survivors *survivors, struct survivor *survivor) {
    if (!survivor)
        return;
    survivors->waits -= survivor->key[0] == KEY_WAIT;
    tdelete(survivor, &survivors->by_key, compare_keys);
    TAILQ_REMOVE(&survivors->in_order, survivor, link);
    free(survivor->records.bytes);
    free(survivor);
}

static bool add(struct survivors *survivors, struct survivor model,
                const struct rt_record *record) {
    struct survivor *survivor = malloc(sizeof *survivor);
    if (survivor)
        *survivor = model;
    if (!survivor || !tsearch(survivor, &survivors->by_key, compare_keys)) {
        free(survivor);
        return false;
    }
    survivors->waits += model.key[0] == KEY_WAIT;
    TAILQ_INSERT_TAIL(&survivors->in_order, survivor, link);
    return rt_encoded_add(&survivor->records, record);
}

static bool keep_latest(struct survivors *survivors, uint64_t name,
                        const struct rt_record *record) {
    forget(survivors, find(survivors, record->kind, name));
    return add(survivors, (struct survivor){{record->kind, name}}, record);
}

/* What ordered it before the work of other streams is dropped, so it must leave its stream. */
static bool keep_allocation(struct survivors *survivors, struct rt_record record) {
    record.allocation.stream = 0;
    return keep_latest(survivors, record.allocation.address, &record);
}

static bool keep_edge(struct survivors *survivors, const struct rt_record *record) {
    struct survivor *graph = find(survivors, record->kind, record->graph_edge.graph);
    return graph && record->graph_edge.to
               ? rt_encoded_add(&graph->records, record)
               : keep_latest(survivors, record->graph_edge.graph, record);
}

/* A stream may wait for something that later work does, which then precedes the stream's work. */
static bool keep_wait(struct survivors *survivors, uint64_t context, uint64_t stream) {
    struct rt_record wait = {RT_RECORD_UNSEEN, .unseen = {RT_UNSEEN_WAIT, context, stream}};
    return !context || find(survivors, KEY_WAIT, stream) ||
           add(survivors, (struct survivor){{KEY_WAIT, stream}, context}, &wait);
}

static void end_waits(struct survivors *survivors, struct rt_sync sync) {
    if (sync.stream) {
        forget(survivors, find(survivors, KEY_WAIT, sync.stream));
        return;
    }
    struct survivor *next = TAILQ_FIRST(&survivors->in_order);
    for (struct survivor *survivor; survivors->waits && (survivor = next);) {
        next = TAILQ_NEXT(survivor, link);
        if (survivor->key[0] == KEY_WAIT && survivor->context == sync.context)
            forget(survivors, survivor);
    }
}

/* Events matter only where they may pass such a wait on. */
static bool follow_event(struct survivors *survivors, const struct rt_record *record) {
    const struct rt_event_use *use = &record->event_use;
    struct survivor *event = find(survivors, RT_RECORD_EVENT_RECORD, use->event);
    if (!survivors->waits) {
        forget(survivors, event);
        return true;
    }
    if (record->kind == RT_RECORD_EVENT_RECORD)
        return keep_latest(survivors, use->event, record);
    return !event || keep_wait(survivors, use->context, use->stream);
}

static bool follow_unseen(struct survivors *survivors, const struct rt_record *record) {
    if (record->unseen.kind == RT_UNSEEN_WAIT)
        return keep_wait(survivors, record->unseen.context, record->unseen.stream);
    return record->unseen.kind != RT_UNSEEN_WRITER || keep_latest(survivors, 0, record);
}

bool rt_survivors_follow(struct survivors *survivors, const struct rt_record *record) {
    switch (record->kind) {
    case RT_RECORD_ALLOCATION:
        return keep_allocation(survivors, *record);
    case RT_RECORD_VARIABLE:
        return keep_latest(survivors, record->variable.address, record);
    case RT_RECORD_FREE:
        forget(survivors, find(survivors, RT_RECORD_ALLOCATION, record->free.address));
        forget(survivors, find(survivors, RT_RECORD_VARIABLE, record->free.address));
        return true;
    case RT_RECORD_STREAM:
        return keep_latest(survivors, record->stream.id, record);
    case RT_RECORD_GRAPH_EDGE:
        return keep_edge(survivors, record);
    case RT_RECORD_API_ERROR: /* A hazard in itself, of which one for each place is enough. */
        return keep_latest(survivors, record->api_error.stack << 32 | record->api_error.code,
                           record);
    case RT_RECORD_UNSEEN:
        return follow_unseen(survivors, record);
    case RT_RECORD_EVENT_RECORD:
    case RT_RECORD_EVENT_WAIT:
        return follow_event(survivors, record);
    case RT_RECORD_SYNC:
        end_waits(survivors, record->sync);
        return true;
    default:
        return true;
    }
}

void rt_survivors_init(struct survivors *survivors) {
    *survivors = (struct survivors){0};
    TAILQ_INIT(&survivors->in_order);
}

void rt_survivors_release(struct survivors *survivors) {
    for (struct survivor *survivor = TAILQ_FIRST(&survivors->in_order), *next; survivor;
         survivor = next) {
        next = TAILQ_NEXT(survivor, link);
        forget(survivors, survivor);
    }
}
