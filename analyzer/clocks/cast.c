#include "analyzer/clocks/cast.h"

void cast_begin(struct cast *cast, struct clock_pool *pool, const struct launch_facts *facts,
                uint32_t first_seat) {
    *cast = (struct cast){pool, first_seat, blocks_per_unit(facts), facts->launch->layout.warps};
    size_t warps = (size_t)cast->blocks * cast->warps_per_block;
    cast->warps = uninitialised(warps, sizeof *cast->warps);
    for (size_t warp = 0; warp < warps; warp++)
        memset(&cast->warps[warp], 0, offsetof(struct warp_knowledge, fences));
}

static void copy_legacy(struct clock_pool *pool, struct legacy *legacy, struct legacy from) {
    clock_set(pool, &legacy->known, from.known);
    for (unsigned level = 0; level < LEVEL_COUNT; level++) {
        clock_set(pool, &legacy->released[level], from.released[level]);
        clock_set(pool, &legacy->observed[level], from.observed[level]);
    }
}

void cast_end(struct cast *cast) {
    for (size_t i = 0; i < (size_t)cast->blocks * cast->warps_per_block; i++) {
        struct warp_knowledge *warp = &cast->warps[i];
        for (unsigned lane = 0; lane < RT_WARP_LANES; lane++)
            clock_set(cast->pool, &warp->known[lane], 0);
        FOR_EACH_BIT (lane, warp->fenced_lanes) {
            for (unsigned level = 0; level < LEVEL_COUNT; level++) {
                clock_set(cast->pool, &warp->fences[lane].released[level], 0);
                clock_set(cast->pool, &warp->fences[lane].observed[level], 0);
            }
        }
    }
    FOR_EACH (slot, cast->slots)
        copy_legacy(cast->pool, slot, (struct legacy){0});
    RELEASE(cast->slots);
    discard(cast->warps);
}

struct fences *fences_of(struct warp_knowledge *warp, unsigned lane) {
    if (!(warp->fenced_lanes >> lane & 1))
        warp->fences[lane] = (struct fences){0};
    warp->fenced_lanes |= 1U << lane;
    return &warp->fences[lane];
}

struct clock_part entries_of(const struct cast *cast, struct place place, enum agent agent,
                             uint32_t lanes) {
    uint64_t seat = (uint64_t)cast->first_seat + place.rank;
    uint64_t in_block = (uint64_t)agent * ENTRIES_PER_AGENT + (uint64_t)place.warp * RT_WARP_LANES;
    return (struct clock_part){seat * ENTRIES_PER_BLOCK + in_block, 0, lanes};
}

struct clock_part entry_of_mbarrier(const struct cast *cast, uint32_t mbarrier) {
    return one_entry(entries_of(cast, (struct place){0}, AGENT_MBARRIER, 0).index + mbarrier);
}

void cast_gather(const struct cast *cast, struct place place, uint32_t lanes, tree_clock *clock) {
    const tree_clock *known = knowledge_of(cast, place)->known;
    tree_clock previous = 0;
    FOR_EACH_BIT (lane, lanes) {
        if (known[lane] != previous)
            clock_join(cast->pool, clock, known[lane]);
        previous = known[lane];
    }
}

void cast_give(const struct cast *cast, const struct move *move, tree_clock *clock) {
    cast_gather(cast, move->place, move->lanes, clock);
    clock_raise(cast->pool, clock, entries_of(cast, move->place, AGENT_THREAD, move->lanes),
                move->time);
}

void cast_take(const struct cast *cast, const struct move *move, tree_clock clock) {
    tree_clock *known = knowledge_of(cast, move->place)->known;
    FOR_EACH_BIT (lane, move->lanes)
        clock_join(cast->pool, &known[lane], clock);
}

void cast_raise(const struct cast *cast, const struct move *move, struct clock_part part,
                uint32_t time) {
    tree_clock news = 0;
    clock_raise(cast->pool, &news, part, time);
    cast_take(cast, move, news);
    clock_set(cast->pool, &news, 0);
}

/* Lanes that fenced together are taken together. */
void cast_gather_released(const struct cast *cast, struct place place, uint32_t lanes,
                          unsigned level, tree_clock *clock) {
    const struct warp_knowledge *warp = knowledge_of(cast, place);
    tree_clock previous = 0;
    for (uint32_t rest = lanes & warp->fenced_lanes, alike = 0; rest; rest &= ~alike) {
        uint32_t time = warp->fences[__builtin_ctz(rest)].released_at[level];
        alike = 0;
        FOR_EACH_BIT (lane, rest)
            alike |= (uint32_t)(warp->fences[lane].released_at[level] == time) << lane;
        FOR_EACH_BIT (lane, alike) {
            if (warp->fences[lane].released[level] != previous)
                clock_join(cast->pool, clock, warp->fences[lane].released[level]);
            previous = warp->fences[lane].released[level];
        }
        if (time)
            clock_raise(cast->pool, clock, entries_of(cast, place, AGENT_THREAD, alike), time);
    }
}

