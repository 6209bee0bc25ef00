#include "analyzer/model/loader.h"

static bool is_left_out_of_stream(const struct rt_record *record) {
    return record->kind == RT_RECORD_LAUNCH && record->launch.omission &&
           !record->launch.graph.launch;
}

static bool has_only_suballocations_from(const struct process *process, size_t event) {
    while (event < process->memory_events.count && process->memory_events.items[event].allocator)
        event++;
    return event == process->memory_events.count;
}

/* Launches that were left out in a row order no more than one, and may be millions. */
static void add_submission(struct process *process, const struct rt_record *record) {
    if (process->submissions.count && is_left_out_of_stream(record)) {
        struct submission *last = &process->submissions.items[process->submissions.count - 1];
        const struct rt_record *call = last->is_launch ? NULL : &process->calls.items[last->index];
        if (call && is_left_out_of_stream(call) && call->launch.stream == record->launch.stream &&
            has_only_suballocations_from(process, last->memory_events)) {
            last->memory_events = (uint32_t)process->memory_events.count;
            return;
        }
    }
    bool is_launch = record->kind == RT_RECORD_LAUNCH && !record->launch.omission;
    if (!is_launch)
        PUSH_LONG(process->calls) = *record;
    size_t count = is_launch ? process->launches.count : process->calls.count;
    PUSH_LONG(process->submissions) = (struct submission){(count - 1) & INT32_MAX, is_launch,
                                                          (uint32_t)process->memory_events.count};
}

static void add_allocation(struct process *process, const struct rt_allocation *allocation) {
    /* Device memory that is not blank is imported. */
    bool is_own =
        allocation->memory == RT_MEMORY_DEVICE
            ? allocation->flags & RT_ALLOCATION_BLANK
            : (allocation->flags & (RT_ALLOCATION_REQUESTED | RT_ALLOCATION_REGISTERED)) ==
                  RT_ALLOCATION_REQUESTED;
    PUSH_LONG(process->memory_events) = (struct region){
        .address = allocation->address,
        .size = allocation->size,
        .frame = (uint32_t)allocation->stack,
        .memory = (uint8_t)allocation->memory,
        .is_blank = allocation->flags & RT_ALLOCATION_BLANK,
        .is_pooled = allocation->stream || allocation->graph.launch,
        .is_requested = allocation->flags & (RT_ALLOCATION_BLANK | RT_ALLOCATION_REQUESTED),
        .is_registered = allocation->flags & RT_ALLOCATION_REGISTERED,
        .may_leak = is_own && !allocation->graph.launch,
        .section = (uint32_t)allocation->section,
    };
}

/* One of a kind that is unknown here is left out. */
static void add_suballocation(struct process *process, const struct rt_suballocation *record) {
    uint64_t end = 0;
    if (record->allocator && record->allocator < RT_ALLOCATOR_COUNT &&
        record->action <= RT_SUB_GRAPH &&
        !__builtin_add_overflow(record->address, record->size, &end) &&
        !__builtin_add_overflow(end, record->padding, &end) && end <= INT64_MAX)
        PUSH_LONG(process->memory_events) = (struct region){
            .address = record->address,
            .size = record->size,
            .frame = (uint32_t)record->stack,
            .may_leak = record->allocator == RT_ALLOCATOR_NVTX,
            .allocator = (uint8_t)record->allocator,
            .action = (uint8_t)record->action,
            .section = (uint32_t)record->section,
            .padding = record->padding,
        };
}

/* The work that still uses the memory may do so through another mapping. */
static void add_free(struct process *process, struct mappings *mappings, struct rt_record record) {
    bool is_unasked = !record.free.stack && (record.free.flags & RT_FREE_WITHOUT_WAIT);
    PUSH_LONG(process->memory_events) =
        (struct region){record.free.address, .freed = true, .may_leak = is_unasked};
    if (remove_mapping(mappings, record.free.address))
        record.free.stack = 0;
    add_submission(process, &record);
}

/* A linear one is cut where it leaves a mapping. */
static void add_transfer(struct process *process, struct mappings *mappings,
                         struct rt_transfer rest) {
    update_aliases(mappings, process);
    do {
        struct rt_transfer piece = rest;
        uint64_t *width = rest.height <= 1 && rest.depth <= 1 ? &piece.width : NULL;
        if (rest.source)
            piece.source =
                canonical_address(mappings->aliases, mappings->alias_count, rest.source, width);
        if (rest.target)
            piece.target =
                canonical_address(mappings->aliases, mappings->alias_count, rest.target, width);
        add_submission(process, &(struct rt_record){RT_RECORD_TRANSFER, .transfer = piece});
        rest.source += rest.source ? piece.width : 0;
        rest.target += rest.target ? piece.width : 0;
        rest.width -= piece.width;
    } while (rest.width);
}

bool is_call(enum rt_record_kind kind) {
    return (kind >= RT_RECORD_ALLOCATION && kind <= RT_RECORD_UNSEEN &&
            kind != RT_RECORD_API_ERROR) ||
           kind == RT_RECORD_LAUNCH || kind == RT_RECORD_VALUE_WAIT ||
           kind == RT_RECORD_HOST_ACCESS || kind == RT_RECORD_SUBALLOCATION;
}

void add_call(struct process *process, struct mappings *mappings, const struct rt_record *record) {
    switch (record->kind) {
    case RT_RECORD_ALLOCATION:
        add_allocation(process, &record->allocation);
        add_mapping(mappings, &record->allocation);
        break;
    case RT_RECORD_FREE:
        add_free(process, mappings, *record);
        return;
    case RT_RECORD_SUBALLOCATION:
        add_suballocation(process, &record->suballocation);
        return;
    case RT_RECORD_TRANSFER:
        add_transfer(process, mappings, record->transfer);
        return;
    case RT_RECORD_LAUNCH: /* A run takes its place from its graph's launch. */
        if (record->launch.flags & RT_LAUNCH_CONDITIONAL_RUN)
            return;
        break;
    case RT_RECORD_UNSEEN:
        process->shares_memory |= record->unseen.kind == RT_UNSEEN_PEER;
        if (record->unseen.kind == RT_UNSEEN_PEER)
            return;
        break;
    case RT_RECORD_GRAPH_LAUNCH:
        add_suballocation(process, &(struct rt_suballocation){RT_ALLOCATOR_TORCH, RT_SUB_GRAPH});
        break;
    default:
        if (!is_call(record->kind))
            return;
    }
    add_submission(process, record);
}

uint64_t *stack_of_call(struct rt_record *record) {
    switch (record->kind) {
    case RT_RECORD_LAUNCH:
        return &record->launch.stack;
    case RT_RECORD_TRANSFER:
        return &record->transfer.stack;
    case RT_RECORD_ALLOCATION:
        return &record->allocation.stack;
    case RT_RECORD_FREE:
        return &record->free.stack;
    case RT_RECORD_SUBALLOCATION:
        return &record->suballocation.stack;
    case RT_RECORD_HOST_ACCESS:
        return &record->host_access.stack;
    case RT_RECORD_API_ERROR:
        return &record->api_error.stack;
    case RT_RECORD_API_OUTCOME:
        return &record->api_outcome.stack;
    default:
        return NULL;
    }
}
