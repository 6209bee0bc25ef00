/* Writes the events that no callback announces. Lanes leave a trail at a site, and at their next
 * one they make up for what happened since: the ticket of a strong read, which has executed by
 * then, and the fences on the way.
 *
 * As in the encoder, all active lanes read the same state, and only the leader writes it. */
#ifndef RACETAPE_DEVICE_TRAILS_H
#define RACETAPE_DEVICE_TRAILS_H

#include "recorder/abi/site_annotations.h"
#include "recorder/device/encoder.h"

enum {
    BLOCK_SCOPE = 1,
    MANY_COMMITS = 16, /* More than a program leaves pending. */
};

/* Some lanes of a warp in a callback. In their `turn` they are at one site, and have the slot to
 * themselves. */
struct call {
    struct warp_slot *slot;
    uint32_t lanes;
    uint32_t site;
};

/* Supplied by the includer. The ticket follows the lane's reads, and precedes its next access. */
DEVICE uint64_t take_ticket(struct device_state *state);

DEVICE void make_room(struct call turn) {
    if (page_is_full(&turn.slot->encoder, turn.lanes))
        encoder_flush(&turn.slot->encoder, &turn.slot->state->ring, turn.lanes, false);
    converge(turn.lanes);
}

OUT_OF_LINE void put_event(struct call turn, uint32_t lanes, enum rt_event_kind kind,
                           uint32_t argument, uint64_t second) {
    if (leads(turn.lanes))
        encode_event(&turn.slot->encoder, lanes, kind, turn.site, argument,
                     rt_has_ticket(kind) ? take_ticket(turn.slot->state) : 0, second);
    make_room(turn);
}

/* The scopes are unary. */
DEVICE void put_fence(struct call turn, uint32_t lanes, uint64_t direction, uint64_t certain,
                      uint64_t possible) {
    if (certain)
        put_event(turn, lanes, RT_EVENT_FENCE, (uint32_t)direction | lane_count((uint32_t)certain),
                  0);
    direction |= rt_pack(1, RT_FENCE_UNCERTAIN);
    if (possible != certain)
        put_event(turn, lanes, RT_EVENT_FENCE, (uint32_t)direction | lane_count((uint32_t)possible),
                  0);
}

/* Acquiring first gives all the order that any sequence of these fences could. */
DEVICE void put_passage(struct call turn, uint32_t lanes, uint32_t passage) {
    uint64_t certain = rt_unpack(passage, PATH_CERTAIN);
    uint64_t commits = rt_unpack(passage, PATH_COMMITS);
    put_fence(turn, lanes, rt_pack(1, RT_FENCE_ACQUIRES), rt_unpack(certain, PATH_ACQUIRES),
              rt_unpack(passage, PATH_ACQUIRES));
    put_fence(turn, lanes, rt_pack(1, RT_FENCE_RELEASES), rt_unpack(certain, PATH_RELEASES),
              rt_unpack(passage, PATH_RELEASES));
    uint32_t count = lane_count((uint32_t)commits);
    for (count = commits == rt_field_max(PATH_COMMITS) ? (uint32_t)MANY_COMMITS : count; count > 0;
         count--)
        put_event(turn, lanes, RT_EVENT_COMMIT_COPIES, 0, 0);
}

/* A lane that has voted has its own way here, and that of the lane which made the atomic. */
DEVICE uint32_t passage_of(struct call turn, const struct trail *trail) {
    uint32_t passage = trail->owed | find_note(turn.slot->table, trail->site, turn.site);
    if (trail->read_site && trail->read_site != trail->site)
        passage |= find_note(turn.slot->table, trail->read_site, turn.site);
    return passage;
}

DEVICE void catch_up(struct call turn, uint32_t party) {
    const struct trails *trails = &turn.slot->trails;
    for (uint32_t i = 0; i < trails->count; i++) {
        const struct trail *trail = &trails->list[i];
        uint32_t lanes = trail->lanes & party;
        if (!lanes)
            continue;
        if (trail->read_site) {
            bool acquires =
                find_note(turn.slot->table, THE_SITE_ITSELF, trail->read_site) & SITE_ACQUIRES;
            put_event(turn, lanes, RT_EVENT_OBSERVE, acquires ? BLOCK_SCOPE : 0, 0);
        }
        put_passage(turn, lanes, passage_of(turn, trail));
    }
}

