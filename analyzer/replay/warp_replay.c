/* Takes the events of one warp, and matches its lanes at __syncwarp. A lane's event is recorded
 * before the lane waits. So a barrier or __syncwarp takes effect at the event of the last lane to
 * arrive: what stands before that in the warp's stream came before it. */
#include "analyzer/replay/block_replay.h"

static void sync_lanes(struct warp_replay *warp, uint32_t lanes) {
    struct block_replay *replay = warp->replay;
    warp->at_syncwarp &= ~lanes;
    if (replay->builder)
        push_next_op(&replay->builder->trace, (struct op){OP_SYNC_LANES, warp->id, .lanes = lanes,
                                                          .frame = warp->syncwarp_frame});
    else if (lanes == warp->all)
        end_warp_interval(&replay->detector);
    else
        sync_some_lanes(&replay->detector, lanes);
}

/* Completes each __syncwarp that all its lanes have reached, or that one of `moving` has left. */
static void complete_syncwarps(struct warp_replay *warp, uint32_t moving) {
    for (uint32_t rest = warp->at_syncwarp; rest;) {
        uint32_t members = warp->members[__builtin_ctz(rest)];
        uint32_t arrived = 0;
        FOR_EACH_BIT (lane, rest)
            arrived |= (uint32_t)(warp->members[lane] == members) << lane;
        rest &= ~arrived;
        if (!(members & ~arrived & ~warp->exited))
            sync_lanes(warp, members);
        else if (arrived & moving)
            sync_lanes(warp, arrived);
    }
}

static void reach_syncwarp(struct warp_replay *warp, const struct rt_event *event, uint32_t site) {
    uint32_t lanes = event->shape.lanes;
    check_mask(&warp->replay->block, warp->id.warp, event, site);
    warp->syncwarp_frame = frame_of_site(warp->replay, site);
    uint32_t members = ((uint32_t)event->operands[0] & warp->all) | lanes;
    if (lanes == members) {
        sync_lanes(warp, members);
        return;
    }
    FOR_EACH_BIT (lane, lanes)
        warp->members[lane] = members;
    warp->at_syncwarp |= lanes;
    complete_syncwarps(warp, 0);
}

static void use_heap(const struct warp_replay *warp, const struct rt_event *event, uint32_t site) {
    struct interval_detector *detector = &warp->replay->detector;
    uint64_t address = rt_unpack(event->operands[0], RT_SHAPE_ADDRESS);
    if (event->kind == RT_EVENT_FREE)
        heap_free(&detector->heap, address, warp->id.warp, detector->interval);
    else
        heap_allocate(&detector->heap, detector->block.facts->summary,
                      (struct heap_allocation){address, event->operands[1], 0,
                                               frame_of_site(warp->replay, site), warp->id.warp,
                                               detector->interval});
}

static bool is_safe_read(const struct block_replay *replay, const struct rt_event *event,
                         uint32_t index) {
    const struct launch_facts *facts = replay->block.facts;
    return !(event->flags & RT_ACCESS_SHARED) &&
           (facts->has_safe_reads ? footprint_part_of(&facts->table->sites.items[index],
                                                      event->flags) == FOOTPRINT_READS
                                  : has_site(replay->needless.sites, index));
}

/* A non-coherent load races with earlier writes that are ordered too, which intervals miss. */
static void watch_coherence(struct block_replay *replay, const struct access *access) {
    const struct launch_facts *facts = replay->block.facts;
    if (!ranges_overlap(&facts->summary->non_coherent, extent_of_access(access)))
        return;
    if (is_write(access))
        add_write(&replay->unwritten.written, access);
    else if (usage_site(facts->table, access->usage)->flags & RT_SITE_NON_COHERENT)
        replay->needs_clocks |= touches_written(&replay->unwritten.written, access);
}

static bool is_unwanted(const struct ranges *wanted, const struct rt_event *event) {
    uint64_t base = event->flags & RT_ACCESS_SHARED ? SHARED_BASE : 0;
    if (!wanted || (base && names_peer(event)))
        return false;
    struct range extent = extent_of_event(event);
    return !ranges_overlap(wanted, (struct range){base + extent.start, base + extent.end});
}

static void take_access_for_builder(struct warp_replay *warp, const struct rt_event *event,
                                    uint32_t index) {
    struct block_replay *replay = warp->replay;
    const struct site *site = &replay->block.facts->table->sites.items[index];
    builder_begin_access(replay->builder, warp->id, event, site);
    if (is_unwanted(replay->replayer->wanted, event))
        return;
    uint32_t usage = usage_of(index, mode_of(site, event->flags));
    for (uint32_t bytes = certain_bytes(site, event); bytes;) {
        struct access access = next_access(event, usage, warp->id.warp, &bytes);
        build_access(warp, event, &access);
    }
}

/* For most accesses, this shows at once that neither their bounds nor their values need a check. */
static bool is_in_written_memory(struct block_replay *replay, const struct access *access) {
    struct written_bytes *written = &replay->unwritten.written;
    if (access->address < SHARED_BASE)
        return is_empty_state(&replay->block.facts->memory);
    struct range extent = extent_of_access(access);
    return contains(written->shared, extent) && is_all_written(written, extent);
}

