#include "analyzer/replay/block_replay.h"

#include "analyzer/clocks/needless_ops.h"

static struct block_replay *begin_block(struct replayer *replayer, uint8_t rank,
                                        const struct launch_facts *facts, const struct block *block,
                                        struct check_result *result) {
    if (!replayer->blocks[rank])
        replayer->blocks[rank] = zeroed(1, sizeof(struct block_replay));
    struct block_replay *replay = replayer->blocks[rank];
    memset(replay, 0, offsetof(struct block_replay, arrivals));
    replay->replayer = replayer;
    replay->block = (struct checked_block){facts, replayer->locations, block->index, result};
    replay->rank = rank;
    replay->all = all_warps(facts->launch);
    replay->arrivals.count = 0;
    block_events_open(&replay->events, block);
    interval_begin_block(&replay->detector, replay->block);
    written_begin_block(&replay->unwritten.written, facts->summary->shared);
    FOR_EACH_BIT (warp, replay->all)
        replay->warps[warp] = (struct warp_replay){
            replay, {rank, (uint8_t)warp}, lanes_of_warp(facts->launch->layout, warp)};
    return replay;
}

static void run_to_stop(struct block_replay *replay, unsigned index) {
    struct warp_replay *warp = &replay->warps[index];
    enum stop stop = run_warp(warp);
    if (stop == STOP_AT_BARRIER && !warp_reaches_barrier(warp))
        stop = STOP_UNMATCHED;
    if (stop == STOP_EXITED)
        warp_exits(warp);
    else if (stop == STOP_AT_TICKET)
        ticket_queue_add(
            &replay->replayer->tickets,
            (struct ticket){warp->held->operands[0], replay->rank * RT_BLOCK_WARPS + index});
    else if (stop == STOP_UNMATCHED ||
             (stop == STOP_LOST && replay->events.decoder.warps[index].status == RT_OK))
        replay->block.result->gaps |= GAP_BARRIERS;
    replay->stopped |= (uint32_t)(stop >= STOP_AT_TICKET) << index;
    replay->awaiting |= (uint32_t)(stop == STOP_FOR_WARPGROUP) << index;
}

static uint32_t runnable_warps(struct block_replay *replay) {
    assert(!(replay->waiting & (replay->exited | replay->stopped)));
    FOR_EACH_BIT (index, replay->awaiting) {
        const struct warp_replay *warp = &replay->warps[index];
        if (!awaits_warpgroup(replay->builder, warp->id, warp->held)) {
            replay->awaiting &= ~(1U << index);
            replay->stopped &= ~(1U << index);
        }
    }
    return replay->all & ~(replay->exited | replay->waiting | replay->stopped);
}

/* Until no warp can go on. */
static void run_block(struct block_replay *replay) {
    for (uint32_t runnable; (runnable = runnable_warps(replay));) {
        FOR_EACH_BIT (index, replay->builder ? 0 : replay->exited) {
            copies_resume(&replay->detector, index);
            end_warp_interval(&replay->detector);
        }
        FOR_EACH_BIT (index, runnable)
            run_to_stop(replay, index);
    }
}

/* Events with tickets are taken lowest first, whichever of the blocks they belong to. */
static void run_blocks(struct replayer *replayer, uint32_t count) {
    for (uint32_t rank = 0; rank < count; rank++)
        run_block(replayer->blocks[rank]);
    for (bool went_on = true; went_on;) {
        while (replayer->tickets.heap.count) {
            uint32_t holder = take_lowest_ticket(&replayer->tickets).holder;
            replayer->blocks[holder / RT_BLOCK_WARPS]->stopped &= ~(1U << holder % RT_BLOCK_WARPS);
            run_block(replayer->blocks[holder / RT_BLOCK_WARPS]);
        }
        went_on = false;
        for (uint32_t rank = 0; rank < count; rank++) {
            went_on |= break_stall(replayer->blocks[rank]);
            run_block(replayer->blocks[rank]);
        }
    }
    for (uint32_t rank = 0; rank < count; rank++) {
        struct block_replay *replay = replayer->blocks[rank];
        if ((replay->waiting || replay->awaiting) && replay->stopped == replay->awaiting)
            replay->block.result->gaps |= GAP_BARRIERS;
        interval_end_block(&replay->detector);
        unwritten_end_unit(&replay->unwritten);
    }
}

