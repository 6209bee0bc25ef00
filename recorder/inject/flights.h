/* The launches whose warps have not all ended, by the name that their packets carry. */
#ifndef RACETAPE_INJECT_FLIGHTS_H
#define RACETAPE_INJECT_FLIGHTS_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    FLIGHT_BUCKETS = 1024,
};

struct flight {
    struct flight *next;
    uint64_t name;
    uint32_t launch;
    uint32_t packets; /* These two belong to the drain. */
    uint64_t left;    /* Warps, or with the inline engine threads. */
    bool cancelled;
};

struct flights {
    atomic_uint_fast64_t count; /* Of those not cancelled. */
    pthread_mutex_t lock;       /* Guards the buckets, `next` and `cancelled`. */
    struct flight *buckets[FLIGHT_BUCKETS];
};

uint64_t flight_name(uint32_t serial, uint64_t grid_id);

void flights_init(struct flights *flights);
void flights_destroy(struct flights *flights);
void flights_add(struct flights *flights, uint64_t name, uint32_t launch, uint64_t size);
void flights_cancel(struct flights *flights, uint64_t name);

/* Of several with one name, as the launches of a graph's node are, the oldest sends first.
 * For the drain alone, so a flight that it has found stays valid. */
struct flight *flights_find(struct flights *flights, uint64_t name);
void flights_remove(struct flights *flights, struct flight *flight);

#endif
