// Records a callback that is no access.
#ifndef RACETAPE_DEVICE_EVENTS_CUH
#define RACETAPE_DEVICE_EVENTS_CUH

#include "recorder/device/accesses.cuh"

// Lanes whose instruction or operand differs get an event each.
OUT_OF_LINE void record_diverged_event(struct call call, enum rt_event_kind kind, uint32_t argument,
                                       uint64_t operand, uint64_t second) {
    struct warp_slot *slot = call.slot;
    uint32_t lanes = call.lanes, site = call.site;
    bool locked = enter_slot(slot, lanes);
    bool last = kind == RT_EVENT_EXIT && slot->live_lanes == lanes;
    for (uint32_t rest = lanes; rest;) {
        unsigned first = first_lane(rest);
        bool is_equal = __shfl_sync(lanes, site, (int)first) == site;
        is_equal &= value_of_lane(lanes, operand, first) == operand;
        uint32_t group = __ballot_sync(lanes, is_equal) & rest;
        rest &= ~group;
        if (is_leader(group))
            encode_event(&slot->encoder, group, kind, site, argument, operand, second);
        if (page_is_full(&slot->encoder, lanes) || (last && !rest))
            encoder_flush(&slot->encoder, &slot->state->ring, lanes, last && !rest);
    }
    converge(lanes);
    if (kind == RT_EVENT_EXIT && !last && is_leader(lanes)) {
        __threadfence_block(); // From the next line on, the other lanes may skip the lock.
        slot->live_lanes &= ~lanes;
    }
    leave_slot(slot, lanes, locked);
    if (last && is_leader(lanes))
        release_slot(slot);
}

// Whether a bar.arrive may count at this barrier, so that counting arrivals cannot tell its phases.
DEVICE bool is_signalled(const struct annotation_table *table, uint32_t id, uint32_t threads) {
    return (table->signalled_barriers >> id & 1) && (threads || !table->signals_any_barrier);
}

OUT_OF_LINE void record_annotated_event(struct call call, enum rt_event_kind kind,
                                        uint32_t argument, uint64_t operand, uint64_t second) {
    uint32_t id = (uint32_t)rt_unpack(argument, RT_BARRIER_ID);
    bool signals =
        kind == RT_EVENT_BARRIER &&
        is_signalled(call.slot->table, id, (uint32_t)rt_unpack(argument, RT_BARRIER_THREADS));
    call.lanes = __match_any_sync(call.lanes, 2 * kind + signals);
    begin_site(call);
    if (signals)
        record_ticketed(call, RT_EVENT_SIGNAL, 1U << id, 0);
    else
        record_diverged_event(call, kind, argument, operand, second);
    // The others have yet to wait, or are gone.
    if (kind != RT_EVENT_BARRIER && kind != RT_EVENT_SYNCWARP && kind != RT_EVENT_EXIT)
        end_site(call);
}

DEVICE void record_event(void *callback_data, uint64_t pc, enum rt_event_kind kind,
                         uint32_t argument, uint64_t operand, uint64_t second) {
    struct call call = call_of(callback_data, pc);
    if (!call.lanes)
        return;
    if (kind == RT_EVENT_BARRIER) {
        uint64_t *wait = &call.slot->waits[own_lane()];
        *wait = next_wait(*wait, call.site, (uint32_t)rt_unpack(argument, RT_BARRIER_ID),
                          (uint32_t)rt_unpack(argument, RT_BARRIER_THREADS));
    }
    bool from_heap = kind == RT_EVENT_MALLOC || kind == RT_EVENT_FREE;
    uint32_t identity = call.site ^ (uint32_t)operand;
    if (needs_annotations(call)) {
        record_annotated_event(call, kind, argument, operand, second);
    } else if (call.lanes != WHOLE_WARP || from_heap ||
               !__all_sync(WHOLE_WARP, __shfl_sync(WHOLE_WARP, identity, 0) == identity)) {
        record_diverged_event(call, kind, argument, operand, second);
    } else {
        if (is_leader(WHOLE_WARP))
            encode_event(&call.slot->encoder, WHOLE_WARP, kind, call.site, argument, operand,
                         second);
        if (kind == RT_EVENT_EXIT || page_is_full(&call.slot->encoder, WHOLE_WARP))
            flush_whole_warp(call.slot, kind == RT_EVENT_EXIT);
    }
}

// From version 13.2 on, a bar.arrive calls back too. An earlier site has signalled for it.
DEVICE bool only_arrives(void *callback_data, uint64_t pc) {
    struct warp_slot *slot = is_valid(callback_data) ? own_slot(callback_data) : NULL;
    return slot && slot->table && slot->table->signalled_barriers &&
           !(annotation_of({slot, 0, site_of_pc(pc)}) & SITE_MAY_BE_SIGNALLED);
}

DEVICE void record_barrier(void *callback_data, uint64_t pc, uint32_t id, uint32_t threads) {
    uint64_t argument = rt_pack(id, RT_BARRIER_ID) | rt_pack(threads, RT_BARRIER_THREADS);
    if (!only_arrives(callback_data, pc))
        record_event(callback_data, pc, RT_EVENT_BARRIER, (uint32_t)argument, 0, 0);
}

#endif
