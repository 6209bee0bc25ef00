/* A lane's event is recorded before the lane waits. So a barrier or __syncwarp takes effect at the
 * event of the last lane to arrive: what stands before that in the warp's stream came before it. */
#include "analyzer/checks/block_replay.h"

#include "analyzer/checks/bounds.h"

enum stop {
    STOP_NOT_YET,
    STOP_AT_BARRIER,
    STOP_EXITED,
    STOP_LOST,
    STOP_UNMATCHED,
};

/* The running warp. Sets are of lanes. */
struct turn {
    struct block_replay *replay;
    unsigned warp;
    uint32_t all, exited;
    uint32_t at_barrier, barrier_argument;
    uint32_t at_syncwarp;
    uint32_t members[RT_WARP_LANES]; /* What each lane at a __syncwarp waits for. */
};

static void join(struct turn *turn, uint32_t lanes) {
    turn->at_syncwarp &= ~lanes;
    if (lanes == turn->all)
        phase_end_window(&turn->replay->phase);
    else
        phase_join_lanes(&turn->replay->phase, lanes);
}

/* Lets go each __syncwarp that is complete, or that one of `moving` has left all the same. */
static void release_syncwarps(struct turn *turn, uint32_t moving) {
    for (uint32_t rest = turn->at_syncwarp; rest;) {
        uint32_t members = turn->members[__builtin_ctz(rest)];
        uint32_t arrived = 0;
        FOR_EACH_BIT (lane, rest)
            arrived |= (uint32_t)(turn->members[lane] == members) << lane;
        rest &= ~arrived;
        if (!(members & ~arrived & ~turn->exited))
            join(turn, members);
        else if (arrived & moving)
            join(turn, arrived);
    }
}

static void reach_syncwarp(struct turn *turn, uint32_t lanes, uint32_t members) {
    members = (members & turn->all) | lanes;
    if (lanes == members) {
        join(turn, members);
        return;
    }
    FOR_EACH_BIT (lane, lanes)
        turn->members[lane] = members;
    turn->at_syncwarp |= lanes;
    release_syncwarps(turn, 0);
}

static bool reach_barrier(struct turn *turn, const struct rt_event *event, uint32_t site) {
    if (turn->at_barrier && turn->barrier_argument != event->argument)
        return false;
    turn->at_barrier |= event->shape.lanes;
    turn->barrier_argument = event->argument;
    uint32_t thread = turn->warp * RT_WARP_LANES + (uint32_t)__builtin_ctz(event->shape.lanes);
    if (event->argument == 0)
        barriers_note_place(
            &turn->replay->barriers,
            (struct arrival){&turn->replay->streams.kernel->sites.items[site], thread});
    return true;
}

static void use_heap(const struct turn *turn, const struct rt_event *event, uint32_t site) {
    struct phase *phase = &turn->replay->phase;
    uint64_t address = rt_unpack(event->operands[0], RT_SHAPE_ADDRESS);
    if (event->kind == RT_EVENT_FREE) {
        heap_free(&phase->heap, address, turn->warp, phase->number);
        return;
    }
    uint32_t frame = site == NO_SITE ? 0 : turn->replay->streams.kernel->sites.items[site].frame;
    heap_allocate(&phase->heap, (struct heap_allocation){address, event->operands[1], 0, frame,
                                                         turn->warp, phase->number});
}

static void take_access(const struct turn *turn, const struct rt_event *event, uint32_t index) {
    struct block_replay *replay = turn->replay;
    const struct site *site = &replay->streams.kernel->sites.items[index];
    uint32_t usage = usage_of(index, mode_of(site, event->flags));
    for (uint32_t bytes = certain_bytes(site, event); bytes;) {
        struct access access = next_access(event, usage, turn->warp, &bytes);
        check_bounds(&replay->phase, &access);
        unwritten_take_access(&replay->unwritten, &replay->phase, &access);
        copies_take_access(&replay->copies[turn->warp], &replay->phase, &access);
        phase_add_access(&replay->phase, access);
    }
}

