/* A lane's event is recorded before the lane waits. So a barrier or __syncwarp takes effect at the
 * event of the last lane to arrive: what stands before that in the warp's stream came before it. */
#include "analyzer/replay/warp_replay.h"

#include "analyzer/model/footprint.h"
#include "analyzer/replay/bounds.h"
#include "analyzer/replay/scripted_accesses.h"

static void join(struct warp_replay *warp, uint32_t lanes) {
    struct block_replay *replay = warp->replay;
    warp->at_syncwarp &= ~lanes;
    if (replay->ensemble)
        script_add(
            &replay->ensemble->scribe.script,
            (struct move){MOVE_MEET_LANES, warp->place, lanes, .frame = warp->syncwarp_frame});
    else if (lanes == warp->all)
        phase_end_window(&replay->phase);
    else
        phase_join_lanes(&replay->phase, lanes);
}

/* Lets go each __syncwarp that is complete, or that one of `moving` has left all the same. */
static void release_syncwarps(struct warp_replay *warp, uint32_t moving) {
    for (uint32_t rest = warp->at_syncwarp; rest;) {
        uint32_t members = warp->members[__builtin_ctz(rest)];
        uint32_t arrived = 0;
        FOR_EACH_BIT (lane, rest)
            arrived |= (uint32_t)(warp->members[lane] == members) << lane;
        rest &= ~arrived;
        if (!(members & ~arrived & ~warp->exited))
            join(warp, members);
        else if (arrived & moving)
            join(warp, arrived);
    }
}

static void reach_syncwarp(struct warp_replay *warp, uint32_t lanes, uint32_t members) {
    members = (members & warp->all) | lanes;
    if (lanes == members) {
        join(warp, members);
        return;
    }
    FOR_EACH_BIT (lane, lanes)
        warp->members[lane] = members;
    warp->at_syncwarp |= lanes;
    release_syncwarps(warp, 0);
}

static uint32_t frame_of_site(const struct warp_replay *warp, uint32_t site) {
    return site == NO_SITE ? 0 : warp->replay->events.kernel->sites.items[site].frame;
}

static bool reach_barrier(struct warp_replay *warp, const struct rt_event *event, uint32_t site) {
    bool waits = event->kind == RT_EVENT_BARRIER;
    if (warp->at_barrier &&
        (warp->barrier_argument != event->argument || warp->waits_at_barrier != waits))
        return false;
    warp->at_barrier |= event->shape.lanes;
    warp->barrier_argument = event->argument;
    warp->waits_at_barrier = waits;
    if (waits && warp->replay->ensemble)
        warp->replay->barriers.frames[rt_unpack(event->argument, RT_BARRIER_ID) % BARRIER_IDS] =
            frame_of_site(warp, site);
    uint32_t thread =
        warp->place.warp * RT_WARP_LANES + (uint32_t)__builtin_ctz(event->shape.lanes);
    if (waits && event->argument == 0)
        barriers_note_place(
            &warp->replay->barriers,
            (struct arrival){&warp->replay->events.kernel->sites.items[site], thread});
    return true;
}

static void use_heap(const struct warp_replay *warp, const struct rt_event *event, uint32_t site) {
    struct phase *phase = &warp->replay->phase;
    uint64_t address = rt_unpack(event->operands[0], RT_SHAPE_ADDRESS);
    if (event->kind == RT_EVENT_FREE) {
        heap_free(&phase->heap, address, warp->place.warp, phase->number);
        return;
    }
    heap_allocate(&phase->heap, (struct heap_allocation){address, event->operands[1], 0,
                                                         frame_of_site(warp, site),
                                                         warp->place.warp, phase->number});
}

static bool is_idle_read(const struct launch_facts *facts, const struct site *site,
                         const struct rt_event *event) {
    return facts->has_safe_reads && !(event->flags & RT_ACCESS_SHARED) &&
           footprint_part_of(site, event->flags) == FOOTPRINT_READS;
}

static void take_access(struct warp_replay *warp, const struct rt_event *event, uint32_t index) {
    struct block_replay *replay = warp->replay;
    if (replay->skips_shared && (event->flags & RT_ACCESS_SHARED)) {
        phase_skip_access(&replay->phase, index);
        return;
    }
    const struct site *site = &replay->events.kernel->sites.items[index];
    if (!replay->ensemble && is_idle_read(replay->phase.facts, site, event))
        return;
    uint32_t usage = usage_of(index, mode_of(site, event->flags));
    if (replay->ensemble)
        scribe_begin_access(&replay->ensemble->scribe, warp->place, event, site);
    for (uint32_t bytes = certain_bytes(site, event); bytes;) {
        struct access access = next_access(event, usage, warp->place.warp, &bytes);
        if (replay->ensemble) {
            take_scripted_access(warp, event, &access);
            continue;
        }
        check_bounds(&replay->phase, &access);
        unwritten_take_access(&replay->unwritten, &replay->phase, &access);
        copies_take_access(&warp->copies, &replay->phase, &access);
        phase_add_access(&replay->phase, access);
    }
}

