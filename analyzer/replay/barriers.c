#include "analyzer/replay/barriers.h"

#include <string.h>

void barriers_reset(struct barriers *barriers, const struct launch *launch) {
    barriers->all = all_warps(launch);
    barriers->exited = barriers->waiting = barriers->gone = 0;
    barriers->places.count = 0;
    memset(barriers->arrived, 0, sizeof barriers->arrived);
    memset(barriers->passed, 0, sizeof barriers->passed);
}

void barriers_release(struct barriers *barriers) {
    RELEASE(barriers->places);
}

void barriers_note_place(struct barriers *barriers, struct arrival arrival) {
    FOR_EACH (known, barriers->places)
        if (known->site->location == arrival.site->location)
            return;
    PUSH(barriers->places) = arrival;
}

static void note_divergence(const struct phase *phase, const struct arrival *pair[2]) {
    struct finding_key key = {.class_id = CLASS_BARRIER, .space = RT_SPACE_NONE};
    struct witness witness = {SEVERITY_ERROR, "divergent", .launch = phase->block->launch};
    for (size_t i = 0; i < 2; i++) {
        const struct site *site = pair[i]->site;
        key.parties[i].location = site->location;
        witness.sides[i] = (struct side){key.parties[i], site->frame, phase->block->index,
                                         pair[i]->thread, phase->block->launch};
        /* Compilers duplicate barriers, and only a source line tells that two are one. */
        if (!frame_has_line(&phase->locations->frames.items[site->frame]))
            witness.severity = SEVERITY_INFO;
    }
    bool one_warp = pair[0]->thread / RT_WARP_LANES == pair[1]->thread / RT_WARP_LANES;
    struct witness *kept = &findings_note(&phase->result->findings, &key)
                                ->witnesses[one_warp ? REACH_WARP : REACH_BLOCK];
    if (kept->severity == SEVERITY_NONE)
        *kept = witness;
}

void check_syncwarp_mask(const struct phase *phase, unsigned warp, const struct rt_event *event,
                         uint32_t site) {
    uint32_t unnamed = event->shape.lanes & ~(uint32_t)event->operands[0];
    if (!unnamed)
        return;
    struct witness witness =
        witness_of_thread(phase, site, warp * RT_WARP_LANES + (uint32_t)__builtin_ctz(unnamed));
    witness.kind = "mask";
    findings_note_single(&phase->result->findings, CLASS_BARRIER, RT_SPACE_NONE, &witness);
}

static void add_move(const struct barriers *barriers, enum move_kind kind, unsigned warp,
                     uint32_t members, unsigned id) {
    script_add(barriers->script, (struct move){(uint8_t)kind,
                                               {barriers->rank, (uint8_t)warp},
                                               members,
                                               .slot = barrier_slot(barriers->rank, id),
                                               .frame = barriers->frames[id]});
}

static void complete(struct barriers *barriers, struct phase *phase, unsigned id, uint32_t warps) {
    if (id == 0) {
        FOR_EACH (a, barriers->places)
            for (const struct arrival *b = barriers->places.items; b < a; b++)
                note_divergence(phase, (const struct arrival *[2]){b, a});
        barriers->places.count = 0;
    }
    if (barriers->script) {
        add_move(barriers, MOVE_MEET_WARPS, 0, warps & ~barriers->passed[id], id);
    } else if ((warps | barriers->gone) == barriers->all) {
        phase_end(phase);
        barriers->gone = barriers->exited;
    } else {
        phase_join_warps(phase, warps);
    }
    barriers->waiting &= ~(barriers->arrived[id] & ~barriers->passed[id]);
    barriers->arrived[id] = barriers->passed[id] = 0;
}

static void try_to_complete(struct barriers *barriers, struct phase *phase, unsigned id) {
    uint32_t arrived = barriers->arrived[id];
    if (arrived && barriers->needed[id] == (uint32_t)__builtin_popcount(arrived))
        complete(barriers, phase, id, arrived);
    else if (arrived && !barriers->needed[id] && (arrived | barriers->exited) == barriers->all)
        complete(barriers, phase, id, barriers->all);
}

bool barriers_arrive(struct barriers *barriers, struct phase *phase, unsigned warp,
                     uint32_t argument, bool waits) {
    unsigned id = (unsigned)rt_unpack(argument, RT_BARRIER_ID) % BARRIER_IDS;
    if (barriers->arrived[id] >> warp & 1)
        return false;
    uint32_t warps =
        ((uint32_t)rt_unpack(argument, RT_BARRIER_THREADS) + RT_WARP_LANES - 1) / RT_WARP_LANES;
    barriers->needed[id] = warps < (uint32_t)__builtin_popcount(barriers->all) ? warps : 0;
    barriers->arrived[id] |= 1U << warp;
    *(waits ? &barriers->waiting : &barriers->passed[id]) |= 1U << warp;
    if (!waits)
        add_move(barriers, MOVE_GIVE, warp, UINT32_MAX, id);
    try_to_complete(barriers, phase, id);
    return true;
}

void barriers_exit(struct barriers *barriers, struct phase *phase, unsigned warp) {
    barriers->exited |= 1U << warp;
    for (unsigned id = 0; barriers->waiting && id < BARRIER_IDS; id++)
        try_to_complete(barriers, phase, id);
}

bool barriers_break_stall(struct barriers *barriers, struct phase *phase) {
    for (unsigned id = 0; id < BARRIER_IDS; id++) {
        uint32_t warps = barriers->arrived[id] | barriers->exited;
        if ((barriers->arrived[id] & ~barriers->passed[id]) && barriers->needed[id] &&
            (uint32_t)__builtin_popcount(warps) >= barriers->needed[id]) {
            complete(barriers, phase, id, warps);
            return true;
        }
    }
    return false;
}
