/* The launches whose warps have not all ended, by the name that their packets carry. */
#ifndef RACETAPE_TRANSPORT_IN_FLIGHT_H
#define RACETAPE_TRANSPORT_IN_FLIGHT_H

#include "recorder/transport/probes/probed_launch.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    FLIGHT_BUCKETS = 1024,
    MUTED = 0, /* In the place of a launch that is left out, and sends packets all the same. */
};

struct flight {
    struct flight *next;
    struct flight *older, *newer;
    uint64_t name;
    uint32_t launch;
    uint32_t packets; /* These two belong to the drain. */
    uint64_t left;    /* Warps, or with the inline engine threads. */
    struct probed_launch *probed;
    bool cancelled;
    bool is_stale; /* It was already cancelled at the last sweep. */
};

struct flights {
    atomic_uint_fast64_t count; /* Of those not cancelled. */
    bool drops_strays;          /* Packets of no flight come from launches that are left out. */
    pthread_cond_t awaited;
    pthread_mutex_t lock; /* Guards the rest, the links and `cancelled`. */
    struct flight *oldest, *newest;
    const struct flight *leader; /* The oldest that is not cancelled. */
    double leading_since;
    struct flight *buckets[FLIGHT_BUCKETS];
};

uint64_t flight_name(uint32_t serial, uint64_t grid_id);

void flights_init(struct flights *flights);
void flights_destroy(struct flights *flights);

/* It takes `probed`. */
void flights_add(struct flights *flights, uint64_t name, uint32_t launch, uint64_t size,
                 struct probed_launch *probed);
void flights_cancel(struct flights *flights, uint64_t name);

/* Of several with one name, as the launches of a graph's node are, the oldest sends first.
 * For the drain alone, so a flight that it has found stays valid. */
struct flight *flights_find(struct flights *flights, uint64_t name);
void flights_remove(struct flights *flights, struct flight *flight);

/* For the drain too. A cancelled flight may have sent packets, so it is kept until the second. */
void flights_sweep(struct flights *flights);

/* Sleeps while there is no flight, for at most that long. flights_end_wait may cut it short. */
void flights_await(struct flights *flights, double seconds);
void flights_end_wait(struct flights *flights);

/* For how long the oldest flight has been the oldest; negative if there is none. */
double flights_stalled_seconds(struct flights *flights);

/* Those that are not cancelled, oldest first. */
void flights_visit(struct flights *flights, void (*visit)(const struct flight *, void *),
                   void *context);

#endif
