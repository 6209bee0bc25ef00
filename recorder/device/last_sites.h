/* Writes the binary engine's events that no callback announces.
 *
 * A callback comes before its access, and fences have none. So the warp's slot remembers the
 * last site of each lane for which that matters. At its next site the lane writes what has
 * happened since: the ticket of a strong read, which has executed by then, and the fences on the
 * paths between the two sites.
 *
 * ptxas may merge the atomics of several lanes into one, which the highest of them makes. The
 * lower lanes get no callback, so those that may have been merged share its events.
 *
 * As in the encoder, all active lanes read the same state, and only the leader writes it. */
#ifndef RACETAPE_DEVICE_LAST_SITES_H
#define RACETAPE_DEVICE_LAST_SITES_H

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
    if (is_leader(turn.lanes))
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

DEVICE void put_proxy_fence(struct call turn, uint32_t lanes, uint32_t certain, uint32_t possible) {
    if (certain)
        put_event(turn, lanes, RT_EVENT_PROXY_FENCE, certain, 0);
    if (possible != certain)
        put_event(turn, lanes, RT_EVENT_PROXY_FENCE,
                  possible | (uint32_t)rt_pack(1, RT_FENCE_UNCERTAIN), 0);
}

DEVICE void put_wrong_mask(struct call turn, uint32_t lanes) {
    uint64_t collective = find_wide_annotation(turn.slot->table, NARROW_MASK, turn.site);
    uint32_t mask = (uint32_t)(collective >> 32);
    if (mask && (lanes & ~mask) && is_leader(turn.lanes))
        encode_event(&turn.slot->encoder, lanes & ~mask, RT_EVENT_WRONG_MASK, (uint32_t)collective,
                     RT_MASK_LACKS_LANES, mask, 0);
    make_room(turn);
}

/* Acquiring first gives all the order that any sequence of these fences could. */
DEVICE void put_path_events(struct call turn, uint32_t lanes, uint32_t paths) {
    uint64_t certain = rt_unpack(paths, PATH_CERTAIN);
    uint64_t commits = rt_unpack(paths, PATH_COMMITS);
    put_fence(turn, lanes, rt_pack(1, RT_FENCE_ACQUIRES), rt_unpack(certain, PATH_ACQUIRES),
              rt_unpack(paths, PATH_ACQUIRES));
    put_proxy_fence(turn, lanes, (uint32_t)rt_unpack(certain, PATH_PROXIES),
                    (uint32_t)rt_unpack(paths, PATH_PROXIES));
    put_fence(turn, lanes, rt_pack(1, RT_FENCE_RELEASES), rt_unpack(certain, PATH_RELEASES),
              rt_unpack(paths, PATH_RELEASES));
    uint32_t count = lane_count((uint32_t)commits);
    for (count = commits == rt_field_max(PATH_COMMITS) ? (uint32_t)MANY_COMMITS : count; count > 0;
         count--)
        put_event(turn, lanes, RT_EVENT_COMMIT_BULK, 0, 0);
    if (rt_unpack(certain, PATH_HAS_NARROW_MASK))
        put_wrong_mask(turn, lanes & turn.lanes);
}

/* A merged lane has come from its own last site, or from that of the atomic. */
DEVICE uint32_t paths_to(struct call turn, const struct last_site *last_site) {
    uint32_t paths =
        last_site->pending_paths | find_annotation(turn.slot->table, last_site->site, turn.site);
    if (last_site->read_site && last_site->read_site != last_site->site)
        paths |= find_annotation(turn.slot->table, last_site->read_site, turn.site);
    return paths;
}

DEVICE void catch_up(struct call turn, uint32_t affected) {
    const struct last_sites *last_sites = &turn.slot->last_sites;
    for (uint32_t i = 0; i < last_sites->count; i++) {
        const struct last_site *last_site = &last_sites->list[i];
        uint32_t lanes = last_site->lanes & affected;
        if (!lanes)
            continue;
        if (last_site->read_site) {
            bool acquires =
                find_annotation(turn.slot->table, THE_SITE_ITSELF, last_site->read_site) &
                SITE_ACQUIRES;
            put_event(turn, lanes, RT_EVENT_OBSERVE, acquires ? BLOCK_SCOPE : 0, 0);
        }
        put_path_events(turn, lanes, paths_to(turn, last_site));
    }
}