/* False if its findings are not the whole verdict. */
static bool replay_intervals(struct replayer *replayer, const struct launch_facts *facts,
                             const struct block *block, bool skips_shared,
                             struct check_result *result) {
    struct block_replay *replay = begin_block(replayer, 0, facts, block, result);
    replay->skips_shared = skips_shared;
    if (!(facts->gaps & GAP_INCOMPLETE))
        replay->needless = (struct ignored_steps){
            (uint8_t)((skips_shared ? STEP_ONLY_SHARED : 0) |
                      (facts->has_safe_reads ? STEP_READS_GLOBAL : 0)),
            facts->has_safe_sites && replayer->reuses ? facts->summary->steady_sites.items : NULL};
    run_blocks(replayer, 1);
    return !result->candidates.list.count && !result->gaps && !replay->needs_clocks;
}

/* False if it has met what only clocks can judge. */
static bool check_by_intervals(struct replayer *replayer, const struct launch_facts *facts,
                               const struct block *block, struct check_result *result) {
    struct equivalent_blocks *known = &replayer->equivalent;
    struct block_identity identity = {.launch = facts->launch->ordinal, block->index};
    bool has_key = replayer->reuses && find_block_key(facts, block->index, &identity.key);
    const struct findings *earlier = has_key ? findings_of_equivalent(known, identity) : NULL;
    if (earlier && !earlier->list.count && facts->can_trust_classes &&
        recall_spans(known, facts, identity, &result->global_spans))
        return true;
    bool is_whole = earlier && replay_intervals(replayer, facts, block, true, result) &&
                    complete_findings(&result->findings, earlier);
    if (!is_whole) {
        check_result_release(result);
        is_whole = replay_intervals(replayer, facts, block, false, result);
        if (is_whole && has_key)
            remember_block(known, identity, &result->findings);
    }
    if (is_whole && has_key && !result->findings.list.count && facts->summary->areas.count)
        remember_spans(known, identity, &result->global_spans);
    return !replayer->blocks[0]->needs_clocks;
}

static void build_trace(struct replayer *replayer, const struct launch_facts *facts,
                        const struct block *blocks, struct access_sets *sets,
                        struct check_result *result) {
    builder_begin(&replayer->builder, facts, blocks->index, sets);
    for (uint32_t rank = 0; rank < blocks_per_unit(facts); rank++) {
        struct block block = *blocks;
        block.index = block_of_rank(blocks->launch->layout, blocks->index, rank);
        begin_block(replayer, (uint8_t)rank, facts, &block, result)->builder = &replayer->builder;
    }
    run_blocks(replayer, blocks_per_unit(facts));
    result->gaps |= replayer->builder.is_inconsistent ? GAP_BROKEN_ORDER : 0;
}

/* Returns its gaps. */
static uint32_t build_unchecked(struct replayer *replayer, const struct launch_facts *facts,
                                const struct block *blocks, struct access_sets *sets,
                                const struct ranges *wanted) {
    struct check_result result = {0};
    replayer->only_builds = true;
    replayer->wanted = replayer->reuses && !facts->summary->reused.list.count ? wanted : NULL;
    build_trace(replayer, facts, blocks, sets, &result);
    replayer->only_builds = false;
    replayer->wanted = NULL;
    uint32_t gaps = result.gaps;
    check_result_release(&result);
    return gaps;
}

/* Builds the unit's trace, and sets `bytes` to those that need shadow memory. */
static void prefilter_unit(struct replayer *replayer, const struct launch_facts *facts,
                           const struct block *blocks, struct check_result *result,
                           struct ranges *bytes) {
    struct set_prefilter *prefilter = &replayer->prefilter;
    build_trace(replayer, facts, blocks, &prefilter->sets, result);
    if (!confirm_writes(&prefilter->sets))
        build_unchecked(replayer, facts, blocks, &prefilter->sets, NULL);
    if (prefilter_sets(prefilter, &replayer->builder,
                       (struct clock_check){facts, replayer->locations, &replayer->pool})) {
        ranges_copy(bytes, &prefilter->bytes);
        return;
    }
    build_unchecked(replayer, facts, blocks, NULL, &prefilter->bytes);
    ranges_normalize(&replayer->builder.written);
    ranges_insert_common(bytes, &prefilter->bytes, &replayer->builder.written);
}

