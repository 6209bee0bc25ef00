/* The launches in flight of one context: those that have begun, and of which the drain has not yet
 * seen every warp end.
 *
 * The GPU does not know a launch's id in the trace. Its packets carry a tag instead, made of the
 * launch's %gridid and, with the binary engine, a serial number. Tags need not be unique: a graph's
 * node has the same one at each replay. Of the launches with one tag, the oldest sends first.
 *
 * The program's threads add and cancel launches. Only the drain removes them, so a launch that it
 * has found stays valid without the lock. Each launch is in the list by age, and in the chain of
 * its tag. */
#ifndef RACETAPE_TRANSPORT_IN_FLIGHT_H
#define RACETAPE_TRANSPORT_IN_FLIGHT_H

#include "recorder/config/budget/budget.h"
#include "recorder/transport/probes/probing.h"
#include "recorder/transport/store_watch.h"
#include "support/map.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    /* The id for a launch that is left out or a repeat, and sends packets all the same. */
    OMITTED_LAUNCH = 0,
};

struct launch_in_flight;

/* Of a kernel that runs an unknown number of times under one tag, as in a graph's loop. */
struct repetition {
    /* On the drain's thread, for a run's first packet. It sets `id` and `probed`. */
    void (*begin_run)(struct repetition *repetition, struct launch_in_flight *launch);
    void (*release)(struct repetition *repetition);
    const atomic_bool *has_ended; /* Then the packets of its last run are in the pool. */
    uint64_t senders;             /* Of each run. in_flight_repeat sets it. */
    uint64_t limit;               /* The drain's: a position beyond those packets, or 0. */
};

/* How long some launches have been the oldest in flight. Their sizes are in any one unit. */
struct launch_times {
    atomic_uint_fast64_t pending_size, ended_size;
    atomic_uint_fast64_t microseconds; /* Of those that have ended. */
};

struct launch_in_flight {
    struct launch_in_flight *older_with_tag;
    struct launch_in_flight *older, *newer;
    uint64_t tag;
    uint32_t id;
    uint32_t packets; /* These two belong to the drain. */
    uint64_t left;    /* Warps that have not ended, or with the inline engine threads. */
    struct probed_launch *probed;
    struct admission admission;
    struct launch_times *times; /* Or NULL. */
    uint64_t size;
    struct store_watch *stores;    /* Or NULL. */
    struct repetition *repetition; /* Or NULL. Between its runs, `left` is 0. */
    bool cancelled;                /* Its API call has failed. */
    bool is_stale;                 /* It was already cancelled at the last sweep. */
};

struct in_flight {
    atomic_uint_fast64_t count; /* Of those not cancelled. */
    atomic_uint repetitions;
    /* Packets with an unknown tag come from launches that are left out, or from repeats. */
    atomic_bool drops_unannounced;
    atomic_bool is_over; /* The host has waited for all work since the last launch was added. */
    pthread_cond_t awaited;
    pthread_mutex_t lock; /* Guards the rest, the links and `cancelled`. */
    struct launch_in_flight *oldest, *newest;
    const struct launch_in_flight *head; /* The oldest that is not cancelled. */
    double head_since;
    struct map newest_by_tag;
};

uint64_t binary_launch_tag(uint32_t serial, uint64_t grid_id);

void in_flight_init(struct in_flight *all);

/* `senders` is the number of warps or threads that must end. It takes `probed`. */
void in_flight_add(struct in_flight *all, uint64_t tag, uint32_t id, uint64_t senders,
                   struct probed_launch *probed);

/* The newest with the tag, which has not begun to run, stays until its repetition has ended. */
void in_flight_repeat(struct in_flight *all, uint64_t tag, struct repetition *repetition);

/* The packets of the newest with the tag, which has not begun to run, go through the watch. */
void in_flight_watch_stores(struct in_flight *all, uint64_t tag, struct store_watch *watch);

/* The budget learns when the newest with the tag ends. That takes over the admission. */
void in_flight_time(struct in_flight *all, uint64_t tag, struct admission *admission);

/* The newest with the tag, which has not begun to run, counts among those times. */
void in_flight_measure(struct in_flight *all, uint64_t tag, struct launch_times *times,
                       uint64_t size);

/* False once the drain has seen all packets of the launch with this tag and id. */
bool in_flight_has(struct in_flight *all, uint64_t tag, uint32_t id);

/* For the drain, after each try to move packets. True if it has removed a launch. */
bool in_flight_end_repetitions(struct in_flight *all, uint64_t position, uint64_t capacity,
                               bool has_moved);

/* Cancels the newest with the tag. */
void in_flight_cancel(struct in_flight *all, uint64_t tag);

/* For the drain: the launch to which the next packet with the tag belongs, or NULL. */
struct launch_in_flight *in_flight_find(struct in_flight *all, uint64_t tag);
void in_flight_remove(struct in_flight *all, struct launch_in_flight *launch);

/* For the drain. A cancelled launch may have sent packets, so only a second sweep removes it. */
void in_flight_sweep(struct in_flight *all);

/* Sleeps while there is no launch, for at most that long. in_flight_end_wait may cut it short. */
void in_flight_await(struct in_flight *all, double seconds);
void in_flight_end_wait(struct in_flight *all);

/* For how long the head has been the head; negative if there is none. */
double in_flight_stalled_seconds(struct in_flight *all);

/* Those that are not cancelled, oldest first. */
void in_flight_visit(struct in_flight *all, void (*visit)(const struct launch_in_flight *, void *),
                     void *context);

#endif
