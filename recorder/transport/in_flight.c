#include "recorder/transport/in_flight.h"

#include "recorder/abi/state.h"
#include "recorder/output/output.h"
#include "recorder/output/threads.h"
#include "support/system.h"

#include <stdlib.h>

uint64_t flight_name(uint32_t serial, uint64_t grid_id) {
    return rt_pack(serial, RING_PACKET_SERIAL) | rt_pack(grid_id, RING_PACKET_GRID);
}

static struct flight **bucket_of(struct flights *flights, uint64_t name) {
    uint64_t hash = rt_unpack(name, RING_PACKET_SERIAL) * 30 + rt_unpack(name, RING_PACKET_GRID);
    return &flights->buckets[hash % FLIGHT_BUCKETS];
}

void flights_init(struct flights *flights) {
    *flights =
        (struct flights){.awaited = PTHREAD_COND_INITIALIZER, .lock = PTHREAD_MUTEX_INITIALIZER};
}

static void free_flight(struct flight *flight) {
    probed_launch_free(flight->probed);
    free(flight);
}

void flights_destroy(struct flights *flights) {
    for (struct flight *flight = flights->oldest, *next = NULL; flight; flight = next) {
        next = flight->newer;
        free_flight(flight);
    }
}

static void lead_from(struct flights *flights, const struct flight *flight) {
    while (flight && flight->cancelled)
        flight = flight->newer;
    flights->leader = flight;
    flights->leading_since = flight ? seconds_now() : 0;
}

static void discount(struct flights *flights, const struct flight *flight) {
    flights->count--;
    if (flights->leader == flight)
        lead_from(flights, flight->newer);
}

void flights_add(struct flights *flights, uint64_t name, uint32_t launch, uint64_t size,
                 struct probed_launch *probed) {
    struct flight *flight = allocate_or_fail(1, sizeof *flight);
    if (!flight) {
        probed_launch_free(probed);
        return;
    }
    pthread_mutex_lock(&flights->lock);
    struct flight **link = bucket_of(flights, name);
    *flight = (struct flight){*link,        flights->newest, .name = name, .launch = launch,
                              .left = size, .probed = probed};
    *link = flight;
    *(flights->newest ? &flights->newest->newer : &flights->oldest) = flight;
    flights->newest = flight;
    if (flights->count++ == 0)
        lead_from(flights, flight);
    pthread_mutex_unlock(&flights->lock);
    flights_end_wait(flights);
}

void flights_await(struct flights *flights, double seconds) {
    struct timespec deadline = deadline_in(seconds);
    pthread_mutex_lock(&flights->lock);
    if (flights->count == 0)
        pthread_cond_timedwait(&flights->awaited, &flights->lock, &deadline);
    pthread_mutex_unlock(&flights->lock);
}

void flights_end_wait(struct flights *flights) {
    pthread_cond_signal(&flights->awaited);
}

void flights_cancel(struct flights *flights, uint64_t name) {
    pthread_mutex_lock(&flights->lock);
    struct flight *flight = *bucket_of(flights, name);
    while (flight && flight->name != name)
        flight = flight->next;
    if (flight && !flight->cancelled) {
        flight->cancelled = true;
        discount(flights, flight);
    }
    pthread_mutex_unlock(&flights->lock);
}

struct flight *flights_find(struct flights *flights, uint64_t name) {
    pthread_mutex_lock(&flights->lock);
    struct flight *oldest = NULL;
    for (struct flight *flight = *bucket_of(flights, name); flight; flight = flight->next)
        if (flight->name == name && (!oldest || !flight->cancelled))
            oldest = flight;
    pthread_mutex_unlock(&flights->lock);
    return oldest;
}

static void unlink_flight(struct flights *flights, struct flight *flight) {
    struct flight **link = bucket_of(flights, flight->name);
    while (*link && *link != flight)
        link = &(*link)->next;
    *link = flight->next;
    *(flight->older ? &flight->older->newer : &flights->oldest) = flight->newer;
    *(flight->newer ? &flight->newer->older : &flights->newest) = flight->older;
    if (!flight->cancelled)
        discount(flights, flight);
    free_flight(flight);
}

void flights_remove(struct flights *flights, struct flight *flight) {
    pthread_mutex_lock(&flights->lock);
    unlink_flight(flights, flight);
    pthread_mutex_unlock(&flights->lock);
}

void flights_sweep(struct flights *flights) {
    pthread_mutex_lock(&flights->lock);
    for (struct flight *flight = flights->oldest, *next = NULL; flight; flight = next) {
        next = flight->newer;
        if (flight->is_stale)
            unlink_flight(flights, flight);
        else
            flight->is_stale = flight->cancelled;
    }
    pthread_mutex_unlock(&flights->lock);
}

double flights_stalled_seconds(struct flights *flights) {
    pthread_mutex_lock(&flights->lock);
    double seconds = flights->leader ? seconds_now() - flights->leading_since : -1;
    pthread_mutex_unlock(&flights->lock);
    return seconds;
}

void flights_visit(struct flights *flights, void (*visit)(const struct flight *, void *),
                   void *context) {
    pthread_mutex_lock(&flights->lock);
    for (const struct flight *flight = flights->leader; flight; flight = flight->newer)
        if (!flight->cancelled)
            visit(flight, context);
    pthread_mutex_unlock(&flights->lock);
}