static void keep_only_needed(struct replayer *replayer, const struct launch_facts *facts,
                             const struct ranges *wanted) {
    if (!replayer->reuses)
        return;
    drop_unwanted_accesses(&replayer->builder.trace, wanted);
    drop_needless_ops(&replayer->builder.trace, facts, NULL);
}

static void check_by_clocks(struct replayer *replayer, const struct launch_facts *facts,
                            const struct block *blocks, bool prefilters,
                            struct check_result *result) {
    struct ranges bytes = {0};
    if (prefilters) {
        prefilter_unit(replayer, facts, blocks, result, &bytes);
    } else {
        build_trace(replayer, facts, blocks, NULL, result);
        ranges_normalize(&replayer->builder.written);
        ranges_copy(&bytes, &replayer->builder.written);
    }
    if (bytes.list.count) {
        keep_only_needed(replayer, facts, &bytes);
        struct clock_result found = detect_with_clocks(
            &(struct clock_check){facts, replayer->locations, &replayer->pool,
                                  &replayer->builder.trace, &bytes, .skips_uncertain_fences = true,
                                  .candidates = candidates_of(facts, result), .keeps_infos = true});
        findings_merge(&result->findings, &found.findings, true);
        clock_result_release(&found);
    }
    RELEASE(bytes.list);
}

/* Flags only add order, so a block in which barriers leave no candidate needs no clocks. */
void check_unit(struct replayer *replayer, const struct launch_facts *facts,
                const struct block *blocks, struct check_result *result) {
    enum sync sync = facts->summary->sync;
    bool needs_clocks = sync == SYNC_CLOCKS || !check_by_intervals(replayer, facts, blocks, result);
    assert(sync == SYNC_FLAGS || !result->candidates.list.count);
    if (needs_clocks || result->candidates.list.count) {
        /* The prefilter ignores flags too, so it would not clear a candidate. */
        bool prefilters = replayer->reuses && !result->candidates.list.count;
        check_result_release(result);
        check_by_clocks(replayer, facts, blocks, prefilters, result);
    }
    /* A warp that has stopped may have had a release still to come. */
    if (sync >= SYNC_FLAGS && (result->gaps & GAP_BARRIERS))
        result->gaps |= GAP_BROKEN_ORDER;
}

uint32_t trace_unit(struct replayer *replayer, const struct launch_facts *facts,
                    const struct block *blocks, const struct ranges *wanted,
                    struct linear_trace *trace) {
    replayer->keeps_flags = !wanted;
    replayer->builder.trace.max_ops = trace->max_ops;
    uint32_t gaps = build_unchecked(replayer, facts, blocks, NULL, wanted);
    if (wanted)
        keep_only_needed(replayer, facts, wanted);
    append_unit(trace, &replayer->builder.trace, wanted);
    replayer->keeps_flags = false;
    replayer->builder.trace.max_ops = 0;
    return gaps;
}

struct replayer *replayers_create(const struct locations *locations, unsigned threads,
                                  bool reuses) {
    struct replayer *replayers = zeroed(threads, sizeof *replayers);
    struct clean_blocks *clean = clean_blocks_create();
    for (unsigned worker = 0; worker < threads; worker++)
        replayers[worker] = (struct replayer){locations, reuses, {clean}};
    return replayers;
}

void replayers_free(struct replayer *replayers, unsigned threads) {
    for (struct replayer *replayer = replayers; replayer < replayers + threads; replayer++) {
        for (size_t rank = 0; rank < MAX_CLUSTER_BLOCKS && replayer->blocks[rank]; rank++) {
            struct block_replay *replay = replayer->blocks[rank];
            RELEASE(replay->arrivals);
            block_events_release(&replay->events);
            interval_detector_release(&replay->detector);
            unwritten_release(&replay->unwritten);
            discard(replay);
        }
        equivalent_blocks_release(&replayer->equivalent);
        builder_release(&replayer->builder);
        set_prefilter_release(&replayer->prefilter);
        RELEASE(replayer->tickets.heap);
        clock_pool_release(&replayer->pool);
    }
    clean_blocks_free(replayers->equivalent.of_all);
    discard(replayers);
}
