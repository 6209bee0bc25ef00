#include "analyzer/sync/cast.h"

void cast_begin(struct cast *cast, struct clock_pool *pool, const struct launch *launch,
                uint32_t first_seat) {
    *cast = (struct cast){pool, first_seat, blocks_per_scene(launch), warps_per_block(launch)};
    size_t warps = (size_t)cast->blocks * cast->warps_per_block;
    cast->warps = not_null(reallocarray(NULL, warps, sizeof *cast->warps));
    for (size_t warp = 0; warp < warps; warp++)
        memset(&cast->warps[warp], 0, offsetof(struct warp_knowledge, fences));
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
        clock_set(cast->pool, slot, 0);
    RELEASE(cast->slots);
    free(cast->warps);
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

/* Valid until a higher one is named. */
static tree_clock *slot_of(struct cast *cast, uint32_t slot) {
    while (cast->slots.count <= slot)
        PUSH(cast->slots) = 0;
    return &cast->slots.items[slot];
}

static void replace_knowledge(const struct cast *cast, struct place place, uint32_t lanes,
                              tree_clock clock) {
    tree_clock *known = knowledge_of(cast, place)->known;
    FOR_EACH_BIT (lane, lanes)
        clock_set(cast->pool, &known[lane], clock);
}

static void meet_lanes(const struct cast *cast, const struct move *move) {
    tree_clock joined = 0;
    cast_give(cast, move, &joined);
    replace_knowledge(cast, move->place, move->lanes, joined);
    clock_set(cast->pool, &joined, 0);
}

static void meet_warps(struct cast *cast, const struct move *move) {
    tree_clock *joined = slot_of(cast, move->slot);
    FOR_EACH_BIT (warp, move->lanes)
        cast_gather(cast, (struct place){move->place.rank, (uint8_t)warp}, UINT32_MAX, joined);
    struct clock_part warps = entries_of(cast, move->place, AGENT_THREAD, move->lanes);
    warps.level = 1;
    /* Warps that do not exist may as well be known, which makes the whole block one number. */
    if (move->lanes == UINT32_MAX >> (RT_BLOCK_WARPS - cast->warps_per_block))
        warps.branches = UINT32_MAX;
    clock_raise(cast->pool, joined, warps, move->time);
    FOR_EACH_BIT (warp, move->lanes)
        replace_knowledge(cast, (struct place){move->place.rank, (uint8_t)warp}, UINT32_MAX,
                          *joined);
    clock_set(cast->pool, joined, 0);
}

static void end_phase(struct cast *cast, const struct move *move) {
    tree_clock *open = slot_of(cast, move->open_slot);
    clock_raise(cast->pool, open, entry_of_mbarrier(cast, move->mbarrier), move->time);
    tree_clock all = *open;
    clock_set(cast->pool, slot_of(cast, move->slot), all);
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
        cast_give(cast, move, slot_of(cast, move->slot));
        break;
    case MOVE_GIVE_COPIES:
        clock_raise(cast->pool, slot_of(cast, move->slot),
                    entries_of(cast, move->place, AGENT_COPIES, move->lanes), move->time);
        break;
    case MOVE_TAKE:
        cast_take(cast, move, *slot_of(cast, move->slot));
        break;
    case MOVE_END_PHASE:
        end_phase(cast, move);
        break;
    default:
        end_groups(cast, *move);
    }
}