static enum stop take_event(struct turn *turn, const struct rt_event *event, uint32_t site) {
    struct phase *phase = &turn->replay->phase;
    uint32_t lanes = event->shape.lanes;
    if (lanes & (turn->at_barrier | turn->exited | ~turn->all))
        return STOP_UNMATCHED;
    if (lanes & turn->at_syncwarp) {
        phase_end_segment(phase);
        release_syncwarps(turn, lanes);
    }
    if (event->kind == RT_EVENT_ACCESS) {
        take_access(turn, event, site);
        return STOP_NOT_YET;
    }
    unwritten_end_segment(&turn->replay->unwritten, phase);
    copies_take_event(&turn->replay->copies[turn->warp], phase, event);
    phase_end_segment(phase);
    if (event->kind == RT_EVENT_SYNCWARP) {
        check_syncwarp_mask(phase, turn->warp, event, site);
        reach_syncwarp(turn, lanes, (uint32_t)event->operands[0]);
    } else if (event->kind == RT_EVENT_EXIT) {
        turn->exited |= lanes;
        release_syncwarps(turn, 0);
    } else if (event->kind == RT_EVENT_MALLOC || event->kind == RT_EVENT_FREE) {
        use_heap(turn, event, site);
    } else if (event->kind == RT_EVENT_BARRIER && !reach_barrier(turn, event, site)) {
        return STOP_UNMATCHED;
    }
    if ((turn->at_barrier | turn->exited) != turn->all)
        return STOP_NOT_YET;
    return turn->at_barrier ? STOP_AT_BARRIER : STOP_EXITED;
}

static enum stop run_warp(struct block_replay *replay, unsigned warp) {
    uint32_t threads = replay->phase.block->launch->threads - warp * RT_WARP_LANES;
    struct turn turn = {
        .replay = replay,
        .warp = warp,
        .all = threads >= RT_WARP_LANES ? UINT32_MAX : (1U << threads) - 1,
        .exited = replay->exited_lanes[warp],
    };
    enum stop stop = STOP_NOT_YET;
    copies_resume(&replay->copies[warp], &replay->phase);
    while (stop == STOP_NOT_YET) {
        uint32_t site = NO_SITE;
        const struct rt_event *event = next_event(&replay->streams, warp, &site);
        stop = event ? take_event(&turn, event, site) : STOP_LOST;
    }
    replay->exited_lanes[warp] = turn.exited;
    unwritten_end_segment(&replay->unwritten, &replay->phase);
    phase_end_window(&replay->phase);
    if (stop == STOP_AT_BARRIER)
        barriers_arrive(&replay->barriers, &replay->phase, warp, turn.barrier_argument);
    else if (stop == STOP_EXITED)
        barriers_exit(&replay->barriers, &replay->phase, warp);
    else if (stop == STOP_UNMATCHED || replay->streams.warps[warp].whole)
        replay->phase.result->gaps |= GAP_BARRIERS;
    return stop;
}

void replay_block(struct block_replay *replay, const struct block *block,
                  struct block_result *result) {
    struct barriers *barriers = &replay->barriers;
    streams_open(&replay->streams, block);
    phase_begin_block(&replay->phase, block, result);
    barriers_reset(barriers, block->launch);
    unwritten_begin_block(&replay->unwritten, block->launch);
    FOR_EACH_BIT (warp, barriers->all) {
        replay->exited_lanes[warp] = 0;
        replay->copies[warp].list.count = 0;
    }
    uint32_t stopped = 0; /* For good, without having exited. */
    for (;;) {
        uint32_t runnable = barriers->all & ~(barriers->exited | barriers->waiting | stopped);
        FOR_EACH_BIT (warp, runnable ? barriers->exited : 0) {
            copies_resume(&replay->copies[warp], &replay->phase);
            phase_end_window(&replay->phase);
        }
        FOR_EACH_BIT (warp, runnable)
            stopped |= (uint32_t)(run_warp(replay, warp) >= STOP_LOST) << warp;
        if (!runnable && (stopped || !barriers_break_stall(barriers, &replay->phase)))
            break;
    }
    if (barriers->waiting && !stopped)
        result->gaps |= GAP_BARRIERS;
    phase_end_block(&replay->phase);
}

void block_replay_release(struct block_replay *replay) {
    streams_release(&replay->streams);
    phase_release(&replay->phase);
    barriers_release(&replay->barriers);
    unwritten_release(&replay->unwritten);
    for (size_t warp = 0; warp < RT_BLOCK_WARPS; warp++)
        RELEASE(replay->copies[warp].list);
}
