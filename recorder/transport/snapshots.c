#include "recorder/transport/snapshots.h"

#include "recorder/output/output.h"

#include <stdlib.h>
#include <string.h>

void view_slot(const struct warp_slot *slot, struct warp_view *view) {
    const struct encoder *encoder = &slot->encoder;
    uint64_t tokens = encoder->end - encoder->page_start;
    *view = (struct warp_view){0};
    if (slot->owner <= MAX_SM || tokens > PAGE_WORDS - RT_PACKET_HEADER_WORDS)
        return;
    view->live_lanes = slot->live_lanes;
    memcpy(view->waits, slot->waits, sizeof view->waits);
    memcpy(view->packet, encoder->page, (RT_PACKET_HEADER_WORDS + tokens) * sizeof(uint64_t));
    view->packet[0] =
        encoder->header[0] | rt_pack(RT_PACKET_HEADER_WORDS + tokens, RT_PACKET_WORDS);
    view->packet[1] = encoder->header[1] & INT64_MAX;
}

void look_release(struct look *look) {
    free(look->warps);
    free(look->marks);
    *look = (struct look){0};
}

static void write_stall(const struct flight *flight, void *cause) {
    struct rt_stall stall = {flight->launch, *(const enum rt_stall_cause *)cause};
    if (flight->launch != MUTED)
        output_record(&(struct rt_record){RT_RECORD_STALL, .stall = stall});
}

void write_stalls(struct flights *flights, enum rt_stall_cause cause) {
    flights_visit(flights, write_stall, &cause);
}

static uint64_t name_of(const struct warp_view *view) {
    return view->packet[0] & flight_name(UINT32_MAX, UINT64_MAX);
}

static uint32_t launch_of(struct flights *flights, const struct warp_view *view) {
    const struct flight *flight = view->live_lanes ? flights_find(flights, name_of(view)) : NULL;
    return flight && !flight->cancelled ? flight->launch : MUTED;
}

void write_pages(struct flights *flights, const struct look *first, const struct look *second) {
    for (size_t i = 0; i < first->warp_count && i < second->warp_count; i++) {
        uint64_t packet[PAGE_WORDS];
        memcpy(packet, second->warps[i].packet, sizeof packet);
        uint64_t words = rt_unpack(packet[0], RT_PACKET_WORDS);
        uint32_t launch = launch_of(flights, &second->warps[i]);
        if (launch == MUTED || words == RT_PACKET_HEADER_WORDS ||
            memcmp(packet, first->warps[i].packet, sizeof packet) != 0)
            continue;
        packet[0] = rt_pack(launch, RT_PACKET_LAUNCH) | rt_pack(words, RT_PACKET_WORDS);
        output_packets(packet, words);
    }
}

/* `sites` has 0 for each lane that does not wait. */
static void write_warp(uint32_t launch, uint64_t place, uint32_t sites[RT_WARP_LANES]) {
    for (unsigned first = 0; launch != MUTED && first < RT_WARP_LANES; first++) {
        struct rt_waiter waiter = {launch, rt_unpack(place, RT_PACKET_BLOCK),
                                   rt_unpack(place, RT_PACKET_WARP), 0, sites[first]};
        for (unsigned lane = first; waiter.site && lane < RT_WARP_LANES; lane++) {
            waiter.lanes |= (uint64_t)(sites[lane] == waiter.site) << lane;
            sites[lane] = sites[lane] == waiter.site ? 0 : sites[lane];
        }
        if (waiter.lanes)
            output_record(&(struct rt_record){RT_RECORD_WAITER, .waiter = waiter});
    }
}

static bool share_block(const struct warp_view *a, const struct warp_view *b) {
    return b->live_lanes && name_of(a) == name_of(b) &&
           !rt_unpack(a->packet[1] ^ b->packet[1], RT_PACKET_BLOCK);
}