/* Without the lanes' own accesses, unless they have fenced them. */
static void bequeath(const struct cast *cast, struct place place, uint32_t lanes,
                     struct legacy *legacy) {
    const struct warp_knowledge *warp = knowledge_of(cast, place);
    cast_gather(cast, place, lanes, &legacy->known);
    for (unsigned level = 0; (lanes & warp->fenced_lanes) && level < LEVEL_COUNT; level++) {
        cast_gather_released(cast, place, lanes, level, &legacy->released[level]);
        FOR_EACH_BIT (lane, lanes & warp->fenced_lanes)
            clock_join(cast->pool, &legacy->observed[level], warp->fences[lane].observed[level]);
    }
}

static void give(const struct cast *cast, const struct move *move, struct legacy *legacy) {
    bequeath(cast, move->place, move->lanes, legacy);
    clock_raise(cast->pool, &legacy->known,
                entries_of(cast, move->place, AGENT_THREAD, move->lanes), move->time);
}

/* `merge` is clock_join, or clock_set if the legacy holds the lanes' own. */
static void inherit(const struct cast *cast, struct place place, uint32_t lanes,
                    const struct legacy *legacy,
                    void (*merge)(struct clock_pool *, tree_clock *, tree_clock)) {
    struct warp_knowledge *warp = knowledge_of(cast, place);
    FOR_EACH_BIT (lane, lanes)
        merge(cast->pool, &warp->known[lane], legacy->known);
    for (unsigned level = 0; level < LEVEL_COUNT; level++) {
        FOR_EACH_BIT (lane, legacy->released[level] || legacy->observed[level] ? lanes : 0) {
            struct fences *fences = fences_of(warp, lane);
            merge(cast->pool, &fences->released[level], legacy->released[level]);
            merge(cast->pool, &fences->observed[level], legacy->observed[level]);
        }
    }
}

/* Valid until a higher one is named. */
static struct legacy *slot_of(struct cast *cast, uint32_t slot) {
    while (cast->slots.count <= slot)
        PUSH(cast->slots) = (struct legacy){0};
    return &cast->slots.items[slot];
}

static void meet_lanes(const struct cast *cast, const struct move *move) {
    struct legacy joined = {0};
    give(cast, move, &joined);
    inherit(cast, move->place, move->lanes, &joined, clock_set);
    copy_legacy(cast->pool, &joined, (struct legacy){0});
}

static void meet_warps(struct cast *cast, const struct move *move) {
    struct legacy *joined = slot_of(cast, move->slot);
    FOR_EACH_BIT (warp, move->lanes)
        bequeath(cast, (struct place){move->place.rank, (uint8_t)warp}, UINT32_MAX, joined);
    struct clock_part warps = entries_of(cast, move->place, AGENT_THREAD, move->lanes);
    warps.level = 1;
    /* Warps that do not exist may as well be known, which makes the whole block one number. */
    if (move->lanes == UINT32_MAX >> (RT_BLOCK_WARPS - cast->warps_per_block))
        warps.branches = UINT32_MAX;
    clock_raise(cast->pool, &joined->known, warps, move->time);
    FOR_EACH_BIT (warp, move->lanes)
        inherit(cast, (struct place){move->place.rank, (uint8_t)warp}, UINT32_MAX, joined,
                clock_set);
    copy_legacy(cast->pool, joined, (struct legacy){0});
}

static void end_phase(struct cast *cast, const struct move *move) {
    struct legacy *open = slot_of(cast, move->open_slot);
    clock_raise(cast->pool, &open->known, entry_of_mbarrier(cast, move->mbarrier), move->time);
    struct legacy all = *open;
    copy_legacy(cast->pool, slot_of(cast, move->slot), all);
}

/* A lane learns of its own groups only. A whole warp shares those of wgmma. */
static void end_groups(const struct cast *cast, struct move move) {
    enum agent agent = (enum agent)move.groups.agent;
    for (uint32_t rest = move.lanes; rest; rest &= ~move.lanes) {
        move.lanes = agent == AGENT_MATRICES ? rest : rest & -rest;
        cast_raise(cast, &move, entries_of(cast, move.place, agent, move.lanes),
                   move.groups.before);
    }
}

void cast_play(struct cast *cast, const struct move *move) {
    switch (move->kind) {
    case MOVE_MEET_LANES:
        meet_lanes(cast, move);
        break;
    case MOVE_MEET_WARPS:
        meet_warps(cast, move);
        break;
    case MOVE_GIVE:
        give(cast, move, slot_of(cast, move->slot));
        break;
    case MOVE_GIVE_COPIES:
    case MOVE_GIVE_MATRICES:
        clock_raise(cast->pool, &slot_of(cast, move->slot)->known,
                    entries_of(cast, move->place,
                               move->kind == MOVE_GIVE_COPIES ? AGENT_COPIES : AGENT_MATRICES,
                               move->lanes),
                    move->time);
        break;
    case MOVE_TAKE:
        inherit(cast, move->place, move->lanes, slot_of(cast, move->slot), clock_join);
        break;
    case MOVE_END_PHASE:
        end_phase(cast, move);
        break;
    default:
        end_groups(cast, *move);
    }
}