/* Called by one lane. */
DEVICE void add_last_site(struct last_sites *last_sites, uint32_t lanes, uint32_t site,
                          uint32_t read_site) {
    ASSERT_ON_CPU(lanes && last_sites->count < RT_WARP_LANES);
    struct last_site last_site = {lanes, site, read_site, 0};
    last_sites->list[last_sites->count++] = last_site;
    last_sites->lanes |= lanes;
}

/* Called by one lane. Merged lanes keep their site, since they may as well have gone another way.
 */
DEVICE void update_last_sites(struct call turn, uint32_t merged, uint32_t annotation) {
    struct last_sites *last_sites = &turn.slot->last_sites;
    uint32_t read_site = annotation & SITE_OBSERVES ? turn.site : 0;
    last_sites->lanes &= ~turn.lanes;
    for (uint32_t i = last_sites->count; i-- > 0;) {
        struct last_site old = last_sites->list[i];
        last_sites->list[i].lanes &= ~(turn.lanes | merged);
        if (!last_sites->list[i].lanes)
            last_sites->list[i] = last_sites->list[--last_sites->count];
        if (old.lanes & merged)
            add_last_site(last_sites, old.lanes & merged, old.site, read_site);
    }
    if (annotation & (SITE_STARTS_PATHS | SITE_OBSERVES))
        add_last_site(last_sites, turn.lanes, turn.site, read_site);
}

/* Before the site's own tokens. */
OUT_OF_LINE void reach_site(struct call turn, uint32_t merged, uint32_t annotation) {
    catch_up(turn, turn.lanes | merged);
    converge(turn.lanes);
    if (is_leader(turn.lanes))
        update_last_sites(turn, merged, annotation);
    converge(turn.lanes);
}

DEVICE uint32_t find_merged_lanes(struct call turn, uint32_t annotation) {
    const struct last_sites *last_sites = &turn.slot->last_sites;
    uint32_t merged = 0;
    if (!(annotation & SITE_MERGED) || lane_count(turn.lanes) > 1)
        return 0;
    for (uint32_t i = 0; i < last_sites->count; i++)
        if (find_annotation(turn.slot->table, last_sites->list[i].site, turn.site))
            merged |= last_sites->list[i].lanes;
    return merged & (turn.lanes - 1);
}

DEVICE bool repeats_read(struct call turn, uint32_t affected, per_lane addresses) {
    const struct last_sites *last_sites = &turn.slot->last_sites;
    for (uint32_t i = 0; i < last_sites->count; i++)
        if (last_sites->list[i].read_site == turn.site)
            affected &= ~last_sites->list[i].lanes;
    uint32_t mismatches = 0;
    FIND_LANES(mismatches, lane, turn.lanes,
               LANE_VALUE(addresses, lane) != last_sites->read_addresses[lane]);
    return !affected && !mismatches;
}

/* A spin keeps the first round's ticket for its write, and takes the last round's for its read. */
DEVICE void fold_read(struct call turn, uint32_t affected) {
    struct last_sites *last_sites = &turn.slot->last_sites;
    for (uint32_t i = 0; is_leader(turn.lanes) && i < last_sites->count; i++)
        if (last_sites->list[i].lanes & affected)
            last_sites->list[i].pending_paths = paths_to(turn, &last_sites->list[i]);
}

/* The lanes are in reach of each other. */
DEVICE void make_strong_access(struct call turn, uint32_t annotation, uint64_t key,
                               per_lane addresses) {
    uint32_t merged = find_merged_lanes(turn, annotation);
    if (repeats_read(turn, turn.lanes | merged, addresses)) {
        fold_read(turn, turn.lanes | merged);
        return;
    }
    reach_site(turn, merged, annotation);
    FOR_EACH_LANE (lane, turn.lanes)
        turn.slot->last_sites.read_addresses[lane] = LANE_VALUE(addresses, lane);
    if (annotation & SITE_PUBLISHES)
        put_event(turn, turn.lanes | merged, RT_EVENT_PUBLISH, 0, 0);
    encode_access(&turn.slot->encoder, turn.lanes, key, addresses);
    make_room(turn);
}

#endif
