#include "analyzer/replay/block_replay.h"

#include "analyzer/replay/warp_replay.h"

void block_replay_begin(struct block_replay *replay, const struct launch_facts *facts,
                        const struct block *block, struct ensemble *ensemble, uint8_t rank,
                        struct block_result *result) {
    replay->block = *block;
    replay->ensemble = ensemble;
    replay->skips_shared = false;
    replay->stopped = replay->awaiting = 0;
    block_events_open(&replay->events, block);
    phase_begin_block(&replay->phase, facts, &replay->block, result);
    barriers_reset(&replay->barriers, block->launch);
    replay->barriers.script = ensemble ? &ensemble->scribe.script : NULL;
    replay->barriers.rank = rank;
    unwritten_begin_block(&replay->unwritten, facts);
    FOR_EACH_BIT (index, replay->barriers.all) {
        struct warp_replay *warp = &replay->warps[index];
        warp->replay = replay;
        warp->place = (struct place){rank, (uint8_t)index};
        warp->all = lanes_of_warp(&block->launch->layout, index);
        warp->exited = warp->at_barrier = warp->at_syncwarp = 0;
        warp->held = NULL;
        warp->copies.list.count = 0;
    }
}

static void run(struct block_replay *replay, unsigned index) {
    struct warp_replay *warp = &replay->warps[index];
    enum stop stop = run_warp(warp);
    if (stop == STOP_AT_BARRIER && !barriers_arrive(&replay->barriers, &replay->phase, index,
                                                    warp->barrier_argument, warp->waits_at_barrier))
        stop = STOP_UNMATCHED;
    if (stop == STOP_EXITED)
        barriers_exit(&replay->barriers, &replay->phase, index);
    else if (stop == STOP_AT_TICKET)
        turns_add(
            &replay->ensemble->turns,
            (struct turn){warp->held->operands[0], warp->place.rank * RT_BLOCK_WARPS + index});
    else if (stop == STOP_UNMATCHED ||
             (stop == STOP_LOST && replay->events.decoder.warps[index].status == RT_OK))
        replay->phase.result->gaps |= GAP_BARRIERS;
    replay->stopped |= (uint32_t)(stop >= STOP_AT_TICKET) << index;
    replay->awaiting |= (uint32_t)(stop == STOP_FOR_WARPGROUP) << index;
}

static uint32_t runnable_warps(struct block_replay *replay) {
    FOR_EACH_BIT (index, replay->awaiting) {
        const struct warp_replay *warp = &replay->warps[index];
        if (!scribe_awaits_warpgroup(&replay->ensemble->scribe, warp->place, warp->held)) {
            replay->awaiting &= ~(1U << index);
            replay->stopped &= ~(1U << index);
        }
    }
    const struct barriers *barriers = &replay->barriers;
    return barriers->all & ~(barriers->exited | barriers->waiting | replay->stopped);
}

void block_replay_run(struct block_replay *replay) {
    const struct barriers *barriers = &replay->barriers;
    for (uint32_t runnable; (runnable = runnable_warps(replay));) {
        FOR_EACH_BIT (index, replay->ensemble ? 0 : barriers->exited) {
            copies_resume(&replay->warps[index].copies, &replay->phase);
            phase_end_window(&replay->phase);
        }
        FOR_EACH_BIT (index, runnable)
            run(replay, index);
    }
}

void block_replay_resume(struct block_replay *replay, unsigned warp) {
    replay->stopped &= ~(1U << warp);
    block_replay_run(replay);
}

bool block_replay_break_stall(struct block_replay *replay) {
    if (replay->stopped || !barriers_break_stall(&replay->barriers, &replay->phase))
        return false;
    block_replay_run(replay);
    return true;
}

void block_replay_end(struct block_replay *replay) {
    if ((replay->barriers.waiting || replay->awaiting) && replay->stopped == replay->awaiting)
        replay->phase.result->gaps |= GAP_BARRIERS;
    phase_end_block(&replay->phase);
}

void block_replay_release(struct block_replay *replay) {
    block_events_release(&replay->events);
    phase_release(&replay->phase);
    barriers_release(&replay->barriers);
    unwritten_release(&replay->unwritten);
    for (size_t warp = 0; warp < RT_BLOCK_WARPS; warp++)
        RELEASE(replay->warps[warp].copies.list);
}
