/* Chooses the records of a base. */
#include "format/container.h"
#include "format/dropping.h"

#include <string.h>

enum {
    /* No kind of record has these places among the live ones. */
    PENDING_WAITS = 0,
    SUBALLOCATIONS = RT_RECORD_RUN,
    HEAPS = RT_RECORD_EXIT,
};

/* One record, or all edges of a graph. */
struct live_state {
    uint64_t order; /* In which the base has them. */
    uint64_t name;
    uint64_t context; /* Of a wait. */
    struct encoded_records records;
};

static bool append(struct encoded_records *records, const struct rt_record *record) {
    size_t size = records->bytes.count + rt_encoded_record_size(record);
    if (!TRY_RESERVE(records->bytes, size))
        return false;
    rt_encode_record(record, records->bytes.items + records->bytes.count);
    records->bytes.count = size;
    return true;
}

static struct rt_cursor cursor_of(const struct encoded_records *records) {
    const uint8_t *bytes = records->bytes.items;
    return (struct rt_cursor){bytes, bytes ? bytes + records->bytes.count : NULL};
}

static void free_state(struct live_state *state) {
    if (state)
        RELEASE(state->records.bytes);
    discard(state);
}

static void remove_state(struct map *live, uint64_t name) {
    free_state(map_get_item(live, name));
    map_remove(live, name);
}

static bool set_state(struct cutoff *cutoff, struct map *live, uint64_t name, uint64_t context,
                      const struct rt_record *record) {
    remove_state(live, name);
    struct live_state *state = try_zeroed(1, sizeof *state);
    if (!state || !map_try_put_item(live, name, state)) {
        discard(state);
        return false;
    }
    *state = (struct live_state){cutoff->live_added++, name, context};
    return append(&state->records, record);
}

static bool keep_latest(struct cutoff *cutoff, uint64_t name, const struct rt_record *record) {
    return set_state(cutoff, &cutoff->live[record->kind], name, 0, record);
}

/* What ordered it before the work of other streams is dropped, so it must leave its stream. */
static bool keep_allocation(struct cutoff *cutoff, struct rt_record record) {
    record.allocation.stream = 0;
    record.allocation.graph = (struct rt_graph_place){0};
    return keep_latest(cutoff, record.allocation.address, &record);
}

/* A base keeps the order of its records, so a heap's record still ends what lay in it before. */
static bool update_by_suballocation(struct cutoff *cutoff, const struct rt_record *record) {
    const struct rt_suballocation *sub = &record->suballocation;
    if (sub->action == RT_SUB_FREE)
        remove_state(&cutoff->live[SUBALLOCATIONS], sub->address);
    if (sub->action == RT_SUB_FREE || sub->action == RT_SUB_WRITTEN)
        return true;
    return set_state(cutoff, &cutoff->live[sub->action == RT_SUB_ALLOCATE ? SUBALLOCATIONS : HEAPS],
                     sub->action == RT_SUB_FOLLOWED ? sub->allocator : sub->address, 0, record);
}

static bool keep_edge(struct cutoff *cutoff, const struct rt_record *record) {
    struct live_state *graph = map_get_item(&cutoff->live[record->kind], record->graph_edge.graph);
    return graph && record->graph_edge.to ? append(&graph->records, record)
                                          : keep_latest(cutoff, record->graph_edge.graph, record);
}

/* The last failure of a place stands for all, so a retry ends it, unless one was ignored. */
static bool update_by_outcome(struct cutoff *cutoff, const struct rt_record *record) {
    uint64_t place = record->api_outcome.stack << 32 | record->api_outcome.code;
    uint64_t ignored = place | UINT64_C(1) << 31; /* No code has that bit. */
    struct map *errors = &cutoff->live[RT_RECORD_API_ERROR];
    if (record->api_outcome.kind != RT_OUTCOME_RETRIED)
        return set_state(cutoff, errors, ignored, 0, record);
    if (!map_get_item(errors, ignored))
        remove_state(errors, place);
    return true;
}

/* A stream may wait for something that later work does, which then precedes the stream's work. */
static bool keep_wait(struct cutoff *cutoff, uint64_t context, uint64_t stream) {
    struct rt_record wait = {RT_RECORD_UNSEEN, .unseen = {RT_UNSEEN_WAIT, context, stream}};
    struct map *waits = &cutoff->live[PENDING_WAITS];
    return !context || map_get_item(waits, stream) ||
           set_state(cutoff, waits, stream, context, &wait);
}