static void take_access(struct warp_replay *warp, const struct rt_event *event, uint32_t index) {
    struct block_replay *replay = warp->replay;
    struct interval_detector *detector = &replay->detector;
    if (replay->skips_shared && (event->flags & RT_ACCESS_SHARED)) {
        interval_skip_access(detector, index);
        return;
    }
    if (is_safe_read(replay, event, index))
        return;
    const struct site *site = &replay->block.facts->table->sites.items[index];
    uint32_t usage = usage_of(index, mode_of(site, event->flags));
    for (uint32_t bytes = certain_bytes(site, event); bytes;) {
        struct access access = next_access(event, usage, warp->id.warp, &bytes);
        if (!is_in_written_memory(replay, &access)) {
            check_bounds(&replay->block, &access);
            unwritten_take_access(&replay->unwritten, &replay->block, &access);
        }
        if (replay->block.facts->summary->non_coherent.list.count)
            watch_coherence(replay, &access);
        if (site->operation == RT_OP_ASYNC_COPY || detector->copies[warp->id.warp].list.count)
            copies_take_access(detector, &access);
        interval_add_access(detector, &access);
    }
}

/* False at a barrier that does not match the one where other lanes wait. */
static bool apply_event(struct warp_replay *warp, const struct rt_event *event, uint32_t site) {
    switch (event->kind) {
    case RT_EVENT_SYNCWARP:
        reach_syncwarp(warp, event, site);
        return true;
    case RT_EVENT_WRONG_MASK:
        check_mask(&warp->replay->block, warp->id.warp, event, site);
        return true;
    case RT_EVENT_EXIT:
        warp->exited |= event->shape.lanes;
        complete_syncwarps(warp, 0);
        return true;
    case RT_EVENT_MALLOC:
    case RT_EVENT_FREE:
        use_heap(warp, event, site);
        return true;
    case RT_EVENT_BARRIER:
    case RT_EVENT_ARRIVE:
        return lanes_reach_barrier(warp, event, site);
    default:
        return true;
    }
}

static enum stop take_event(struct warp_replay *warp, const struct rt_event *event, uint32_t site) {
    struct block_replay *replay = warp->replay;
    struct interval_detector *detector = &replay->detector;
    uint32_t lanes = event->shape.lanes;
    if (lanes & (warp->at_barrier | warp->exited | ~warp->all))
        return STOP_UNMATCHED;
    if (lanes & warp->at_syncwarp) {
        end_epoch(detector);
        complete_syncwarps(warp, lanes);
    }
    if (event->kind == RT_EVENT_ACCESS) {
        if (replay->builder)
            take_access_for_builder(warp, event, site);
        else
            take_access(warp, event, site);
        return STOP_NOT_YET;
    }
    unwritten_end_epoch(&replay->unwritten, &replay->block);
    if (replay->builder) {
        if (event->kind == RT_EVENT_MBARRIER)
            build_mbarrier_access(warp, event, site);
        builder_take_event(replay->builder, warp->id, event, site);
    } else {
        copies_take_event(detector, warp->id.warp, event);
        end_epoch(detector);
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
    struct rt_event rest;
    if (waiting && event->kind >= RT_EVENT_FENCE && event->kind <= RT_EVENT_OBSERVE) {
        rest = *event;
        rest.shape.lanes &= ~waiting;
        event = &rest;
    }
    return event->shape.lanes ? take_event(warp, event, site) : STOP_NOT_YET;
}

/* While lanes wait, even an access that take_access would drop has an effect. */
static const struct rt_event *next_needed_event(const struct warp_replay *warp, uint32_t *site) {
    struct block_replay *replay = warp->replay;
    struct warp_decoder *decoder = &replay->events.decoder.warps[warp->id.warp];
    if (decoder->is_logged)
        decoder->log.ignored =
            warp->at_barrier | warp->at_syncwarp ? (struct ignored_steps){0} : replay->needless;
    return next_event(&replay->events, warp->id.warp, site);
}

static enum stop hold_event(struct warp_replay *warp, const struct rt_event *event, uint32_t site) {
    const struct trace_builder *builder = warp->replay->builder;
    if (is_full(&builder->trace))
        return STOP_LOST;
    if (!rt_has_ticket(event->kind) && !awaits_warpgroup(builder, warp->id, event))
        return STOP_NOT_YET;
    warp->held = event;
    warp->held_site = site;
    return rt_has_ticket(event->kind) ? STOP_AT_TICKET : STOP_FOR_WARPGROUP;
}

enum stop run_warp(struct warp_replay *warp) {
    struct block_replay *replay = warp->replay;
    const struct rt_event *event = warp->held;
    uint32_t site = warp->held_site;
    warp->held = NULL;
    if (!replay->builder)
        copies_resume(&replay->detector, warp->id.warp);
    enum stop stop = STOP_NOT_YET;
    while (!event || (stop = take_own_event(warp, event, site)) == STOP_NOT_YET) {
        event = next_needed_event(warp, &site);
        stop = !event ? STOP_LOST : replay->builder ? hold_event(warp, event, site) : STOP_NOT_YET;
        if (stop != STOP_NOT_YET)
            break;
    }
    if (!warp->held)
        warp->at_barrier = warp->at_syncwarp = 0;
    unwritten_end_epoch(&replay->unwritten, &replay->block);
    end_warp_interval(&replay->detector);
    return stop;
}
