/* The processor's four debug registers, for bytes whose page cannot be closed. Each watches one
 * byte, on the thread that set it. Where perf_event_open(2) is not allowed, there are none. */
#ifndef RACETAPE_HOST_WATCHPOINTS_H
#define RACETAPE_HOST_WATCHPOINTS_H

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct watchpoint {
    uintptr_t address;
    bool only_writes; /* Otherwise a read cannot be told from a write. */
    atomic_bool is_set;
    atomic_uint hits;
    int event;
};

/* NULL if there is none. These two need a lock of the caller's; the second accepts NULL. */
struct watchpoint *watchpoint_set(uintptr_t address, bool only_writes);
void watchpoint_clear(struct watchpoint *watchpoint);

/* Counts the hit. NULL if the signal is no watchpoint's. */
struct watchpoint *watchpoint_of_signal(const siginfo_t *info);
void watchpoint_mute(const struct watchpoint *watchpoint);

#endif