/* False at a barrier that does not match the one where other lanes wait. */
static bool apply_event(struct warp_replay *warp, const struct rt_event *event, uint32_t site) {
    switch (event->kind) {
    case RT_EVENT_SYNCWARP:
        check_syncwarp_mask(&warp->replay->phase, warp->place.warp, event, site);
        warp->syncwarp_frame = frame_of_site(warp, site);
        reach_syncwarp(warp, event->shape.lanes, (uint32_t)event->operands[0]);
        return true;
    case RT_EVENT_EXIT:
        warp->exited |= event->shape.lanes;
        release_syncwarps(warp, 0);
        return true;
    case RT_EVENT_MALLOC:
    case RT_EVENT_FREE:
        use_heap(warp, event, site);
        return true;
    case RT_EVENT_BARRIER:
    case RT_EVENT_ARRIVE:
        return reach_barrier(warp, event, site);
    default:
        return true;
    }
}

static enum stop take_event(struct warp_replay *warp, const struct rt_event *event, uint32_t site) {
    struct block_replay *replay = warp->replay;
    struct phase *phase = &replay->phase;
    uint32_t lanes = event->shape.lanes;
    if (lanes & (warp->at_barrier | warp->exited | ~warp->all))
        return STOP_UNMATCHED;
    if (lanes & warp->at_syncwarp) {
        phase_end_segment(phase);
        release_syncwarps(warp, lanes);
    }
    if (event->kind == RT_EVENT_ACCESS) {
        take_access(warp, event, site);
        return STOP_NOT_YET;
    }
    unwritten_end_segment(&replay->unwritten, phase);
    if (replay->ensemble) {
        scribe_take_event(&replay->ensemble->scribe, warp->place, event);
    } else {
        copies_take_event(&warp->copies, phase, event);
        phase_end_segment(phase);
    }
    if (!apply_event(warp, event, site))
        return STOP_UNMATCHED;
    if ((warp->at_barrier | warp->exited) != warp->all)
        return STOP_NOT_YET;
    return warp->at_barrier ? STOP_AT_BARRIER : STOP_EXITED;
}

/* The recorder cannot see which lanes vote for a merged atomic, and may name some that wait. */
static enum stop take_own_event(struct warp_replay *warp, const struct rt_event *event,
                                uint32_t site) {
    uint32_t waiting = event->shape.lanes & (warp->at_barrier | warp->at_syncwarp);
    if (!waiting || event->kind < RT_EVENT_FENCE || event->kind > RT_EVENT_OBSERVE)
        return take_event(warp, event, site);
    struct rt_event rest = *event;
    rest.shape.lanes &= ~waiting;
    return rest.shape.lanes ? take_event(warp, &rest, site) : STOP_NOT_YET;
}

/* Those that take_access would drop. While lanes wait, even such an access has an effect. */
static uint8_t needless_steps(const struct warp_replay *warp) {
    const struct block_replay *replay = warp->replay;
    const struct launch_facts *facts = replay->phase.facts;
    if (replay->ensemble || warp->at_barrier || warp->at_syncwarp || (facts->gaps & GAP_INCOMPLETE))
        return 0;
    return (uint8_t)((replay->skips_shared ? STEP_ONLY_SHARED : 0) |
                     (facts->has_safe_reads ? STEP_READS_GLOBAL : 0));
}

static enum stop take_next_event(struct warp_replay *warp) {
    warp->replay->events.decoder.warps[warp->place.warp].log.ignored_traits = needless_steps(warp);
    uint32_t site = NO_SITE;
    const struct rt_event *event = next_event(&warp->replay->events, warp->place.warp, &site);
    struct ensemble *ensemble = warp->replay->ensemble;
    if (!event || (ensemble && is_script_full(&ensemble->scribe.script)))
        return STOP_LOST;
    if (!ensemble || (!rt_has_ticket(event->kind) &&
                      !scribe_awaits_warpgroup(&ensemble->scribe, warp->place, event)))
        return take_own_event(warp, event, site);
    warp->held = event;
    return rt_has_ticket(event->kind) ? STOP_AT_TICKET : STOP_FOR_WARPGROUP;
}

enum stop run_warp(struct warp_replay *warp) {
    struct block_replay *replay = warp->replay;
    enum stop stop = warp->held ? take_own_event(warp, warp->held, NO_SITE) : STOP_NOT_YET;
    warp->held = NULL;
    copies_resume(&warp->copies, &replay->phase);
    while (stop == STOP_NOT_YET)
        stop = take_next_event(warp);
    if (!warp->held)
        warp->at_barrier = warp->at_syncwarp = 0;
    unwritten_end_segment(&replay->unwritten, &replay->phase);
    phase_end_window(&replay->phase);
    return stop;
}
