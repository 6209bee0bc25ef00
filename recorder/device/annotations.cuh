// Does what the kernel's site annotations ask for in a callback, and brings their table to the
// GPU. Lanes that are at different sites take turns at their warp's slot.
#ifndef RACETAPE_DEVICE_ANNOTATIONS_CUH
#define RACETAPE_DEVICE_ANNOTATIONS_CUH

#include "recorder/abi/site_annotations.h"
#include "recorder/device/last_sites.h"
#include "recorder/device/ring.cuh"
#include "recorder/device/slots.cuh"

DEVICE uint64_t take_ticket(struct device_state *state) {
    __threadfence_block();
    return atomicAdd((unsigned long long *)&state->last_ticket, 1) + 1;
}

DEVICE uint32_t annotation_of(struct call call) {
    return call.slot->table ? find_annotation(call.slot->table, THE_SITE_ITSELF, call.site) : 0;
}

DEVICE bool needs_annotations(struct call call) {
    return call.slot->table &&
           __any_sync(call.lanes, call.slot->last_sites.lanes || annotation_of(call));
}

// Has each group of lanes with the same site and `key` do `work` in its turn.
template <class Work> DEVICE void take_turns(struct call call, uint64_t key, Work work) {
    bool locked = enter_slot(call.slot, call.lanes);
    uint32_t own = __match_any_sync(call.lanes, call.site) & __match_any_sync(call.lanes, key);
    struct call turn = {call.slot, own, call.site};
    for (uint32_t rest = call.lanes; rest;) {
        uint32_t group = __shfl_sync(call.lanes, own, (int)first_lane(rest));
        if (group == own)
            work(turn);
        rest &= ~group;
    }
    leave_slot(call.slot, call.lanes, locked);
}

// Lanes whose `kind` is 0 take no part.
OUT_OF_LINE void record_ticketed(struct call call, enum rt_event_kind kind, uint32_t argument,
                                 uint64_t second) {
    struct call active = call;
    active.lanes = __ballot_sync(call.lanes, kind);
    if (kind)
        take_turns(active, second ^ (uint64_t)argument << 34,
                   [=](struct call turn) { put_event(turn, turn.lanes, kind, argument, second); });
    converge(call.lanes);
}

// Before the callback's own tokens.
OUT_OF_LINE void begin_site(struct call call) {
    uint32_t annotation = annotation_of(call);
    if (__any_sync(call.lanes,
                   (annotation & SITE_STARTS_PATHS) || (call.slot->last_sites.lanes & call.lanes)))
        take_turns(call, 0, [=](struct call turn) { reach_site(turn, 0, annotation); });
}

// After them. A bar.arrive has no callback, so a site that may come last before one signals.
DEVICE void end_site(struct call call) {
    if (!call.slot->table || !call.slot->table->signalled_barriers)
        return;
    uint32_t annotation = annotation_of(call);
    uint32_t barriers = (uint32_t)rt_unpack(annotation, SITE_SIGNALS);
    uint32_t spaces = (uint32_t)rt_unpack(annotation, SITE_PROXIES_BEFORE_SIGNAL);
    if (__any_sync(call.lanes, spaces))
        record_ticketed(call, spaces ? RT_EVENT_PROXY_FENCE : RT_EVENT_ACCESS, spaces, 0);
    record_ticketed(call, barriers ? RT_EVENT_SIGNAL : RT_EVENT_ACCESS, barriers, 0);
}

// The result has no lanes if the callback is not valid, or the warp has no slot.
DEVICE struct call call_of(void *callback_data, uint64_t pc) {
    struct warp_slot *slot = is_valid(callback_data) ? own_slot(callback_data) : NULL;
    uint32_t lanes = __ballot_sync(__activemask(), slot != NULL);
    return call{slot, slot ? lanes : 0, site_of_pc(pc)};
}

template <class Record> DEVICE void at_site(struct call call, Record record) {
    if (!call.lanes)
        return;
    bool is_annotated = needs_annotations(call);
    if (is_annotated)
        begin_site(call);
    record();
    if (is_annotated)
        end_site(call);
}

// The kernel's first warp fetches the table from pinned memory, since a copy by the host would have
// to be ordered before the launches in every stream and graph.

enum presence {
    TABLE_ABSENT,
    TABLE_COMING,
    TABLE_PRESENT,
};

// False if the directory lacks the kernel.
DEVICE bool find_table(void *callback_data, uint64_t first_pc, uint32_t *number) {
    *number = (uint32_t)rt_unpack((uint64_t)callback_data, CALLBACK_TABLE);
    if (*number != SEE_DIRECTORY)
        return true;
    const char *directory = state_of(callback_data)->host_tables;
    *number = find_annotation((const struct annotation_table *)directory, THE_SITE_ITSELF,
                              site_of_pc(first_pc));
    return (*number)--;
}

DEVICE struct annotation_table *table_at(struct device_state *state, uint32_t number) {
    return number ? (struct annotation_table *)((char *)state + number * TABLE_UNIT) : NULL;
}

DEVICE void copy_table(struct annotation_table *table, const struct annotation_table *original,
                       uint32_t lanes) {
    uint32_t capacity = original->capacity;
    for (uint32_t i = rank_of_lane(lanes, own_lane()); i < capacity; i += lane_count(lanes))
        ((uint4 *)(table + 1))[i] = ((const uint4 *)(original + 1))[i];
    table->capacity = capacity;
    table->signalled_barriers = original->signalled_barriers;
    table->signals_any_barrier = original->signals_any_barrier;
    __threadfence();
    converge(lanes);
    if (is_leader(lanes))
        atomicExch(&table->presence, TABLE_PRESENT);
}

OUT_OF_LINE void fetch_table(struct device_state *state, uint32_t number, uint32_t lanes) {
    struct annotation_table *table = table_at(state, number);
    volatile uint32_t *presence = &table->presence;
    bool is_first = is_leader(lanes) && *presence == TABLE_ABSENT &&
                    atomicCAS(&table->presence, TABLE_ABSENT, TABLE_COMING) == TABLE_ABSENT;
    const char *original = state->host_tables + number * TABLE_UNIT;
    if (__any_sync(lanes, is_first))
        copy_table(table, (const struct annotation_table *)original, lanes);
    while (*presence != TABLE_PRESENT)
        __nanosleep(LOCK_WAIT_NS);
    __threadfence_block(); // No cache holds an older state, since none has read the table yet.
    converge(lanes);
}

#endif
