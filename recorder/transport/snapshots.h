/* Writes what two looks at the GPU's memory tell of launches that have not ended. The kernels run
 * on meanwhile, so only what both looks agree on is trusted. */
#ifndef RACETAPE_TRANSPORT_SNAPSHOTS_H
#define RACETAPE_TRANSPORT_SNAPSHOTS_H

#include "racetape/records.h"
#include "recorder/abi/state.h"
#include "recorder/transport/in_flight.h"

/* Of a slot. All zero if it is free. */
struct warp_view {
    uint64_t live_lanes;
    uint64_t waits[RT_WARP_LANES];
    uint64_t packet[PAGE_WORDS]; /* As the warp would send it now. */
};

struct look {
    uint64_t reserved; /* Of the pool. */
    size_t warp_count, mark_count;
    struct warp_view *warps;
    struct wait_mark *marks;
};

void view_slot(const struct warp_slot *slot, struct warp_view *view);
void look_release(struct look *look);

/* For all of these the drain must have stopped. */
void write_stalls(struct flights *flights, enum rt_stall_cause cause);

/* It must have stopped between the looks, and after all that was reserved at the first. */
void write_pages(struct flights *flights, const struct look *first, const struct look *second);

/* `sees_releases`: the patches clear each wait that is over. */
void write_waiters(struct flights *flights, const struct look *first, const struct look *second,
                   bool sees_releases);

#endif
