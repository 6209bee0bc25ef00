#include "recorder/transport/drain_wait.h"

#include "support/system.h"

enum {
    POLL_MICROSECONDS = 10,
};

bool wait_a_moment(struct drain_wait *wait) {
    double now = seconds_now();
    uint64_t drained = __atomic_load_n(wait->drained, __ATOMIC_RELAXED);
    if (wait->started_at <= 0)
        wait->started_at = wait->moved_at = now;
    wait->moved_at = drained == wait->last_drained ? wait->moved_at : now;
    wait->last_drained = drained;
    if (now - wait->moved_at >= wait->timeout.silent_seconds ||
        now - wait->started_at >= wait->timeout.seconds)
        return false;
    sleep_microseconds(POLL_MICROSECONDS);
    return true;
}