/* Called by one lane. */
DEVICE void add_trail(struct trails *trails, uint32_t lanes, uint32_t site, uint32_t read_site) {
    struct trail trail = {lanes, site, read_site, 0};
    trails->list[trails->count++] = trail;
    trails->lanes |= lanes;
}

/* Called by one lane. Voters keep their site, since they may as well have gone another way. */
DEVICE void renew_trails(struct call turn, uint32_t voters, uint32_t note) {
    struct trails *trails = &turn.slot->trails;
    uint32_t read_site = note & SITE_OBSERVES ? turn.site : 0;
    trails->lanes &= ~turn.lanes;
    for (uint32_t i = trails->count; i-- > 0;) {
        struct trail old = trails->list[i];
        trails->list[i].lanes &= ~(turn.lanes | voters);
        if (!trails->list[i].lanes)
            trails->list[i] = trails->list[--trails->count];
        if (old.lanes & voters)
            add_trail(trails, old.lanes & voters, old.site, read_site);
    }
    if (note & (SITE_STARTS_PATHS | SITE_OBSERVES))
        add_trail(trails, turn.lanes, turn.site, read_site);
}

/* Before the site's own tokens. */
OUT_OF_LINE void reach_site(struct call turn, uint32_t voters, uint32_t note) {
    catch_up(turn, turn.lanes | voters);
    converge(turn.lanes);
    if (leads(turn.lanes))
        renew_trails(turn, voters, note);
    converge(turn.lanes);
}

DEVICE uint32_t find_voters(struct call turn, uint32_t note) {
    const struct trails *trails = &turn.slot->trails;
    uint32_t voters = 0;
    if (!(note & SITE_MERGED) || lane_count(turn.lanes) > 1)
        return 0;
    for (uint32_t i = 0; i < trails->count; i++)
        if (find_note(turn.slot->table, trails->list[i].site, turn.site))
            voters |= trails->list[i].lanes;
    return voters & (turn.lanes - 1);
}

DEVICE bool repeats_read(struct call turn, uint32_t party, per_lane addresses) {
    const struct trails *trails = &turn.slot->trails;
    for (uint32_t i = 0; i < trails->count; i++)
        if (trails->list[i].read_site == turn.site)
            party &= ~trails->list[i].lanes;
    uint32_t strays = 0;
    FIND_LANES(strays, lane, turn.lanes,
               LANE_VALUE(addresses, lane) != trails->read_addresses[lane]);
    return !party && !strays;
}

/* A spin keeps the first round's ticket for its write, and takes the last round's for its read. */
DEVICE void fold_read(struct call turn, uint32_t party) {
    struct trails *trails = &turn.slot->trails;
    for (uint32_t i = 0; leads(turn.lanes) && i < trails->count; i++)
        if (trails->list[i].lanes & party)
            trails->list[i].owed = passage_of(turn, &trails->list[i]);
}

/* The lanes are in reach of each other. */
DEVICE void make_strong_access(struct call turn, uint32_t note, uint64_t key, per_lane addresses) {
    uint32_t voters = find_voters(turn, note);
    if (repeats_read(turn, turn.lanes | voters, addresses)) {
        fold_read(turn, turn.lanes | voters);
        return;
    }
    reach_site(turn, voters, note);
    FOR_EACH_LANE (lane, turn.lanes)
        turn.slot->trails.read_addresses[lane] = LANE_VALUE(addresses, lane);
    if (note & SITE_PUBLISHES)
        put_event(turn, turn.lanes | voters, RT_EVENT_PUBLISH, 0, 0);
    encode_access(&turn.slot->encoder, turn.lanes, key, addresses);
    make_room(turn);
}

#endif
