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

void snapshot_release(struct snapshot *snapshot) {
    free(snapshot->warps);
    free(snapshot->marks);
    *snapshot = (struct snapshot){0};
}

static void write_stall(const struct launch_in_flight *launch, void *cause) {
    struct rt_stall stall = {launch->id, *(const enum rt_stall_cause *)cause};
    if (launch->id != OMITTED_LAUNCH)
        output_record(&(struct rt_record){RT_RECORD_STALL, .stall = stall});
}

void write_stalls(struct in_flight *in_flight, enum rt_stall_cause cause) {
    in_flight_visit(in_flight, write_stall, &cause);
}

static uint64_t tag_of(const struct warp_view *view) {
    return view->packet[0] & binary_launch_tag(UINT32_MAX, UINT64_MAX);
}

static uint32_t launch_of(struct in_flight *in_flight, const struct warp_view *view) {
    const struct launch_in_flight *launch =
        view->live_lanes ? in_flight_find(in_flight, tag_of(view)) : NULL;
    return launch && !launch->cancelled ? launch->id : OMITTED_LAUNCH;
}

void write_pages(struct in_flight *in_flight, const struct snapshot *first,
                 const struct snapshot *second) {
    for (size_t i = 0; i < first->warp_count && i < second->warp_count; i++) {
        uint64_t packet[PAGE_WORDS];
        memcpy(packet, second->warps[i].packet, sizeof packet);
        uint64_t words = rt_unpack(packet[0], RT_PACKET_WORDS);
        uint32_t launch = launch_of(in_flight, &second->warps[i]);
        if (launch == OMITTED_LAUNCH || words == RT_PACKET_HEADER_WORDS ||
            memcmp(packet, first->warps[i].packet, sizeof packet) != 0)
            continue;
        packet[0] = rt_pack(launch, RT_PACKET_LAUNCH) | rt_pack(words, RT_PACKET_WORDS);
        output_packets(packet, words);
    }
}

/* `sites` has 0 for each lane that does not wait. */
static void write_warp(uint32_t launch, uint64_t place, uint32_t sites[RT_WARP_LANES]) {
    for (unsigned first = 0; launch != OMITTED_LAUNCH && first < RT_WARP_LANES; first++) {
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
    return b->live_lanes && tag_of(a) == tag_of(b) &&
           !rt_unpack(a->packet[1] ^ b->packet[1], RT_PACKET_BLOCK);
}

/* The lanes that have neither exited nor reached or left a barrier between the snapshots. */
static uint32_t unchanged_lanes(const struct warp_view *first, const struct warp_view *second) {
    uint32_t lanes = 0;
    if (!share_block(second, first) ||
        rt_unpack(first->packet[1] ^ second->packet[1], RT_PACKET_WARP))
        return 0;
    for (unsigned lane = 0; lane < RT_WARP_LANES; lane++)
        lanes |= (uint32_t)(first->waits[lane] == second->waits[lane]) << lane;
    return lanes & (uint32_t)second->live_lanes;
}

/* A barrier for the whole block cannot end while a lane has reached one fewer, or another one. */
static bool is_awaited(uint64_t other, uint64_t wait) {
    if (rt_unpack(other | wait, WAIT_HAS_MET_PART))
        return false;
    if (rt_unpack(other ^ wait, WAIT_ARRIVALS))
        return !rt_unpack((other + rt_pack(1, WAIT_ARRIVALS)) ^ wait, WAIT_ARRIVALS);
    return rt_unpack(other ^ wait, WAIT_BARRIER);
}

static bool must_wait(const struct snapshot *first, const struct snapshot *second,
                      const struct warp_view *view, uint64_t wait) {
    for (size_t i = 0; i < second->warp_count; i++) {
        const struct warp_view *other = &second->warps[i];
        uint32_t lanes = share_block(view, other) ? unchanged_lanes(&first->warps[i], other) : 0;
        for (; lanes; lanes &= lanes - 1)
            if (is_awaited(other->waits[__builtin_ctz(lanes)], wait))
                return true;
    }
    return false;
}

static void write_slot(struct in_flight *in_flight, const struct snapshot *first,
                       const struct snapshot *second, size_t index, bool sees_releases) {
    const struct warp_view *view = &second->warps[index];
    uint32_t sites[RT_WARP_LANES] = {0};
    uint64_t last_wait = 0;
    bool waits = false;
    for (uint32_t lanes = unchanged_lanes(&first->warps[index], view); lanes; lanes &= lanes - 1) {
        uint64_t wait = view->waits[__builtin_ctz(lanes)];
        if (wait != last_wait)
            waits = sees_releases || must_wait(first, second, view, wait);
        last_wait = wait;
        sites[__builtin_ctz(lanes)] = waits ? (uint32_t)rt_unpack(wait, WAIT_SITE) : 0;
    }
    write_warp(launch_of(in_flight, view), view->packet[1], sites);
}

struct search {
    uint64_t grid;
    const struct launch_in_flight *found;
    bool is_ambiguous;
};

static void match_grid(const struct launch_in_flight *launch, void *context) {
    struct search *search = context;
    if (!rt_unpack(launch->tag, RING_PACKET_IS_INLINE) ||
        (rt_unpack(launch->tag, RING_PACKET_GRID) & rt_field_max(MARK_GRID)) != search->grid)
        return;
    search->is_ambiguous |= search->found && search->found->tag != launch->tag;
    search->found = search->found ? search->found : launch;
}

static void write_marks(struct in_flight *in_flight, const struct wait_mark *first,
                        const struct wait_mark *second) {
    uint32_t sites[RT_WARP_LANES] = {0};
    const struct wait_mark *first_mark = NULL;
    for (unsigned lane = 0; lane < RT_WARP_LANES; lane++) {
        if (!second[lane].site || memcmp(&first[lane], &second[lane], sizeof *first) != 0)
            continue;
        first_mark = first_mark ? first_mark : &second[lane];
        sites[lane] = second[lane].place == first_mark->place ? second[lane].site : 0;
    }
    if (!first_mark)
        return;
    struct search search = {rt_unpack(first_mark->place, MARK_GRID)};
    in_flight_visit(in_flight, match_grid, &search);
    if (search.found && !search.is_ambiguous)
        write_warp(search.found->id, first_mark->place, sites);
}

void write_waiters(struct in_flight *in_flight, const struct snapshot *first,
                   const struct snapshot *second, bool sees_releases) {
    for (size_t i = 0; first->warp_count == second->warp_count && i < first->warp_count; i++)
        write_slot(in_flight, first, second, i, sees_releases);
    for (size_t i = 0; i < first->mark_count && i < second->mark_count; i += RT_WARP_LANES)
        write_marks(in_flight, &first->marks[i], &second->marks[i]);
}
