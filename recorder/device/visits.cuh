// Takes the lanes of a callback through what the note table asks for at their site.
#ifndef RACETAPE_DEVICE_VISITS_CUH
#define RACETAPE_DEVICE_VISITS_CUH

#include "recorder/device/publish.cuh"
#include "recorder/device/slots.cuh"
#include "recorder/device/trails.h"

DEVICE uint64_t take_ticket(struct device_state *state) {
    __threadfence_block();
    return atomicAdd((unsigned long long *)&state->last_ticket, 1) + 1;
}

DEVICE uint32_t note_of(struct call call) {
    return call.slot->table ? find_note(call.slot->table, THE_SITE_ITSELF, call.site) : 0;
}

DEVICE bool needs_visit(struct call call) {
    return call.slot->table && __any_sync(call.lanes, call.slot->trails.lanes || note_of(call));
}

// Has each group of lanes with one site and one `likeness` do `work` in its turn.
template <class Work> DEVICE void take_turns(struct call call, uint64_t likeness, Work work) {
    bool locked = enter_slot(call.slot, call.lanes);
    uint32_t own = __match_any_sync(call.lanes, call.site) & __match_any_sync(call.lanes, likeness);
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
    struct call takers = call;
    takers.lanes = __ballot_sync(call.lanes, kind);
    if (kind)
        take_turns(takers, second ^ (uint64_t)argument << 34,
                   [=](struct call turn) { put_event(turn, turn.lanes, kind, argument, second); });
    converge(call.lanes);
}

// Before the callback's own tokens.
OUT_OF_LINE void begin_site(struct call call) {
    uint32_t note = note_of(call);
    if (__any_sync(call.lanes,
                   (note & SITE_STARTS_PATHS) || (call.slot->trails.lanes & call.lanes)))
        take_turns(call, 0, [=](struct call turn) { reach_site(turn, 0, note); });
}

// After them. A bar.arrive has no callback, so what may come last before one signals for it.
DEVICE void end_site(struct call call) {
    if (!call.slot->table || !call.slot->table->signalled_barriers)
        return;
    uint32_t barriers = (uint32_t)rt_unpack(note_of(call), SITE_SIGNALS);
    record_ticketed(call, barriers ? RT_EVENT_SIGNAL : RT_EVENT_ACCESS, barriers, 0);
}

// Without lanes if it is a stray one, or the warp has no slot.
DEVICE struct call call_of(void *callback_data, uint64_t pc) {
    struct warp_slot *slot = is_genuine(callback_data) ? own_slot(callback_data) : NULL;
    uint32_t lanes = __ballot_sync(__activemask(), slot != NULL);
    return call{slot, slot ? lanes : 0, site_of_pc(pc)};
}

template <class Record> DEVICE void at_site(struct call call, Record record) {
    if (!call.lanes)
        return;
    bool visits = needs_visit(call);
    if (visits)
        begin_site(call);
    record();
    if (visits)
        end_site(call);
}

#endif
