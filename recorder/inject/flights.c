#include "recorder/inject/flights.h"

#include "recorder/device/state.h"
#include "recorder/inject/output.h"

#include <stdlib.h>

uint64_t flight_name(uint32_t serial, uint64_t grid_id) {
    return rt_pack(serial, RING_PACKET_SERIAL) | rt_pack(grid_id, RING_PACKET_GRID);
}

static struct flight **bucket_of(struct flights *flights, uint64_t name) {
    uint64_t hash = rt_unpack(name, RING_PACKET_SERIAL) * 30 + rt_unpack(name, RING_PACKET_GRID);
    return &flights->buckets[hash % FLIGHT_BUCKETS];
}

void flights_init(struct flights *flights) {
    *flights = (struct flights){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void flights_destroy(struct flights *flights) {
    for (size_t i = 0; i < FLIGHT_BUCKETS; i++) {
        for (struct flight *flight = flights->buckets[i], *next = NULL; flight; flight = next) {
            next = flight->next;
            free(flight);
        }
    }
}

void flights_add(struct flights *flights, uint64_t name, uint32_t launch, uint64_t size) {
    struct flight *flight = allocate_or_fail(1, sizeof *flight);
    if (!flight)
        return;
    pthread_mutex_lock(&flights->lock);
    struct flight **link = bucket_of(flights, name);
    *flight = (struct flight){.next = *link, .name = name, .launch = launch, .left = size};
    *link = flight;
    flights->count++;
    pthread_mutex_unlock(&flights->lock);
}

void flights_cancel(struct flights *flights, uint64_t name) {
    pthread_mutex_lock(&flights->lock);
    struct flight *flight = *bucket_of(flights, name);
    while (flight && flight->name != name)
        flight = flight->next;
    if (flight && !flight->cancelled) {
        flight->cancelled = true;
        flights->count--;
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

void flights_remove(struct flights *flights, struct flight *flight) {
    pthread_mutex_lock(&flights->lock);
    struct flight **link = bucket_of(flights, flight->name);
    while (*link && *link != flight)
        link = &(*link)->next;
    *link = flight->next;
    flights->count -= !flight->cancelled;
    pthread_mutex_unlock(&flights->lock);
    free(flight);
}