static void end_waits(struct cutoff *cutoff, struct rt_sync sync) {
    struct map *waits = &cutoff->live[PENDING_WAITS];
    if (sync.stream) {
        remove_state(waits, sync.stream);
        return;
    }
    size_t cursor = 0;
    for (const struct live_state *wait; waits->count && (wait = map_next_item(waits, &cursor));) {
        if (wait->context == sync.context) {
            remove_state(waits, wait->name);
            cursor = 0; /* The map has changed. */
        }
    }
}

/* Events matter only where they may pass such a wait on. */
static bool update_by_event(struct cutoff *cutoff, const struct rt_record *record) {
    const struct rt_event_use *use = &record->event_use;
    struct map *events = &cutoff->live[RT_RECORD_EVENT_RECORD];
    if (!cutoff->live[PENDING_WAITS].count) {
        remove_state(events, use->event);
        return true;
    }
    if (record->kind == RT_RECORD_EVENT_RECORD)
        return keep_latest(
            cutoff, use->event,
            &(struct rt_record){RT_RECORD_EVENT_RECORD,
                                .event_use = {use->event, use->context, use->stream}});
    return !map_get_item(events, use->event) || keep_wait(cutoff, use->context, use->stream);
}

static bool update_by_unseen(struct cutoff *cutoff, const struct rt_record *record) {
    if (record->unseen.kind == RT_UNSEEN_WAIT)
        return keep_wait(cutoff, record->unseen.context, record->unseen.stream);
    if (record->unseen.kind == RT_UNSEEN_PEER)
        return keep_latest(cutoff, UINT64_MAX, record);
    /* All that is allocated before a base counts as written. */
    return record->unseen.kind != RT_UNSEEN_WRITER || record->unseen.address ||
           keep_latest(cutoff, 0, record);
}

/* Applies a dropped record to the live state. */
static bool update_state(struct cutoff *cutoff, const struct rt_record *record) {
    switch (record->kind) {
    case RT_RECORD_ALLOCATION:
        return keep_allocation(cutoff, *record);
    case RT_RECORD_VARIABLE:
        return keep_latest(cutoff, record->variable.address, record);
    case RT_RECORD_FREE:
        remove_state(&cutoff->live[RT_RECORD_ALLOCATION], record->free.address);
        remove_state(&cutoff->live[RT_RECORD_VARIABLE], record->free.address);
        remove_state(&cutoff->live[SUBALLOCATIONS], record->free.address);
        remove_state(&cutoff->live[HEAPS], record->free.address);
        return true;
    case RT_RECORD_GRAPH_LAUNCH:
        return !cutoff->live[HEAPS].count ||
               update_by_suballocation(
                   cutoff,
                   &(struct rt_record){RT_RECORD_SUBALLOCATION,
                                       .suballocation = {RT_ALLOCATOR_TORCH, RT_SUB_GRAPH}});
    case RT_RECORD_SUBALLOCATION:
        return update_by_suballocation(cutoff, record);
    case RT_RECORD_STREAM:
        return keep_latest(cutoff, record->stream.id, record);
    case RT_RECORD_GRAPH_EDGE:
        return keep_edge(cutoff, record);
    case RT_RECORD_API_ERROR: /* A hazard in itself, of which one for each place is enough. */
        return keep_latest(cutoff, record->api_error.stack << 32 | record->api_error.code, record);
    case RT_RECORD_API_OUTCOME:
        return update_by_outcome(cutoff, record);
    case RT_RECORD_UNSEEN:
        return update_by_unseen(cutoff, record);
    case RT_RECORD_EVENT_RECORD:
    case RT_RECORD_EVENT_WAIT:
        return update_by_event(cutoff, record);
    case RT_RECORD_VALUE_WAIT:
        return keep_wait(cutoff, record->value_wait.context, record->value_wait.stream);
    case RT_RECORD_SYNC:
        end_waits(cutoff, record->sync);
        return true;
    default:
        return true;
    }
}

static bool describes_process(const struct rt_record *record) {
    return record->kind == RT_RECORD_PROCESS || record->kind == RT_RECORD_FAILURE ||
           record->kind == RT_RECORD_CONTEXT;
}

