/* Matches the warps of a block at its barriers, and reports a divergent __syncthreads(). */
#include "analyzer/replay/block_replay.h"

static unsigned id_of(uint32_t argument) {
    return (unsigned)rt_unpack(argument, RT_BARRIER_ID) % BARRIER_IDS;
}

static void note_arrival(struct block_replay *replay, struct arrival arrival) {
    const struct site *sites = replay->block.facts->table->sites.items;
    assert(arrival.site != NO_SITE);
    FOR_EACH (known, replay->arrivals)
        if (sites[known->site].location == sites[arrival.site].location)
            return;
    PUSH(replay->arrivals) = arrival;
}

bool lanes_reach_barrier(struct warp_replay *warp, const struct rt_event *event, uint32_t site) {
    bool waits = event->kind == RT_EVENT_BARRIER;
    if (warp->at_barrier &&
        (warp->barrier_argument != event->argument || warp->waits_at_barrier != waits))
        return false;
    warp->at_barrier |= event->shape.lanes;
    warp->barrier_argument = event->argument;
    warp->waits_at_barrier = waits;
    if (waits)
        warp->replay->barriers[id_of(event->argument)].frame = frame_of_site(warp->replay, site);
    uint32_t thread = warp->id.warp * RT_WARP_LANES + (uint32_t)__builtin_ctz(event->shape.lanes);
    if (waits && event->argument == 0)
        note_arrival(warp->replay, (struct arrival){site, thread});
    return true;
}

/* Compilers duplicate barriers, but not aligned ones. A library's may rely on the hardware. */
static bool must_be_only_barrier(const struct checked_block *block, uint32_t index) {
    const struct site *site = &block->facts->table->sites.items[index];
    return frame_has_line(&block->locations->frames.items[site->frame]) ||
           ((site->flags & RT_SITE_ALIGNED) && !site->is_foreign);
}

static void note_divergence(const struct checked_block *block, struct arrival a, struct arrival b) {
    const struct site *sites = block->facts->table->sites.items;
    if (sites[a.site].flags & sites[b.site].flags & RT_SITE_UNALIGNED)
        return;
    struct witness witness = witness_of_thread(block, a.site, a.thread);
    witness.sides[1] = witness_of_thread(block, b.site, b.thread).sides[0];
    witness.kind = "divergent";
    if (!must_be_only_barrier(block, a.site) || !must_be_only_barrier(block, b.site))
        witness.severity = SEVERITY_INFO;
    struct finding_key key = {
        CLASS_BARRIER, RT_SPACE_NONE, {witness.sides[0].party, witness.sides[1].party}};
    enum reach reach =
        a.thread / RT_WARP_LANES == b.thread / RT_WARP_LANES ? REACH_WARP : REACH_BLOCK;
    struct witness *kept = &findings_note(&block->result->findings, &key)->witnesses[reach];
    if (kept->severity == SEVERITY_NONE)
        *kept = witness;
}

static void push_barrier_op(const struct block_replay *replay, enum op_kind kind, uint8_t warp,
                            uint32_t members, unsigned id) {
    assert(replay->builder); /* An arrival without a wait makes a launch SYNC_CLOCKS. */
    struct op op = {(uint8_t)kind, {replay->rank, warp}, .lanes = members};
    op.object = barrier_object(replay->rank, id);
    const struct barrier *barrier = &replay->barriers[id];
    op.frame = barrier->frame;
    op.counted = kind == OP_RELEASE ? 1U << warp : barrier->arrived & ~barrier->passed;
    push_next_op(&replay->builder->trace, op);
}

static void complete(struct block_replay *replay, unsigned id, uint32_t warps) {
    struct barrier *barrier = &replay->barriers[id];
    assert(!(barrier->arrived & ~warps) && !(warps & ~replay->all));
    if (id == 0) {
        FOR_EACH (later, replay->arrivals)
            for (const struct arrival *earlier = replay->arrivals.items; earlier < later; earlier++)
                note_divergence(&replay->block, *earlier, *later);
        replay->arrivals.count = 0;
    }
    /* Other warps than last time could have come first; see barrier_counts.h. */
    replay->needs_clocks |= barrier->last_waiters && (barrier->arrived & ~barrier->last_waiters) &&
                            barrier->last_interval == replay->detector.interval;
    barrier->last_waiters = barrier->arrived;
    barrier->last_interval = replay->detector.interval;
    if (replay->builder) {
        push_barrier_op(replay, OP_SYNC_WARPS, 0, warps & ~barrier->passed, id);
    } else if ((warps | replay->gone) == replay->all) {
        end_barrier_interval(&replay->detector);
        replay->gone = replay->exited;
    } else {
        sync_some_warps(&replay->detector, warps);
    }
    replay->waiting &= ~(barrier->arrived & ~barrier->passed);
    barrier->arrived = barrier->passed = 0;
}

static void try_to_complete(struct block_replay *replay, unsigned id) {
    struct barrier barrier = replay->barriers[id];
    if (barrier.arrived && barrier.needed == (uint32_t)__builtin_popcount(barrier.arrived))
        complete(replay, id, barrier.arrived);
    else if (barrier.arrived && !barrier.needed &&
             (barrier.arrived | replay->exited) == replay->all)
        complete(replay, id, replay->all);
}

bool warp_reaches_barrier(const struct warp_replay *warp) {
    struct block_replay *replay = warp->replay;
    unsigned id = id_of(warp->barrier_argument);
    struct barrier *barrier = &replay->barriers[id];
    if (barrier->arrived >> warp->id.warp & 1)
        return false;
    uint32_t threads = (uint32_t)rt_unpack(warp->barrier_argument, RT_BARRIER_THREADS);
    uint32_t warps = (threads + RT_WARP_LANES - 1) / RT_WARP_LANES;
    barrier->needed = warps < (uint32_t)__builtin_popcount(replay->all) ? warps : 0;
    barrier->arrived |= 1U << warp->id.warp;
    *(warp->waits_at_barrier ? &replay->waiting : &barrier->passed) |= 1U << warp->id.warp;
    if (!warp->waits_at_barrier)
        push_barrier_op(replay, OP_RELEASE, warp->id.warp, UINT32_MAX, id);
    try_to_complete(replay, id);
    return true;
}

void warp_exits(const struct warp_replay *warp) {
    warp->replay->exited |= 1U << warp->id.warp;
    for (unsigned id = 0; warp->replay->waiting && id < BARRIER_IDS; id++)
        try_to_complete(warp->replay, id);
}

bool break_stall(struct block_replay *replay) {
    for (unsigned id = 0; replay->waiting && !replay->stopped && id < BARRIER_IDS; id++) {
        struct barrier barrier = replay->barriers[id];
        uint32_t warps = barrier.arrived | replay->exited;
        if ((barrier.arrived & ~barrier.passed) && barrier.needed &&
            (uint32_t)__builtin_popcount(warps) >= barrier.needed) {
            complete(replay, id, warps);
            return true;
        }
    }
    return false;
}