/* The lanes that have neither exited nor reached or left a barrier between the looks. */
static uint32_t steady_lanes(const struct warp_view *first, const struct warp_view *second) {
    uint32_t lanes = 0;
    if (!share_block(second, first) ||
        rt_unpack(first->packet[1] ^ second->packet[1], RT_PACKET_WARP))
        return 0;
    for (unsigned lane = 0; lane < RT_WARP_LANES; lane++)
        lanes |= (uint32_t)(first->waits[lane] == second->waits[lane]) << lane;
    return lanes & (uint32_t)second->live_lanes;
}

/* A barrier for the whole block cannot end while a lane has reached one fewer, or another one. */
static bool holds_up(uint64_t other, uint64_t wait) {
    if (rt_unpack(other | wait, WAIT_HAS_MET_PART))
        return false;
    if (rt_unpack(other ^ wait, WAIT_ARRIVALS))
        return !rt_unpack((other + rt_pack(1, WAIT_ARRIVALS)) ^ wait, WAIT_ARRIVALS);
    return rt_unpack(other ^ wait, WAIT_BARRIER);
}

static bool is_held_up(const struct look *first, const struct look *second,
                       const struct warp_view *view, uint64_t wait) {
    for (size_t i = 0; i < second->warp_count; i++) {
        const struct warp_view *other = &second->warps[i];
        uint32_t lanes = share_block(view, other) ? steady_lanes(&first->warps[i], other) : 0;
        for (; lanes; lanes &= lanes - 1)
            if (holds_up(other->waits[__builtin_ctz(lanes)], wait))
                return true;
    }
    return false;
}

static void write_slot(struct flights *flights, const struct look *first, const struct look *second,
                       size_t index, bool sees_releases) {
    const struct warp_view *view = &second->warps[index];
    uint32_t sites[RT_WARP_LANES] = {0};
    uint64_t judged = 0;
    bool waits = false;
    for (uint32_t lanes = steady_lanes(&first->warps[index], view); lanes; lanes &= lanes - 1) {
        uint64_t wait = view->waits[__builtin_ctz(lanes)];
        if (wait != judged)
            waits = sees_releases || is_held_up(first, second, view, wait);
        judged = wait;
        sites[__builtin_ctz(lanes)] = waits ? (uint32_t)rt_unpack(wait, WAIT_SITE) : 0;
    }
    write_warp(launch_of(flights, view), view->packet[1], sites);
}

struct search {
    uint64_t grid;
    const struct flight *found;
    bool is_ambiguous;
};

static void match_grid(const struct flight *flight, void *context) {
    struct search *search = context;
    if (!rt_unpack(flight->name, RING_PACKET_IS_LOGGED) ||
        (rt_unpack(flight->name, RING_PACKET_GRID) & rt_field_max(MARK_GRID)) != search->grid)
        return;
    search->is_ambiguous |= search->found && search->found->name != flight->name;
    search->found = search->found ? search->found : flight;
}

static void write_marks(struct flights *flights, const struct wait_mark *first,
                        const struct wait_mark *second) {
    uint32_t sites[RT_WARP_LANES] = {0};
    const struct wait_mark *leader = NULL;
    for (unsigned lane = 0; lane < RT_WARP_LANES; lane++) {
        if (!second[lane].site || memcmp(&first[lane], &second[lane], sizeof *first) != 0)
            continue;
        leader = leader ? leader : &second[lane];
        sites[lane] = second[lane].place == leader->place ? second[lane].site : 0;
    }
    if (!leader)
        return;
    struct search search = {rt_unpack(leader->place, MARK_GRID)};
    flights_visit(flights, match_grid, &search);
    if (search.found && !search.is_ambiguous)
        write_warp(search.found->launch, leader->place, sites);
}

void write_waiters(struct flights *flights, const struct look *first, const struct look *second,
                   bool sees_releases) {
    for (size_t i = 0; first->warp_count == second->warp_count && i < first->warp_count; i++)
        write_slot(flights, first, second, i, sees_releases);
    for (size_t i = 0; i < first->mark_count && i < second->mark_count; i += RT_WARP_LANES)
        write_marks(flights, &first->marks[i], &second->marks[i]);
}