static bool is_table(const struct rt_record *record) {
    enum rt_record_kind kind = record->kind;
    return kind == RT_RECORD_FRAME || kind == RT_RECORD_STACK || kind == RT_RECORD_KERNEL ||
           kind == RT_RECORD_SITE || kind == RT_RECORD_STEP || kind == RT_RECORD_TENSOR_MAP ||
           kind == RT_RECORD_CONSTANT_READ || kind == RT_RECORD_TENSOR_USE ||
           kind == RT_RECORD_EXCERPT || kind == RT_RECORD_SECTION ||
           (kind == RT_RECORD_VARIABLE && record->variable.space == RT_SPACE_SHARED);
}

static bool awaits_packets(const struct cutoff *cutoff, const struct rt_record *record) {
    return record->kind == RT_RECORD_LAUNCH && record->launch.id > cutoff->launch &&
           record->launch.omission == RT_RECORDED;
}

static void pass_launch(struct cutoff *cutoff, uint64_t launch) {
    cutoff->launch = launch > cutoff->launch ? launch : cutoff->launch;
}

static bool drop(struct cutoff *cutoff, const struct rt_record *record) {
    if (record->kind == RT_RECORD_LAUNCH)
        pass_launch(cutoff, record->launch.id);
    return cutoff->is_final || update_state(cutoff, record);
}

static bool halve_tail(struct cutoff *cutoff) {
    struct rt_cursor cursor = cursor_of(&cutoff->tail);
    struct rt_record record;
    while ((size_t)(cursor.end - cursor.next) > cutoff->tail_bytes / 2 &&
           rt_next_record(&cursor, &record) == RT_OK)
        if (!drop(cutoff, &record))
            return false;
    cutoff->tail.bytes.count = (size_t)(cursor.end - cursor.next);
    memmove(cutoff->tail.bytes.items, cursor.next, cutoff->tail.bytes.count);
    return true;
}

bool rt_cutoff_add(struct cutoff *cutoff, const struct rt_record *record) {
    if (describes_process(record) || (is_table(record) && !cutoff->is_final)) {
        cutoff->keep(cutoff->context, record);
        return true;
    }
    if (record->kind == RT_RECORD_LIMIT) {
        pass_launch(cutoff, record->limit.launch);
        cutoff->has_stopped |= record->limit.kind == RT_LIMIT_STOPPED;
        return true;
    }
    if (cutoff->is_final || (!cutoff->tail.bytes.count && !awaits_packets(cutoff, record)))
        return drop(cutoff, record);
    return append(&cutoff->tail, record) &&
           (cutoff->tail.bytes.count <= cutoff->tail_bytes || halve_tail(cutoff));
}

static void keep_all(const struct cutoff *cutoff, const struct encoded_records *records) {
    struct rt_cursor cursor = cursor_of(records);
    for (struct rt_record record; rt_next_record(&cursor, &record) == RT_OK;)
        cutoff->keep(cutoff->context, &record);
}

static void keep_limit(const struct cutoff *cutoff, struct rt_limit limit) {
    cutoff->keep(cutoff->context, &(struct rt_record){RT_RECORD_LIMIT, .limit = limit});
}

static int compare_orders(const void *left, const void *right) {
    return COMPARE((*(struct live_state *const *)left)->order,
                   (*(struct live_state *const *)right)->order);
}

/* Empties the maps, even if memory runs out. */
static bool keep_live_state(struct cutoff *cutoff) {
    VECTOR(struct live_state *) states = {0};
    bool has_all = true;
    for (struct map *live = cutoff->live; live <= &cutoff->live[RT_RECORD_UNSEEN]; live++) {
        size_t cursor = 0;
        for (struct live_state *state; (state = map_next_item(live, &cursor));) {
            if (!TRY_PUSH(states, state)) {
                free_state(state);
                has_all = false;
            }
        }
        map_release(live);
    }
    SORT(states, compare_orders);
    FOR_EACH (state, states) {
        keep_all(cutoff, &(*state)->records);
        free_state(*state);
    }
    RELEASE(states);
    return has_all;
}

bool rt_cutoff_end(struct cutoff *cutoff) {
    bool has_all = keep_live_state(cutoff);
    keep_limit(cutoff, (struct rt_limit){RT_LIMIT_DROPPED, cutoff->launch});
    keep_all(cutoff, &cutoff->tail);
    if (cutoff->has_stopped)
        keep_limit(cutoff, (struct rt_limit){RT_LIMIT_STOPPED});
    RELEASE(cutoff->tail.bytes);
    return has_all;
}
