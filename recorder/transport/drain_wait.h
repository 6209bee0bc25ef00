/* A wait for work on the GPU that is given up in the end, since the work may wait for the caller.
 * Recorded launches take long, but send packets. So may a kernel that waits for ever. */
#ifndef RACETAPE_TRANSPORT_DRAIN_WAIT_H
#define RACETAPE_TRANSPORT_DRAIN_WAIT_H

#include <stdbool.h>
#include <stdint.h>

struct timeout {
    double silent_seconds; /* For which the context may send no packet. */
    double seconds;
};

/* Ready when the rest is zeroed. */
struct drain_wait {
    const uint64_t *drained; /* The context's count of words. */
    struct timeout timeout;
    uint64_t last_drained;
    double started_at, moved_at;
};

/* False once the time is up. */
bool wait_a_moment(struct drain_wait *wait);

#endif
