/* A snapshot is a copy of the recorder's memory on the GPU: the slots of the binary engine's warps,
 * and the marks that the inline engine's threads set while they wait at a barrier. This writes what
 * two snapshots show of launches that have not ended. The kernels run on meanwhile, so only what
 * both agree on is trusted. hang_dump.c takes them; nothing here needs CUDA. */
#ifndef RACETAPE_TRANSPORT_SNAPSHOTS_H
#define RACETAPE_TRANSPORT_SNAPSHOTS_H

#include "racetape/records.h"
#include "recorder/abi/state.h"
#include "recorder/transport/in_flight.h"

/* What matters of a warp's slot. All zero if the slot is free. */
struct warp_view {
    uint64_t live_lanes;
    uint64_t waits[RT_WARP_LANES];
    uint64_t packet[PAGE_WORDS]; /* As the warp would send it now. */
};

struct snapshot {
    uint64_t reserved; /* The pool's position up to which warps have reserved room. */
    size_t warp_count, mark_count;
    struct warp_view *warps;
    struct wait_mark *marks;
};

void view_slot(const struct warp_slot *slot, struct warp_view *view);
void snapshot_release(struct snapshot *snapshot);

/* For all of these the drain must have stopped. */
void write_stalls(struct in_flight *in_flight, enum rt_stall_cause cause);

/* The events that warps have not yet sent. The drain must have stopped between the snapshots,
 * after taking all that was reserved at the first. */
void write_pages(struct in_flight *in_flight, const struct snapshot *first,
                 const struct snapshot *second);

/* `sees_releases`: the patches clear each wait that is over. */
void write_waiters(struct in_flight *in_flight, const struct snapshot *first,
                   const struct snapshot *second, bool sees_releases);

#endif
